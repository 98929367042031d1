"""What a released version stored opens whole."""

from alembic import command
from sqlalchemy import text

from index.catalog.database import open_database

RELEASED = "0005"


def test_hand_overs_keep_their_replies_and_the_letters_on_their_way(database_url, monkeypatch):
    upgrade = command.upgrade
    with monkeypatch.context() as released:
        released.setattr(command, "upgrade", lambda config, _: upgrade(config, RELEASED))
        engine = open_database(database_url)
    with engine.begin() as connection:
        connection.execute(
            text(
                'INSERT INTO handovers (token, "user", language, recipient, question, at, letter_id, reply) '
                "VALUES (:token, 'slack:U1', 'en', 'slack:CHR', 'Leave?', 1, :letter, :reply)"
            ),
            [{"token": "asked", "letter": 7, "reply": None}, {"token": "answered", "letter": 8, "reply": "Ten days"}],
        )
    engine.dispose()

    engine = open_database(database_url)
    with engine.connect() as connection:
        questions = connection.execute(text("SELECT token, letter_id, reply FROM handovers ORDER BY token")).all()
        replies = connection.execute(text("SELECT token, letter_id, text FROM handover_replies")).all()
    engine.dispose()
    assert questions == [("answered", None, "Ten days"), ("asked", 7, None)]
    assert replies == [("answered", 8, "Ten days")]

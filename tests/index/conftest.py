import pytest

from index.catalog.database import open_database


@pytest.fixture
def database():
    """`on_both_databases` replaces this."""
    return "sqlite"


@pytest.fixture
def database_url(request, database, tmp_path):
    if database == "postgres":
        return request.getfixturevalue("postgres").new_database()
    return f"sqlite:///{tmp_path}/catalog.db"


@pytest.fixture
def engine(database_url):
    engine = open_database(database_url)
    yield engine
    engine.dispose()

from pathlib import Path

import pytest

from bot.logs import redact
from bot.settings.loading import load_settings
from bot.settings.manual import page
from bot.setup_error import SetupError

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(
    ("name", "value", "remedy"),
    [
        ("FOOTNOTE_DOC", "/srv/docs", "Did you mean FOOTNOTE_DOCS?"),
        ("FOOTNOTE_SLACK_BOT_TOKEN", "xoxb-hush", "Did you mean SLACK_BOT_TOKEN?"),
        ("FOOTNOTE_PORT", "80", "Did you mean PORT?"),
        ("FOOTNOTE_ZZZ", "hush", "Remove it"),
        ("FOOTNOTE_DOCS", "nowhere", "is not a folder"),
        ("FOOTNOTE_API_TOKEN", "hush", "16 or more"),
        ("FOOTNOTE_USER_TURNS_PER_MINUTE", "ten", "a whole number"),
        ("FOOTNOTE_HEALTH_INTERVAL_SECONDS", "0", "a number of seconds"),
        ("FOOTNOTE_EMBEDDER_URL", "user:hush@models", "http://models:8080/v1"),
        ("FOOTNOTE_HR_CHANNEL", "#people", "slack:C0123"),
        ("FOOTNOTE_HELP_CHANNELS", "slack:C1, general", "'general' is not an id"),
        ("FOOTNOTE_TIME_ZONE", "Beijing", "Asia/Shanghai"),
        ("FOOTNOTE_LLM_PRICES", "0.15", "0.15,0.60"),
        ("FOOTNOTE_ALERT_WEBHOOK_URL", "hooks.example.com/hush", "http or https"),
        ("SLACK_BOT_TOKEN", "xoxb-hush\nhush", "character 10 is '\\n'"),
        ("SLACK_APP_TOKEN", "xapp-…", "Copy it again"),
        ("PORT", "99999", "1 to 65535"),
    ],
)
def test_a_wrong_setting_is_named_with_its_remedy_and_without_its_secret(environment, name, value, remedy):
    environment[name] = value
    with pytest.raises(SetupError) as raised:
        load_settings()
    assert str(raised.value).startswith(name) and remedy in str(raised.value)
    assert "hush" not in str(raised.value)


@pytest.mark.parametrize("pasted", ['"{}"', " {} \r", "“{}”", "' {}'", "{}\u200b"])
def test_a_pasted_value_loses_its_quotes_and_spaces_and_stays_out_of_the_log(environment, pasted):
    environment.update(
        SLACK_BOT_TOKEN=pasted.format("xoxb-1-hush"), PORT=pasted.format(80), FOOTNOTE_QUERY_PROMPT="q: "
    )
    settings = load_settings()
    assert (settings.slack_bot_token.get_secret_value(), settings.port) == ("xoxb-1-hush", 80)
    assert settings.query_prompt == "q: " and "hush" not in redact("xoxb-1-hush")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_env_file_as_windows_saves_it_reaches_libraries_and_yields_to_the_environment(environment, tmp_path, encoding):
    (tmp_path / "my docs").mkdir()
    lines = [
        "export FOOTNOTE_DOCS = my docs  # ours",
        "PORT=1",
        "SLACK_BOT_TOKEN=",
        'HTTPS_PROXY="http://a:${b}@proxy"',
    ]
    (tmp_path / ".env").write_text("\r\n".join(lines), encoding)
    environment["PORT"] = "8080"
    settings = load_settings()
    assert (settings.docs, settings.port, settings.slack_bot_token) == (tmp_path / "my docs", 8080, None)
    assert environment["HTTPS_PROXY"] == "http://a:${b}@proxy"


@pytest.mark.parametrize(
    ("content", "fault"),
    [
        (b"PORT=1\n\n\nSLACK_BOT_TOKEN: hush\n", "line 4"),
        ("FOOTNOTE_DOCS=手册".encode("gbk"), "UTF-8"),
        (b"P\0=\x001\0", "line 1"),
    ],
)
def test_an_unreadable_env_file_stops_the_start(tmp_path, content, fault):
    (tmp_path / ".env").write_bytes(content)
    with pytest.raises(SetupError, match=fault):
        load_settings()


def test_the_example_file_loads_and_the_manual_lists_every_setting(tmp_path):
    (tmp_path / ".env").write_text((ROOT / ".env.example").read_text())
    assert load_settings().host == "127.0.0.1"
    assert (ROOT / "docs/settings.md").read_text() == page(), "Run `make docs`."

import pytest

from bot.settings.loading import load_settings
from bot.setup_error import SetupError
from bot.slack.api import SlackApi
from bot.slack.tokens import try_tokens
from tests.stand_ins.slack import APP_TOKEN, BOT_TOKEN


async def start(slack, environment, **changed):
    environment.update({"SLACK_BOT_TOKEN": BOT_TOKEN, "SLACK_APP_TOKEN": APP_TOKEN, **changed})
    api = SlackApi(environment["SLACK_BOT_TOKEN"], slack.url)
    async with api.session:
        await try_tokens(api, load_settings())


@pytest.mark.parametrize("name", ["SLACK_BOT_TOKEN", "SLACK_APP_TOKEN"])
async def test_a_refused_token_stops_the_start(slack, environment, name):
    with pytest.raises(SetupError, match=f"^{name}: Slack refuses it .*invalid_auth") as raised:
        await start(slack, environment, **{name: "hush"})
    assert "hush" not in str(raised.value)


async def test_an_outage_does_not(slack, environment, caplog):
    slack.faults["auth.test"].append("bad gateway")
    await start(slack, environment)
    assert "Slack cannot be reached" in caplog.text

import os

import pytest
import pytest_asyncio

from tests.bot.web.visitor import served
from tests.stand_ins.slack import Slack

PEOPLE = {"UEMP": "Emma Stone", "UED": "Eddie Park", "UOP": "Olga Petrova", "UBOSS": "Bo Chen"}
FILES = {
    "travel.md": "---\nowner: slack:UED\n---\n# Travel policy\n\n## Flights\n\nBook economy class.\n\n"
    "## Hotels\n\nThe hotel cap in London is $340 per night.\n",
    "leave/us.md": "---\ncountry: United States\n---\n# Time off\n\n## Vacation\n\nYou get 15 vacation days a year.\n",
    "leave/canada.md": "---\ncountry: Canada\n---\n# Time off\n\n## Vacation\n\nYou get 20 vacation days a year.\n",
    "zephyr.md": "---\nreaders: [slack-group:SBOSS]\n---\n# Zephyr bands\n\n"
    "## Grades\n\nThe band for grade seven tops out at 191,000.\n",
}


@pytest.fixture(scope="module")
def more_files():
    return {}


@pytest.fixture(scope="module")
def more_settings():
    return {}


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def site(tmp_path_factory, more_files, more_settings):
    """One deployment for a module, with someone signed in for each role. Only the boss may read zephyr.md."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("FOOTNOTE_", "SLACK_")) or name.lower().endswith("_proxy"):
                patch.delenv(name)
        async with Slack() as slack:
            for user, name in PEOPLE.items():
                slack.users[user] = {"real_name": name}
            slack.channels["CHR"]["is_private"] = True
            slack.groups["SBOSS"] = ["UBOSS"]
            folder, settings = tmp_path_factory.mktemp("site"), {"hr_channel": "slack:CHR", **more_settings}
            async with served(folder, FILES | more_files, slack, **settings) as site:
                site.employee = await site.visitor("slack:UEMP")
                site.editor = await site.visitor("slack:UED", "editor")
                site.boss = await site.visitor("slack:UBOSS", "editor")
                site.operator = await site.visitor("slack:UOP", "operator")
                yield site

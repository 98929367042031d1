import csv
import io
import re
import string
import tomllib
from datetime import date
from pathlib import Path

import agent.wording
import bot.web
from bot.cli.demo import settings_for_pages
from bot.settings.fields import Settings
from bot.web.display import layout
from bot.web.display.charts import Chart
from bot.web.display.spreadsheet import as_csv
from index.reading.content import Block, Kind
from index.reading.tables import row_block
from index.splitting.passage import Passage


def test_text_stays_text_in_a_spreadsheet_and_figures_stay_figures():
    risky = ["=1+1", " +1", "-2", "@SUM(A1)", "\t=1", "＝1", "007", "1-2", "1e5"]
    plain = ['say "hi",\n=1', "年假", "3 days"]
    (row,) = csv.reader(io.StringIO(as_csv([[*risky, *plain, -2]]).decode("utf-8-sig")))
    assert row == [*(f"'{text}" for text in risky), *plain, "-2"]


def test_marks_cross_blocks_and_rows_become_one_table():
    rows = [row_block([("City", city), ("Cap", cap)]) for city, cap in (("Oslo", "200"), ("Lima", "90"))]
    passage = Passage(0, ("Hotels",), (Block(Kind.PARAGRAPH, "One. Two."), *rows), ())
    heading, paragraph, table = layout.lay_out([passage], passage, [(7, 12), (5, 8)])
    assert heading.pieces == [("Hotels", False)] and paragraph.is_quoted
    assert "".join(text for text, _ in paragraph.pieces) == "One. Two."
    assert "".join(text for text, is_marked in paragraph.pieces if is_marked) == "Two."
    assert table.rows == [({"City": "Oslo", "Cap": "200"}, True), ({"City": "Lima", "Cap": "90"}, False)]


def test_a_long_document_is_paged_without_loss():
    passages = [Passage(number, (), (Block(Kind.PARAGRAPH, "x" * 25_000),), ()) for number in range(7)]
    assert layout.paginate(passages) == [passages[:3], passages[3:6], passages[6:]]


def test_a_chart_stacks_to_a_round_top_and_its_line_breaks_at_a_gap():
    days = [date(2027, 1, day) for day in (1, 2, 3)]
    stacked = Chart(days, {"a": [10, 0, 5], "b": [20, 0, 0]})
    assert stacked.top == 40
    assert list(stacked.bars()) == [("a", 0, 75, 25, 10), ("b", 0, 25, 50, 20), ("a", 2, 87.5, 12.5, 5)]
    assert Chart(days, {"a": [1, None, 2]}, is_stacked=False).line("a") == "M0.5,50.00h0M2.5,0.00h0"


def test_every_word_that_the_pages_use_stands_in_both_languages_with_the_same_values():
    files = Path(agent.wording.__file__).parent.glob("web*.toml")
    words = {key: texts for file in files for key, texts in tomllib.loads(file.read_text("utf-8")).items()}
    for key, texts in words.items():
        en, zh = ({name for _, name, _, _ in string.Formatter().parse(texts[each]) if name} for each in ("en", "zh"))
        assert en == zh, key
    sources = (file for file in Path(bot.web.__file__).parent.rglob("*") if file.suffix in (".py", ".html"))
    code = "".join(file.read_text("utf-8") for file in sources)
    used = re.findall(r"""(?:\bt\(|\bsay\(|PageError\(\d+, )["'](?:web_)?(\w*[a-z])["']""", code)
    assert len(used) > 100 and not {f"web_{key}" for key in used} - words.keys()


def test_the_demo_takes_the_models_and_nothing_else_of_a_deployment(tmp_path):
    theirs = {"SLACK_BOT_TOKEN": "xoxb-1", "feishu_app_id": "cli_1", "alert_webhook_url": "http://127.0.0.1:1/"}
    theirs |= {"host": "0.0.0.0", "database_url": "postgresql://db", "hr_channel": "slack:C1", "groups": tmp_path}
    deployment = Settings(embedder="theirs", **theirs)
    demo = settings_for_pages(deployment)
    assert (demo.embedder, demo.host) == ("theirs", "127.0.0.1")
    assert not any(getattr(demo, name.lower()) for name in theirs.keys() - {"host"})
    assert demo.data_dir not in (deployment.data_dir, deployment.for_folder(demo.docs).data_dir)

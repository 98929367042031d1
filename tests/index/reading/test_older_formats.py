"""Files that LibreOffice saved. Every hidden sheet, row, column and slide, and every speaker note, says "secret"."""

import zipfile
from pathlib import Path

import pytest

from index.reading.content import UnreadableError
from index.reading.formats import read_content

CAPS = ["City: 上海; Cap: ¥1,234.50; Rate: 12%", "City: 上海; Cap: ¥800.00; Rate: 20%"]
SLIDE = ["Leave", "• Annual leave is 15 days"]
LEAVE = [
    "Annual leave is 15 days.",
    "Sick leave is 10 days.",
    "婚假为十天。",
    "City: Rome; Cap: 200",
    "City: Oslo; Cap: 250",
]


def texts(name):
    with zipfile.ZipFile(Path(__file__).with_name("older_formats.zip")) as files:
        return [block.text for block in read_content(name, files.read(name)).blocks]


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("caps.xls", CAPS),
        ("caps.ods", CAPS),
        ("notes.ppt", SLIDE),
        ("hidden.odp", SLIDE),
        ("leave.doc", LEAVE),  # below a table of contents
        ("leave.odt", LEAVE),
    ],
)
def test_only_what_is_on_show_is_read(name, shown):
    assert texts(name) == shown


def test_hidden_slides_that_cannot_be_left_out_are_not_read():
    with pytest.raises(UnreadableError, match=r"hidden slides.*save it as \.pptx"):
        texts("hidden.ppt")

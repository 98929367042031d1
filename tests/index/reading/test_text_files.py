import pytest

from index.reading.content import Cause, Kind, UnreadableError
from index.reading.formats import is_supported, read_content
from index.reading.html import html_to_markdown
from tests.sample_files import html_file


def read(text, name="a.md"):
    return read_content(name, text.encode())


def texts(text, name="a.md"):
    return [block.text for block in read(text, name).blocks]


@pytest.mark.parametrize("name", ["a.md", "A.TXT"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32", "gb18030"])
@pytest.mark.parametrize(
    "top",
    [
        "---\ntitle: 薪酬等级\nreaders: [slack:U1]\n---",
        "\n \n--- \r\nTitle: 薪酬等级\r\nReaders:\r\n- slack:U1\r\n---\r",
        '+++\ntitle = "薪酬等级"\nreaders = ["slack:U1"]\n+++',
    ],
)
def test_front_matter_is_read_however_it_is_saved(name, encoding, top):
    content = read_content(name, f"{top}\n本文件仅供部门经理查阅。".encode(encoding))
    assert (content.title, content.front_matter["readers"]) == ("薪酬等级", ["slack:U1"])
    assert [block.text for block in content.blocks] == ["本文件仅供部门经理查阅。"]


@pytest.mark.parametrize("name", ["a.md", "a.txt"])
@pytest.mark.parametrize(
    "top",
    [
        "---\nreaders: [slack:U1\n---",
        "---\nreaders: [slack:U1]",
        "```yaml\n---\nreaders: [slack:U1]\n---\n```",
        "<!-- draft -->\n---\ntitle: Pay\nexpires: 2020-01-01\n---",
        "---\nreaders: [slack:U1]\nreaders: []\n---",
        "---\nreaders: [slack:U1]\nREADERS: []\n---",
        "---\nreaders:[slack:U1]\n---",
        "---\nreaders：slack:U1\n---",
        "---\nmeta:\n  readers: [slack:U1]\n---",
        "----\nreaders: [slack:U1]\n----",
        "<!-- draft -->\n---\nreaders: [slack:U1]\n---",
        "---\ntitle: Pay\n---\n---\nreaders: [slack:U1]\n---",
        "+++\nreaders = [slack:U1]\n+++",
    ],
)
def test_doubtful_front_matter_never_gives_an_open_document(name, top):
    with pytest.raises(UnreadableError) as caught:
        read(f"{top}\n\nPay bands.", name)
    assert caught.value.cause is Cause.BAD_PROPERTIES


def test_a_rule_is_not_front_matter_and_norway_is_not_false():
    assert texts("---\n\nWelcome.\n\n---\n\nReaders: all staff.") == ["Welcome.", "Readers: all staff."]
    assert read("---\ncountry: NO\n---\nText.").front_matter == {"country": "NO"}


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("See [the form](f.pdf) ![map](m.png)<!-- old -->.", ["See the form map ."]),
        ("<!here> a < b, dear <title> <name>,<br>hello", ["<!here> a < b, dear <title> <name>, hello"]),
        ("1. Ask\n1. Wait\n1. Go", ["1. Ask", "2. Wait", "3. Go"]),
        ("You get\n~~10~~ 15 days<sup>1</sup>.", ["You get 15 days^1."]),
        (
            "第五条 工作满\n12个月的，\n享受年假。\n（一）十天\n问：带薪吗？\n答：是",
            ["第五条 工作满12个月的，享受年假。", "（一）十天", "问：带薪吗？", "答：是"],
        ),
        ('!!! note "Careful"\n    Keep receipts.\n\nDone.', ["Careful", "Keep receipts.", "Done."]),
        ("{% comment %}old{% endcomment %}Type `{{ x }}` [here]({{ site.url }}/a).", ["Type {{ x }} here."]),
        ("<table><tr><th>City<th>Cap<tr><td>Paris<td>200</table>", ["City: Paris; Cap: 200"]),
    ],
)
def test_markdown_reads_as_it_is_shown(source, expected):
    assert texts(source) == expected


def test_a_template_value_is_filled_in_or_its_gap_is_shown():
    content = read("---\ndays: 15\n---\nYou get {{ page.days }} days and {{ site.bonus }} dollars.")
    assert content.blocks[0].text == "You get 15 days and […] dollars."
    assert "site.bonus" in content.warnings[0]


def test_a_bold_line_is_a_heading_only_if_it_heads_something():
    blocks = read("## Leave\n\n**Carry-over**\n\nFive days.\n\n**Ask by 30 June**\n\n## Pay\n\nMonthly.").blocks
    assert [(b.text, b.level) for b in blocks if b.kind is Kind.HEADING] == [
        ("Leave", 2),
        ("Carry-over", 3),
        ("Pay", 2),
    ]
    assert blocks[3].text == "Ask by 30 June"


def test_plain_text_gets_its_structure_from_its_layout():
    source = (
        "Leave\n=====\n\nCarry-over\nUp to five unused days move to the next year, provided that your\n"
        "Manager agrees before December.\n\nIs it paid?\nYes.\n\n- ask\n  - early\n- go\n"
    )
    assert [(b.kind, b.level, b.text[-25:]) for b in read(source, "a.txt").blocks] == [
        (Kind.HEADING, 1, "Leave"),
        (Kind.HEADING, 2, "Carry-over"),
        (Kind.PARAGRAPH, 0, "r agrees before December."),
        (Kind.HEADING, 2, "Is it paid?"),
        (Kind.PARAGRAPH, 0, "Yes."),
        (Kind.ITEM, 1, "• ask"),
        (Kind.ITEM, 2, "• early"),
        (Kind.ITEM, 1, "• go"),
    ]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [("Don’t pay over €20 at the café.", "cp1252"), ("年假五天。", "gb18030"), ("員工每年享有十天特別休假。", "big5")],
)
def test_short_text_in_a_legacy_encoding(text, encoding):
    assert read_content("a.txt", text.encode(encoding)).blocks[0].text == text


PAGE = html_file(
    "<h1>Travel</h1><p>Use {{ code }} &amp; *stars* for &lt;b&gt;.</p><p hidden>Old</p><script>x()</script>"
    '<ol start="3"><li>Book</li><li value="7">Fly</li></ol><ul><li>Rail<ul><li>Second class</li></ul></li></ul>'
    '<table><tr><th>City<th>Grade<th>Cap<tr><td rowspan="2">Paris<td>A|B<td>200<tr><td>C<td>150</table>'
    "<footer>Imprint</footer>"
)


def test_a_web_page_is_read_without_its_furniture():
    assert [block.text for block in read_content("a.html", PAGE).blocks] == [
        *["Travel", "Use {{ code }} & *stars* for <b>.", "3. Book", "7. Fly", "• Rail", "• Second class"],
        *["City: Paris; Grade: A|B; Cap: 200", "City: Paris; Grade: C; Cap: 150"],
    ]


def test_a_page_saved_as_markdown_reads_the_same():
    assert read(html_to_markdown(PAGE)).blocks == read_content("a.html", PAGE).blocks


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.zip", b"PK", Cause.UNSUPPORTED),
        ("a.pdf", b"", Cause.EMPTY),
        ("a.md", b" \n<!-- later -->\n", Cause.EMPTY),
        ("a.txt", bytes(range(256)) * 9, Cause.CORRUPT),
        ("a.txt", "It’s the employee’s café — really. ".encode() + b"Don\x92t.", Cause.CORRUPT),
        ("a.txt", b"x" * 11_000_000, Cause.TOO_LARGE),
        ("a.csv", b'a,b\n1,"2\n3,4\n', Cause.CORRUPT),
        *((f"a.{kind}", b"not that", Cause.CORRUPT) for kind in ("pdf", "docx", "xls", "png")),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unreadable_files_name_their_cause(name, data, cause):
    with pytest.raises(UnreadableError) as caught:
        read_content(name, data)
    assert caught.value.cause is cause
    assert is_supported(name) == (cause is not Cause.UNSUPPORTED)


@pytest.mark.parametrize("space", ["\xa0", "\u3000"])
@pytest.mark.parametrize("name", ["a.md", "a.txt"])
def test_pasted_spaces_count_as_spaces(name, space):
    clean = "---\nreaders: [slack:U1]\nexpires: 2027-03-01\n---\n# Leave\n\n- Ask.\n\nA | B\n-- | --\nx | 1\n"
    assert read(clean.replace(" ", space), name) == read(clean, name)


def test_a_chinese_heading_needs_no_space_but_a_channel_or_a_comment_is_no_heading():
    blocks = read("#休假制度\n\n#general is for all.\n\n```\n#注释\n```").blocks
    assert [(block.kind, block.text) for block in blocks] == [
        (Kind.HEADING, "休假制度"),
        (Kind.PARAGRAPH, "#general is for all."),
        (Kind.CODE, "#注释"),
    ]


def test_an_address_and_a_pages_title_read_as_people_say_them():
    assert texts("Write to <mailto:hr@example.com>.") == ["Write to hr@example.com."]
    assert read_content("a.html", html_file("<h1>Leave</h1><p>Ten days.</p>", "Leave | Acme wiki")).title == "Leave"


@pytest.mark.parametrize(
    "saved", ["```markdown\n{}\n```\n", "\u200b{}", "---\nｒｅａｄｅｒｓ: [slack:U1]\n---\n# Pay\n\nIt is 5."]
)
def test_a_page_that_was_pasted_or_typed_in_full_width_keeps_its_readers(saved):
    clean = "---\nreaders: [slack:U1]\n---\n# Pay\n\nIt is 5."
    assert read(saved.format(clean)) == read(clean)


def test_chinese_bold_and_tables_typed_with_bars():
    assert texts("**注意：**年假五天。") == ["注意：年假五天。"]
    assert texts("| City | Cap |\n|---|---|\n| Rome | 5 |", "a.txt") == ["City: Rome; Cap: 5"]
    assert texts("| Rome | 5 |\n| Oslo | 6 |") == ["| Rome | 5 |", "| Oslo | 6 |"]

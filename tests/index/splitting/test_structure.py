import pytest

from index.reading.formats import read_content
from index.splitting.sentences import sentences
from index.splitting.split import split


def document(*paragraphs, name="a.md"):
    return split(read_content(name, "\n\n".join(paragraphs).encode()), name)


def outline(*paragraphs):
    return [(" > ".join(passage.headings), passage.text) for passage in document(*paragraphs).passages]


def test_the_title_is_the_top_heading_or_else_the_files_name():
    assert document("# Travel", "## Hotels", "Cheap.").title == "Travel"
    assert document("# Hotels", "Cheap.", "# Taxis", "Rare.", name="travel-rules_2026.md").title == "travel rules 2026"


def test_each_passage_has_its_heading_path():
    found = outline("# T", "Intro.", "## Hotels", "### Caps", "Low.", "## Taxis", "Rare.", "## No smoking")
    assert found == [("", "Intro."), ("Hotels > Caps", "Low."), ("Taxis", "Rare."), ("", "No smoking")]


def test_chapters_sections_and_clauses_typed_as_text_nest():
    assert outline(
        *("第一章 总则", "第一条 本办法适用于全体员工。"),
        *("第二章 休假", "第一节 年假", "第二条 有下列情形的，不休年假：", "（一）事假过多；", "（二）病假过多。"),
        *("第一条规定的员工除外。", "第三章 附则", "第三条 自发布之日起施行。"),
    ) == [
        ("第一章 总则 > 第一条", "第一条 本办法适用于全体员工。"),
        (
            "第二章 休假 > 第一节 年假 > 第二条",
            "第二条 有下列情形的，不休年假：\n（一）事假过多；\n（二）病假过多。\n第一条规定的员工除外。",
        ),
        ("第三章 附则 > 第三条", "第三条 自发布之日起施行。"),
    ]


def test_decimal_clauses_nest_and_a_figure_is_not_one():
    found = outline("3.2 Notice periods", "3.2.1 Staff give a month.", "1.5 times pay is due.", "3.3 Pay stops then.")
    assert found == [
        ("3.2 Notice periods > 3.2.1", "3.2.1 Staff give a month.\n1.5 times pay is due."),
        ("3.3", "3.3 Pay stops then."),
    ]


def test_each_faq_entry_is_a_passage_under_its_question():
    assert outline("Q: Is parking free?", "A: Yes.", "问：有班车吗？答：没有。") == [
        ("Is parking free?", "A: Yes."),
        ("有班车吗？", "答：没有。"),
    ]


def test_steps_stay_together_with_the_words_that_lead_to_them():
    steps = [
        f"{number}. Open the form and fill in each of the fields that it shows on this page." for number in range(1, 26)
    ]
    before, procedure = document("Much has been said. " * 40, "To claim:", "\n".join(steps)).passages
    assert procedure.text.splitlines() == ["To claim:", *steps]
    assert procedure.introducer(25) == 0 and "claim" not in before.text


def test_each_row_is_an_excerpt_of_its_own():
    [table] = document("| City | Cap |\n|---|---|\n| Rome | 150 |\n| Oslo | 200 |").passages
    assert [table.text[start:end] for start, end in table.excerpts] == ["City: Rome; Cap: 150", "City: Oslo; Cap: 200"]


def test_only_text_without_structure_overlaps():
    rules = [f"Rule {number} holds for all staff." for number in range(200)]
    paragraphs = document(*rules).passages
    assert len(paragraphs) > 1 and [block.text for passage in paragraphs for block in passage.blocks] == rules
    first, second, *_ = document(" ".join(rules)).passages
    assert second.text.startswith(first.text[first.text.rindex("Rule") :]) and first.text.endswith(".")


@pytest.mark.parametrize(
    "expected",
    [
        ["Ask Dr. Li, e.g. by mail.", "It costs $3.50!", '"Why?"', "See No. 4."],
        ["1. Open the form.", "Then sign it."],
        ["他说：“可以。”", "要审批吗？", "要。"],
    ],
)
def test_sentence_ends(expected):
    text = " ".join(expected)
    assert [text[start:end] for start, end in sentences(text, 100)] == expected


def test_a_numbered_line_heads_the_clauses_that_carry_its_number():
    found = outline("1. Leave", "1.1 Staff get ten days.", "2. Travel", "2.1 Book early.", "3. Keep the receipts.")
    assert found == [
        ("1. Leave > 1.1", "1.1 Staff get ten days."),
        ("2. Travel > 2.1", "2.1 Book early.\n3. Keep the receipts."),
    ]


def test_the_title_is_not_repeated_among_the_headings():
    assert outline("---\ntitle: Leave\n---", "Draft 3.", "# Leave", "## Days", "Ten.")[-1] == ("Days", "Ten.")

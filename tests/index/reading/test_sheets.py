from datetime import datetime

import pytest

from index.reading.content import Cause, Kind, UnreadableError
from index.reading.formats import read_content
from index.reading.office.cell_format import displayed
from index.splitting.split import split
from tests.sample_files import csv_file, xlsx_file

FAQ = [["问题", "答案"], ["年假有几天？", "十天, 满十年; 十五天。"], ["病假带薪吗？", "带薪。"]]
CAPS = [["City", "Grade", "Cap"], ["Paris", "A", 200], ["Rome", "", 150]]
CAP_ROWS = ["City: Paris; Grade: A; Cap: 200", "City: Rome; Cap: 150"]


def texts(content):
    return [block.text for block in content.blocks]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gb18030"])
@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize("above", [[], [["常见问题汇总"], []]])
def test_an_faq_sheet_gives_the_same_entries_however_it_is_saved(encoding, delimiter, above):
    blocks = read_content("FAQ.CSV", csv_file(above + FAQ, encoding, delimiter)).blocks
    entries = [pair for question, answer in FAQ[1:] for pair in ((Kind.HEADING, question), (Kind.PARAGRAPH, answer))]
    assert [(b.kind, b.text) for b in blocks] == [(Kind.HEADING, "常见问题汇总")] * bool(above) + entries


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([[], CAPS[0], [], CAPS[1], [], CAPS[2]], CAP_ROWS),
        ([["Caps"], ["Exported:", "May"], *CAPS], ["Caps", "Exported: May", *CAP_ROWS]),
        (
            [*CAPS, [], ["Meals"], ["Meal", "Time", "Sum"], ["Tea", "Late", 5]],
            [*CAP_ROWS, "Meals", "Meal: Tea; Time: Late; Sum: 5"],
        ),
        ([["City", "Cap", ""], ["", "Staff", "Head"], ["Rome", 1, 2]], ["City: Rome; Cap Staff: 1; Cap Head: 2"]),
        (
            [["Who", "", "Sum"], ["City", "Grade", "Cap"], ["Rome", "A", 2]],
            ["Who City: Rome; Who Grade: A; Sum Cap: 2"],
        ),
        ([["City", "Grade", "Cap"], ["", "", "EUR"], ["Rome", "A", 2]], ["City: Rome; Grade: A; Cap EUR: 2"]),
        (
            [["Grade", "Day", "Night"], ["A", 1, 2], ["Grade", "Week", "Month"], ["A", 7, 30]],
            ["Grade: A; Day: 1; Night: 2", "Grade: A; Week: 7; Month: 30"],
        ),
        ([["Annual leave", 15], ["Sick leave", 10]], ["Annual leave: 15", "Sick leave: 10"]),
        ([["Owner", "HR"], ["From", "2026-01-01"], ["Scope", "All"]], ["Owner: HR", "From: 2026-01-01", "Scope: All"]),
        ([["Item", 2025, 2026], ["Meals", 20, 25]], ["Item: Meals; 2025: 20; 2026: 25"]),
        ([["Paris", "A", 200], ["Rome", "B", 150]], ["Paris; A; 200", "Rome; B; 150"]),
        (
            [["City", "Cap", "", "City", "Cap"], ["Rome", 1, "", "Oslo", 2]],
            ["City: Rome; Cap: 1", "City: Oslo; Cap: 2"],
        ),
    ],
)
def test_tables_as_people_lay_them_out(rows, expected):
    assert texts(read_content("a.csv", csv_file(rows))) == expected
    assert texts(read_content("a.xlsx", xlsx_file({"Sheet1": rows}))) == expected


def test_merged_cells_are_filled_and_values_read_as_displayed():
    def edit(workbook):
        workbook["Caps"].merge_cells("A2:A4")
        for row in (2, 3, 4):
            workbook["Caps"][f"B{row}"].number_format = "0%"
            workbook["Caps"][f"C{row}"].number_format = "d mmm yyyy"
        workbook["Old"].sheet_state = "hidden"

    rows = [["City", "Rate", "From"], *(["Paris" * (n == 1), 0.12 * n, datetime(2026, 3, n)] for n in (1, 2, 3))]
    content = read_content("a.xlsx", xlsx_file({"Caps": rows, "Old": CAPS}, edit))
    assert texts(content) == ["Caps", *(f"City: Paris; Rate: {12 * n}%; From: {n} Mar 2026" for n in (1, 2, 3))]
    assert content.blocks[1].cells == (("City", "Paris"), ("Rate", "12%"), ("From", "1 Mar 2026"))


def test_what_a_sheet_leaves_out_is_warned_about():
    def hide(workbook):
        workbook["Sheet1"].column_dimensions["B"].hidden = True

    content = read_content("a.xlsx", xlsx_file({"Sheet1": [*CAPS, ["Oslo", "B", "=C2*2"]]}, hide))
    assert texts(content) == ["City: Paris; Cap: 200", "City: Rome; Cap: 150", "City: Oslo"]
    assert "C4" in content.warnings[0]
    assert "hidden" in content.warnings[1]


def test_too_many_cells_are_refused():
    with pytest.raises(UnreadableError) as caught:
        read_content("a.csv", b"1,2,3,4,5,6\n" * 100_000)
    assert caught.value.cause is Cause.TOO_LARGE


@pytest.mark.parametrize(
    ("value", "number_format", "shown"),
    [
        (0.1 + 0.2, "General", "0.3"),
        (2.5, "0", "3"),
        (1234.5, "¥#,##0.00", "¥1,234.50"),
        (-1234.5, "#,##0.00_);[Red](#,##0.00)", "(1,234.50)"),
        (12.5, "#,##0.00\\ [$€-407]", "12.50 €"),
        (3, '0.0"天"', "3.0天"),
        (7, "000", "007"),
        (1_500_000, '0.0,,"M"', "1.5M"),
        (5551234, "000-0000", "555-1234"),
        (1.5, "# ?/?", "1 1/2"),
        (datetime(2026, 3, 1), 'yyyy"年"m"月"d"日"', "2026年3月1日"),
        (datetime(2026, 3, 1, 14, 5), "dd/mm/yy h:mm AM/PM", "01/03/26 2:05 PM"),
    ],
)
def test_number_formats(value, number_format, shown):
    assert displayed(value, number_format) == shown


@pytest.mark.parametrize("name", ["Hotel caps.csv", "Hotel caps.xlsx"])
@pytest.mark.parametrize(
    ("above", "headings"), [([], ()), ([["Draft 3"], []], ("Draft 3",)), ([["# Exported: 1 May"], ["# By: HR"]], ())]
)
def test_what_stands_above_the_header_does_not_rename_the_file(name, above, headings):
    data = csv_file(above + CAPS) if name.endswith(".csv") else xlsx_file({"Page 1": above + CAPS})
    document = split(read_content(name, data), name)
    assert (document.title, document.passages[-1].headings) == ("Hotel caps", headings)


@pytest.mark.parametrize(("above", "column"), [("Currency: USD", "Currency"), ("Business Unit: Finance", "Days")])
def test_a_row_gets_no_unit_that_is_not_its_own(above, column):
    rows = [[above], ["City", "Cap", column], ["Paris", 200, "EUR"]]
    assert texts(read_content("a.csv", csv_file(rows)))[-1] == f"City: Paris; Cap: 200; {column}: EUR"


def test_a_unit_above_a_table_goes_with_its_rows_and_no_others():
    rows = [["单位：万元"], ["部门", "预算"], ["销售", 120], ["研发", 300], [], ["部门", "人数"], ["销售", 12]]
    assert texts(read_content("a.csv", csv_file(rows)))[1:] == [
        "部门: 销售; 预算: 120; 单位: 万元",
        "部门: 研发; 预算: 300; 单位: 万元",
        "部门: 销售; 人数: 12",
    ]


def test_merged_prose_is_said_once_and_a_name_may_stand_over_two_columns():
    def read(rows, merged):
        return texts(read_content("a.xlsx", xlsx_file({"Sheet1": rows}, lambda book: book.active.merge_cells(merged))))

    assert read([["City", "Staff", "Head"], ["Oslo", "Ask Finance first.", ""], ["Rome", 1, 2]], "B2:C2")[0] == (
        "City: Oslo; Staff / Head: Ask Finance first."
    )
    assert read([["City", "Cap", ""], ["Oslo", 900, "NOK"], ["Rome", 150, "EUR"]], "B1:C1")[0] == (
        "City: Oslo; Cap: 900; Cap: NOK"
    )


def test_the_steps_of_an_answer_stay_apart():
    rows = [["Question", "Answer"], ["How do I book?", "Like this:\n1. Ask.\n2. Book."]]
    for name, data in (("a.csv", csv_file(rows)), ("a.xlsx", xlsx_file({"Sheet1": rows}))):
        assert texts(read_content(name, data))[1:] == ["Like this:", "1. Ask.", "2. Book."]


def test_unquoted_thousands_are_warned_about_even_in_every_row():
    assert "Row 2, 3 has more values" in read_content("a.csv", b"City,Cap\nRome,1,200\nOslo,1,300\n").warnings[0]

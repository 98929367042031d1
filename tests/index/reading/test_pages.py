import io

import pypdfium2
import pytest
from reportlab.platypus import BalancedColumns, Image, PageBreak

from index.reading.content import Cause, Kind, UnreadableError
from index.reading.formats import read_content
from index.reading.pages import ocr
from tests.sample_files import pdf_file, pdf_paragraph, pdf_table

LONG = "Employees who travel for work keep every receipt and hand them in within thirty days of their return. " * 3
LONG = LONG.strip()


def blocks(data):
    return read_content("a.pdf", data).blocks


def picture(data, tilt=0):
    image, saved = pypdfium2.PdfDocument(data)[0].render(scale=2).to_pil(), io.BytesIO()
    image.rotate(tilt, fillcolor="white").save(saved, "PNG")
    return saved.getvalue()


def with_a_scanned_second_page():
    scan = picture(pdf_file(pdf_paragraph("Sick leave is 10 days.", 16), pagesize=(600, 220)))
    return pdf_file(LONG, PageBreak(), Image(io.BytesIO(scan), 420, 154))


def test_headings_and_paragraphs_without_running_headers():
    chinese = "员工连续工作满一年以上的，享受带薪年休假，" * 4 + "由单位统筹安排。"
    story = [pdf_paragraph("Travel", 18), pdf_paragraph("Receipts", bold=True), LONG, PageBreak(), chinese, "1. Book."]
    assert [(b.kind, b.level, b.page, b.text) for b in blocks(pdf_file(*story, header="Staff handbook"))] == [
        (Kind.HEADING, 1, 1, "Travel"),
        (Kind.HEADING, 2, 1, "Receipts"),
        (Kind.PARAGRAPH, 0, 1, LONG),
        (Kind.PARAGRAPH, 0, 2, chinese),
        (Kind.ITEM, 1, 2, "1. Book."),
    ]


def test_columns_are_read_one_after_the_other():
    paragraphs = [f"{name} come first. {LONG}" for name in ("Hotels", "Meals", "Trains", "Flights")]
    found = blocks(pdf_file(BalancedColumns([pdf_paragraph(text) for text in paragraphs], nCols=2)))
    assert " ".join(block.text for block in found) == " ".join(paragraphs)


def test_a_word_broken_at_the_line_end_is_mended():
    parts = [
        "Everyone who works here for at least a whole year counts as an em-",
        "ployee, and so does a part-",
        "time one.",
    ]
    text = pdf_paragraph("")
    story = type(text)(f"{parts[0]}<br/>{parts[1]}<br/>{parts[2]}", text.style)
    assert blocks(pdf_file(story))[0].text.endswith("as an employee, and so does a part-time one.")


@pytest.mark.parametrize("ruled", [True, False])
@pytest.mark.parametrize("repeat", [0, 1])
@pytest.mark.parametrize("count", [38, 60])
def test_a_row_on_page_two_keeps_the_column_names_from_page_one(ruled, repeat, count):
    rows = [["City", "Grade", "Hotel cap"], *([f"Town {n}", "AB"[n % 2], str(100 + n)] for n in range(count))]
    found = blocks(pdf_file(pdf_table(rows, ruled, repeatRows=repeat), header="Travel policy"))
    assert [block.text for block in found] == [f"City: {a}; Grade: {b}; Hotel cap: {c}" for a, b, c in rows[1:]]
    assert (found[0].page, found[-1].page) == (1, 2)


@pytest.mark.parametrize("ruled", [True, False])
def test_wrapped_cells_stay_in_their_row(ruled):
    rows = [["Leave", "Rule", "Days"], ["Sick", "Bring a note\nfrom a doctor", "10"], ["Annual", "Ask first", "15"]]
    found = blocks(pdf_file(LONG, pdf_table(rows, ruled), LONG))
    expected = ["Leave: Sick; Rule: Bring a note from a doctor; Days: 10", "Leave: Annual; Rule: Ask first; Days: 15"]
    assert [block.text for block in found] == [LONG, *expected, LONG]


def test_a_merged_cell_fills_its_rows():
    rows = [["城市", "职级", "上限"], ["上海", "员工", "500"], ["", "经理", "800"]]
    found = blocks(pdf_file(pdf_table(rows, style=[("SPAN", (0, 1), (0, 2))])))
    assert found[1].text == "城市: 上海; 职级: 经理; 上限: 800"


def test_a_page_that_is_only_a_picture_is_read_by_ocr():
    assert [(b.page, b.text) for b in blocks(with_a_scanned_second_page())] == [
        (1, LONG),
        (2, "Sick leave is 10 days."),
    ]


def test_failed_ocr_names_the_page(monkeypatch):
    def broken():
        raise OSError("the model is missing")

    monkeypatch.setattr(ocr, "_engine", broken)
    content = read_content("a.pdf", with_a_scanned_second_page())
    assert [block.text for block in content.blocks] == [LONG]
    assert "page 2" in content.warnings[0]


def test_a_crooked_picture_of_a_table():
    rows = [["City", "Grade", "Hotel cap"], ["Paris", "Senior", "200"], ["Rome", "Junior", "150"]]
    data = picture(pdf_file(pdf_table(rows, colWidths=120, rowHeights=26), pagesize=(600, 250)), tilt=1.5)
    assert [b.text for b in read_content("a.png", data).blocks] == [
        f"City: {city}; Grade: {grade}; Hotel cap: {cap}" for city, grade, cap in rows[1:]
    ]


def test_encrypted_blank_and_overlong_files():
    many, saved = pypdfium2.PdfDocument.new(), io.BytesIO()
    for _ in range(2001):
        many.new_page(100, 100)
    many.save(saved)
    cases = {
        Cause.ENCRYPTED: pdf_file(LONG, encrypt="secret"),
        Cause.EMPTY: pdf_file(" "),
        Cause.TOO_LARGE: saved.getvalue(),
    }
    for cause, data in cases.items():
        with pytest.raises(UnreadableError) as caught:
            blocks(data)
        assert caught.value.cause is cause


@pytest.mark.parametrize("chapters", [["Hotels", "Meals", "Taxis"], ["First aid"]])
def test_a_table_of_contents_is_left_out_but_the_contents_of_a_kit_are_not(chapters):
    entries = [f"{name} {'. ' * 9}{page}" for page, name in enumerate(["Hotels", "Meals", "Taxis"], 2)]
    body = [part for name in chapters for part in (pdf_paragraph(name, 14, bold=True), LONG)]
    found = blocks(pdf_file(pdf_paragraph("Contents", 14, bold=True), *entries, PageBreak(), *body))
    assert any(". . ." in block.text for block in found) == (chapters == ["First aid"])
    assert found[-1].text == LONG

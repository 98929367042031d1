import io

import pytest
from msoffcrypto.format.ooxml import OOXMLFile

from index.reading.content import Cause, Kind, UnreadableError
from index.reading.formats import read_content
from tests import sample_files as files
from tests.sample_files import docx_file, word_list, word_paragraph, word_run


def texts(data, name="a.docx"):
    return [block.text for block in read_content(name, data).blocks]


def cause(data, name="a.docx"):
    with pytest.raises(UnreadableError) as caught:
        read_content(name, data)
    return caught.value.cause


def test_clauses_carry_the_numbers_that_word_shows():
    lists = word_list(1, ("chineseCounting", "第%1条"))
    lists += word_list(2, ("decimal", "%1."), ("decimal", "%1.%2"), ("lowerLetter", "(%3)"))
    lists += '<w:num w:numId="3"><w:abstractNumId w:val="2"/><w:lvlOverride w:ilvl="0">'
    lists += '<w:startOverride w:val="1"/></w:lvlOverride></w:num>'
    places = [*[(1, 0)] * 11, (2, 0), (2, 1), (2, 0), (2, 0), (2, 1), (2, 1), (2, 2), (2, 2), (3, 0)]
    read = texts(docx_file(*(word_paragraph("Text.", numbered=place) for place in places), numbering=lists))
    markers = [text.split()[0] for text in read]
    assert markers[0] == "第一条"
    assert markers[9:] == ["第十条", "第十一条", "1.", "1.1", "2.", "3.", "3.1", "3.2", "(a)", "(b)", "1."]


def test_a_heading_is_numbered_through_its_style():
    style = '<w:style w:styleId="C"><w:basedOn w:val="Heading2"/><w:pPr><w:numPr><w:numId w:val="1"/></w:numPr></w:pPr>'
    numbering = word_list(1, ("chineseCounting", "第%1章"))
    data = docx_file(word_paragraph("总则", "C"), styles=style + "</w:style>", numbering=numbering)
    assert [(b.kind, b.level, b.text) for b in read_content("a.docx", data).blocks] == [
        (Kind.HEADING, 2, "第一章 总则")
    ]


def test_changes_are_accepted_and_comments_and_hidden_text_left_out():
    numbered = '<w:numPr><w:numId w:val="1"/></w:numPr>'
    removed = f"<w:p><w:pPr>{numbered}<w:rPr><w:del/></w:rPr></w:pPr><w:del>{word_run('No leave.')}</w:del></w:p>"
    edited = (
        f"<w:p><w:pPr>{numbered}</w:pPr>{word_run('You get ')}<w:del>{word_run('10')}</w:del>"
        f"<w:ins>{word_run('15')}</w:ins>{word_run(' or 20', '<w:vanish/>')}{word_run(' days.')}"
        '<w:r><w:commentReference w:id="1"/></w:r></w:p>'
    )
    comments = f'<w:comment w:id="1">{word_paragraph("Too many?")}</w:comment>'
    data = docx_file(removed, edited, numbering=word_list(1, ("decimal", "%1.")), comments=comments)
    assert texts(data) == ["1. You get 15 days."]


def test_text_boxes_and_footnotes_are_read_once():
    box = f"<w:pict><v:textbox><w:txbxContent>{word_paragraph('Ask HR.')}</w:txbxContent></v:textbox></w:pict>"
    both = f"<mc:AlternateContent><mc:Choice>{box}</mc:Choice><mc:Fallback>{box}</mc:Fallback></mc:AlternateContent>"
    body = f'<w:p>{word_run("Ten days.")}<w:r><w:footnoteReference w:id="5"/></w:r><w:r>{both}</w:r></w:p>'
    data = docx_file(body, footnotes=f'<w:footnote w:id="5">{word_paragraph("Not for interns.")}</w:footnote>')
    assert texts(data) == ["Ten days. (note 1)", "(note 1) Not for interns.", "Ask HR."]


def test_merged_cells_in_word():
    start, rest = '<w:vMerge w:val="restart"/>', ("", "<w:vMerge/>")
    rows = [[("City", start), ("Cap", '<w:gridSpan w:val="2"/>')], [rest, "Staff", "Head"]]
    rows += [[("Rome", start), 1, 2], [rest, 3, 4]]
    expected = ["City: Rome; Cap Staff: 1; Cap Head: 2", "City: Rome; Cap Staff: 3; Cap Head: 4"]
    assert texts(docx_file(files.word_table(rows))) == expected


def test_slides_keep_their_numbers_and_hidden_ones_are_left_out():
    slides = [("Leave", ["Ten days"]), ("Draft", ["Secret"]), ("Caps", [["City", "Cap"], ["Rome", 150]])]
    data = files.pptx_file(slides, lambda deck: deck.slides[1].element.set("show", "0"))
    found = [(block.page, block.text) for block in read_content("a.pptx", data).blocks]
    assert found == [(1, "Leave"), (1, "• Ten days"), (3, "Caps"), (3, "City: Rome; Cap: 150")]


def test_older_formats_are_read_with_a_warning():
    content = read_content("a.rtf", rb"{\rtf1\ansi {\b Leave}\par You get ten days.\par}")
    assert [(b.kind, b.text) for b in content.blocks] == [
        (Kind.HEADING, "Leave"),
        (Kind.PARAGRAPH, "You get ten days."),
    ]
    assert ".docx" in content.warnings[0]


def test_a_file_is_read_as_what_it_is():
    assert texts(docx_file(word_paragraph("Ten days.")), "a.doc") == ["Ten days."]
    assert texts(files.html_file("<p>Ten days.</p>"), "a.xls") == ["Ten days."]


def test_encrypted_cut_off_empty_and_oversized_files():
    data, locked = files.xlsx_file({"A": [["a", "b"]]}), io.BytesIO()
    OOXMLFile(io.BytesIO(data)).encrypt("secret", locked)
    assert cause(locked.getvalue(), "a.xlsx") is Cause.ENCRYPTED
    assert cause(data[: len(data) // 2], "a.xlsx") is Cause.CORRUPT
    assert cause(docx_file(word_paragraph(" "))) is Cause.EMPTY
    assert cause(docx_file(" " * 60_000_000)) is Cause.TOO_LARGE


def test_every_mixed_sample_is_read_cleanly_and_differs(tmp_path):
    files.write_mixed_documents(tmp_path, 24, seed=1)
    contents = [read_content(path.name, path.read_bytes()) for path in tmp_path.rglob("*.*")]
    assert len({content.blocks for content in contents}) == 24
    assert not any(content.warnings for content in contents)

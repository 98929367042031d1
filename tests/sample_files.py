"""Builds documents of every format for tests and benchmarks. All their text is made up."""

import csv
import io
import random
import zipfile
from html import escape
from pathlib import Path

import openpyxl
import pptx
from pptx.util import Inches
from reportlab.lib.styles import ParagraphStyle
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.platypus import Paragraph, SimpleDocTemplate, Table

_OFFICE = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
_WORD_NAMESPACES = (
    'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" '
    'xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006" '
    'xmlns:v="urn:schemas-microsoft-com:vml"'
)
_HEADING_STYLES = "".join(
    f'<w:style w:type="paragraph" w:styleId="Heading{n}"><w:name w:val="heading {n}"/></w:style>' for n in (1, 2, 3)
)


def zip_file(parts):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in parts.items():
            archive.writestr(name, text)
    return buffer.getvalue()


def csv_file(rows, encoding="utf-8", delimiter=","):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    return text.getvalue().encode(encoding)


def html_file(body, title=""):
    menu = '<nav><a href="/">Home</a> <a href="/it">IT</a></nav>'
    return f"<!doctype html><html><head><title>{escape(title)}</title></head><body>{menu}{body}</body></html>".encode()


def word_run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{escape(text)}</w:t></w:r>'


def word_paragraph(text, style=None, numbered=None):
    """`numbered` is the list's id and the level in it."""
    properties = f'<w:pStyle w:val="{style}"/>' if style else ""
    if numbered:
        properties += f'<w:numPr><w:ilvl w:val="{numbered[1]}"/><w:numId w:val="{numbered[0]}"/></w:numPr>'
    return f"<w:p><w:pPr>{properties}</w:pPr>{word_run(text)}</w:p>"


def word_table(rows):
    """A cell is its text, or its text and its properties."""

    def cell(value):
        text, properties = value if isinstance(value, tuple) else (str(value), "")
        return f"<w:tc><w:tcPr>{properties}</w:tcPr>{word_paragraph(text)}</w:tc>"

    return "<w:tbl>" + "".join(f"<w:tr>{''.join(map(cell, row))}</w:tr>" for row in rows) + "</w:tbl>"


def word_list(number, *levels):
    """A list whose levels are (format, pattern) pairs, such as ("chineseCounting", "第%1条")."""
    body = "".join(
        f'<w:lvl w:ilvl="{at}"><w:start w:val="1"/><w:numFmt w:val="{style}"/><w:lvlText w:val="{pattern}"/></w:lvl>'
        for at, (style, pattern) in enumerate(levels)
    )
    return (
        f'<w:abstractNum w:abstractNumId="{number}">{body}</w:abstractNum>'
        f'<w:num w:numId="{number}"><w:abstractNumId w:val="{number}"/></w:num>'
    )


def docx_file(*body, styles="", **other_parts):
    """The body and the other parts (numbering, footnotes, comments) are WordprocessingML."""
    parts = {"document": f"<w:body>{''.join(body)}</w:body>", "styles": _HEADING_STYLES + styles, **other_parts}

    def links(targets):
        lines = "".join(f'<Relationship Id="{k}" Type="{_OFFICE}/{k}" Target="{v}"/>' for k, v in targets.items())
        namespace = "http://schemas.openxmlformats.org/package/2006/relationships"
        return f'<Relationships xmlns="{namespace}">{lines}</Relationships>'

    types = "".join(
        f'<Override PartName="/word/{name}.xml" ContentType="application/vnd.openxmlformats-officedocument.'
        f'wordprocessingml.{name.replace("document", "document.main")}+xml"/>'
        for name in parts
    )
    return zip_file(
        {
            "[Content_Types].xml": '<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types">'
            '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
            f"{types}</Types>",
            "_rels/.rels": links({"officeDocument": "word/document.xml"}),
            "word/_rels/document.xml.rels": links({name: f"{name}.xml" for name in parts if name != "document"}),
            **{f"word/{name}.xml": f"<w:{name} {_WORD_NAMESPACES}>{xml}</w:{name}>" for name, xml in parts.items()},
        }
    )


def xlsx_file(sheets, edit=None):
    """`sheets` maps names to rows. `edit` may change the openpyxl workbook before it is saved."""
    workbook = openpyxl.Workbook()
    workbook.remove(workbook.active)
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return _saved(workbook, edit)


def pptx_file(slides, edit=None):
    """Each slide is a title and either lines of text or the rows of a table."""
    deck = pptx.Presentation()
    for title, body in slides:
        is_table = bool(body) and not isinstance(body[0], str)
        slide = deck.slides.add_slide(deck.slide_layouts[5 if is_table else 1])
        slide.shapes.title.text = title
        if is_table:
            table = slide.shapes.add_table(len(body), len(body[0]), Inches(1), Inches(2), Inches(8), Inches(3)).table
            for cell, value in zip(table.iter_cells(), (value for row in body for value in row), strict=True):
                cell.text = str(value)
        else:
            slide.placeholders[1].text = "\n".join(body)
    return _saved(deck, edit)


def _saved(document, edit):
    if edit:
        edit(document)
    buffer = io.BytesIO()
    document.save(buffer)
    return buffer.getvalue()


def _pdf_font(text, bold=False):
    if text.isascii():
        return "Helvetica-Bold" if bold else "Helvetica"
    if "STSong-Light" not in pdfmetrics.getRegisteredFontNames():
        pdfmetrics.registerFont(UnicodeCIDFont("STSong-Light"))
    return "STSong-Light"


def pdf_paragraph(text, size=11, bold=False):
    style = ParagraphStyle("text", fontName=_pdf_font(text, bold), fontSize=size, leading=1.3 * size, spaceAfter=8)
    style.wordWrap = None if text.isascii() else "CJK"
    return Paragraph(escape(text), style)


def pdf_table(rows, ruled=True, style=(), **options):
    font = _pdf_font("".join(cell for row in rows for cell in row if isinstance(cell, str)))
    lines = [("GRID", (0, 0), (-1, -1), 0.5, "black")] if ruled else []
    return Table(rows, style=[("FONTNAME", (0, 0), (-1, -1), font), *lines, *style], spaceAfter=12, **options)


def pdf_file(*flowables, header=None, **options):
    """Strings become paragraphs. With a `header`, each page also gets its number at the foot."""

    def decorate(canvas, document):
        if header:
            canvas.setFont(_pdf_font(header), 9)
            canvas.drawString(72, 800, header)
            canvas.drawString(280, 36, f"Page {document.page}")

    buffer = io.BytesIO()
    story = [pdf_paragraph(part) if isinstance(part, str) else part for part in flowables]
    SimpleDocTemplate(buffer, invariant=True, **options).build(story, onFirstPage=decorate, onLaterPages=decorate)
    return buffer.getvalue()


_ENGLISH = {
    "topic": [
        "travel",
        "leave",
        "training",
        "equipment",
        "overtime",
        "parking",
        "relocation",
        "insurance",
        "security",
        "meals",
        "pension",
    ],
    "who": [
        "Employees",
        "Managers",
        "Interns",
        "Contractors",
        "Team leads",
        "New hires",
        "Remote staff",
        "Shift workers",
    ],
    "verb": ["submit", "approve", "review", "renew", "report", "cancel", "confirm", "archive"],
    "heading": "{topic} rules {code}",
    "sentence": "{who} must {verb} each {topic} request under {code} within {days} working days, up to {sum} dollars. ",
    "columns": ["Code", "Subject", "Applies to", "Days", "Limit"],
}
_CHINESE = {
    "topic": ["差旅", "休假", "培训", "设备", "加班", "停车", "搬迁", "保险", "安全", "用餐", "年金"],
    "who": ["正式员工", "部门经理", "实习生", "外包人员", "项目负责人", "新员工", "远程员工", "轮班人员"],
    "verb": ["提交", "审批", "复核", "续办", "报告", "撤销", "确认", "归档"],
    "heading": "{topic}管理办法{code}",
    "sentence": "{who}应当依照{code}在{days}个工作日内{verb}{topic}申请，金额不得超过{sum}元。",
    "columns": ["编号", "事项", "适用人员", "天数", "上限"],
}


def write_mixed_documents(folder: Path, count: int, seed: int) -> None:
    """Distinct documents of about two pages, in eight formats by turns, a third of them Chinese."""
    chance = random.Random(seed)
    for number in range(count):
        extension, build = _BUILDERS[number % len(_BUILDERS)]
        language = _CHINESE if number % 3 == 2 else _ENGLISH
        sections = [
            (_phrase("heading", language, chance), [_phrase("sentence", language, chance, 3) for _ in range(3)])
            for _ in range(6)
        ]
        facts = [_facts(language, chance) for _ in range(60 if extension in ("csv", "xlsx") else 6)]
        rows = [language["columns"], *([f["code"], f["topic"], f["who"], f["days"], f["sum"]] for f in facts)]
        path = folder / f"department-{number // 100:03}" / f"document-{number:05}.{extension}"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(build(sections, rows))


def _facts(language, chance):
    words = {name: chance.choice(language[name]) for name in ("topic", "who", "verb")}
    code = f"{chance.choice(['HR', 'IT', 'FN', 'OP'])}-{chance.randrange(100_000)}"
    return {**words, "code": code, "days": chance.randint(2, 60), "sum": chance.randint(50, 9000)}


def _phrase(kind, language, chance, times=1):
    text = "".join(language[kind].format(**_facts(language, chance)) for _ in range(times)).strip()
    return text[0].upper() + text[1:]


def _markdown(sections, rows):
    lines = ["| " + " | ".join(map(str, row)) + " |" for row in [rows[0], ["---"] * len(rows[0]), *rows[1:]]]
    parts = [part for heading, texts in sections for part in (f"## {heading}", *texts)]
    return "\n\n".join([*parts, "\n".join(lines)]).encode()


def _text(sections, _rows):
    return "\n\n".join(part for heading, texts in sections for part in (heading, *texts)).encode()


def _html(sections, rows):
    body = "".join(f"<h2>{heading}</h2><p>{'</p><p>'.join(texts)}</p>" for heading, texts in sections)
    table = "".join("<tr>" + "".join(f"<td>{value}</td>" for value in row) + "</tr>" for row in rows)
    return html_file(f"{body}<table>{table}</table>", sections[0][0])


def _docx(sections, rows):
    body = [word_paragraph(heading, "Heading1") + "".join(map(word_paragraph, texts)) for heading, texts in sections]
    return docx_file(*body, word_table(rows))


def _pdf(sections, rows):
    story = [part for heading, texts in sections for part in (pdf_paragraph(heading, 15, bold=True), *texts)]
    return pdf_file(*story, pdf_table(rows), header="Staff handbook")


_BUILDERS = [
    ("md", _markdown),
    ("txt", _text),
    ("html", _html),
    ("docx", _docx),
    ("xlsx", lambda sections, rows: xlsx_file({sections[0][0]: rows})),
    ("csv", lambda _sections, rows: csv_file(rows)),
    ("pptx", lambda sections, rows: pptx_file([*sections, (rows[0][1], rows)])),
    ("pdf", _pdf),
]

import pytest

from index.ingestion.approval import approve
from index.ingestion.parsing.personal_records import personal_columns
from index.reading.content import Block, Kind
from tests.index.ingestion.drive import MANAGER, MANAGERS_ONLY

PAYROLL = "| Name | Salary |\n|---|---|\n| Ada Moss | 71,000 |\n| Ben Okafor | 64,000 |\n"


def row(header, values):
    return [Block(Kind.ROW, "", cells=tuple(zip(header.split("|"), values.split("|"), strict=True)))]


@pytest.mark.parametrize(
    ("header", "values"),
    [
        ("Name|Department|Annual salary (USD)", "Ada Moss|Sales|$71,000"),
        ("first_name|last_name|base_pay", "Ada|Moss|71000"),
        ("EmployeeID|Net pay", "E-104|4,210.55"),
        ("Employee|IBAN", "Moss, Ada|DE00 1234 5678 9012 3456 78"),
        ("Who|Number", "Ada Moss|000-12-3456"),
        ("姓 名|部门|实发工资", "王小明|销售部|8,500"),
        ("姓名 Name|银行卡号", "王小明|6200000000000000"),
        ("工号|月薪", "A001|1.2万"),
        ("|", "王小明|11010119900101000X"),
    ],
)
def test_people_beside_pay_identity_or_bank_numbers(header, values):
    assert personal_columns(row(header, values))


@pytest.mark.parametrize(
    ("header", "values"),
    [
        ("Grade|Minimum salary|Maximum salary", "G5|50,000|70,000"),
        ("Name|Base salary", "Senior Engineer|90,000"),
        ("Name|Salary", "Level 3|90,000"),
        ("Employee|Bonus", "Full-time|1,000"),
        ("Name|Email|Payroll phone", "Ada Moss|ada@example.com|555 0100"),
        ("职级|月薪", "P5|15000-25000"),
        ("姓名|部门|电话", "王小明|薪酬组|13800000000"),
        ("户名|银行账号", "示例科技有限公司|6200000000000000"),
    ],
)
def test_pay_bands_and_contact_lists_are_no_personal_records(header, values):
    assert not personal_columns(row(header, values))


def test_a_header_that_was_read_as_a_row():
    rows = row("Details||Values", "Name|Team|Salary") + row("Details||Values", "Ada Moss|Sales|71000")
    assert personal_columns(rows) == "Salary"


async def test_personal_records_are_held_until_they_have_readers(drive):
    drive.write("payroll.md", PAYROLL)
    await drive.scan()
    assert drive.texts(MANAGER) == {}
    assert drive.problems()["payroll.md"].startswith("held: looks like personal records (Salary)")
    drive.write("_footnote.toml", MANAGERS_ONLY)
    await drive.scan()
    assert (set(drive.texts(MANAGER)), drive.ever_open) == ({"payroll.md"}, set())
    drive.delete("_footnote.toml")
    await drive.scan()
    [approval] = approve(drive.engine, "payroll.md")
    assert "now held" in approval.detail
    assert drive.texts() == {}


async def test_an_approval_lasts_until_another_kind_of_figure_turns_up(drive):
    drive.write("payroll.md", PAYROLL)
    await drive.scan()
    assert approve(drive.engine, ".")[0].detail == "released; open to everyone"
    drive.write("payroll.md", PAYROLL.replace("71", "72"))
    await drive.scan()
    assert "72,000" in drive.texts()["payroll.md"]
    drive.write("payroll.md", PAYROLL.replace("Salary", "Bank account"))
    await drive.scan()
    assert drive.texts() == {}

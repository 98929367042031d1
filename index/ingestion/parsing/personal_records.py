"""Spots tables that put people beside their pay, identity numbers or bank accounts."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import lru_cache

from index.reading.content import Block

_PERSON_COLUMN = re.compile(
    r"((full|first|last|given|family|legal|preferred|employee|staff|worker|member|candidate|payee)('?s)? ?)?names?"
    r"|name of \w+|surname|employees?|staff( member)?|person|people|who|worker|payee|account holder|colleague"
    r"|.*姓名|名字|员工|职工|人员|雇员|收款人|户名|员工名称?|員工"
)
_STAFF_NUMBER_COLUMN = re.compile(
    r"(employee|emp|staff|personnel|worker) ?(id|no|number|#)|(work )?e-?mail( address)?"
    r"|工号|员工编号|员工号|(电子)?邮箱"
)
_SENSITIVE_COLUMN = re.compile(
    r"salar|wage|\bpay\b|compensation|\bcomp\b|remuneration|bonus|commission|\bgross\b|\bnet\b|earnings|income"
    r"|hourly|\bbase\b|severance|\bssn\b|\bsin\b|\bnin\b|social (security|insurance)|national (id|insurance)|\bni n"
    r"|passport|tax (id|number)|\bid card|\bid n|identity|\biban\b|bank|account (n|#)|routing|sort code|card n"
    r"|薪|工资|工資|奖金|獎金|年终奖|实发|应发|收入|提成|身份证|身份證|身分證|证件号|护照|银行|銀行|卡号|账号|帐号|社保号"
)
_HARMLESS_COLUMN = re.compile(
    r"phone|\bext\b|contact|date|\bdays?\b|grade|band|range|电话|分机|日期|薪日|天数|等级|范围"
)
_IDENTITY_NUMBER = re.compile(
    r"\d{6}(19|20)\d\d[01]\d[0-3]\d{4}[\dXx]|\d{3}-\d\d-\d{4}|[A-Z]{2}\d\d( ?[A-Z\d]{4}){3,7}( ?[A-Z\d]{1,3})?"
)
_FIGURE = re.compile(r"\d[\d,. ]*\d|\d ?[kKw万千]")
_NAME = re.compile(r"[^\W\d_]+([ .,'’·-]+[^\W\d_]+){0,4}\.?")
_NOT_A_NAME = re.compile(
    r"\b(band|grade|level|tier|junior|senior|engineer|manager|director|analyst|intern|executive|associate|officer"
    r"|staff|employee|contractor|time|plan|bonus|allowance|award|team|ltd|inc|llc|gmbh|total)s?\b"
    r"|级|经理|总监|工程师|主管|专员|员工|人员|实习|岗|公司|合计|部$",
    re.IGNORECASE,
)


def personal_columns(blocks: Iterable[Block]) -> str:
    """The columns that hold people's sensitive figures, if there are any."""
    found: set[str] = set()
    for cells in _rows(blocks):
        sensitive = {column for column, value in cells if _is_sensitive(column, value)}
        if sensitive and _is_about_a_person(cells):
            found |= sensitive
    # A table without a header has its first row's values for column names, and those must not reach a report.
    return ", ".join(sorted({"unnamed" if _FIGURE.search(name) or not name else name for name in found}))


def _rows(blocks: Iterable[Block]) -> Iterator[tuple[tuple[str, str], ...]]:
    """Each row as it was read, and again under any earlier row that looks like the table's real header."""
    header: list[str] = []
    for block in blocks:
        yield block.cells
        values = [value for _, value in block.cells]
        if len(values) == len(header):
            yield tuple(zip(header, values, strict=True))
        if not values or any(_PERSON_COLUMN.fullmatch(_plain(value)) for value in values if len(value) < 30):
            header = values


def _is_sensitive(column: str, value: str) -> bool:
    heading = _plain(column)
    if _SENSITIVE_COLUMN.search(heading) and not _HARMLESS_COLUMN.search(heading):
        return bool(_FIGURE.search(value))
    return bool(_IDENTITY_NUMBER.fullmatch(value))


def _is_about_a_person(cells: tuple[tuple[str, str], ...]) -> bool:
    if any(_IDENTITY_NUMBER.fullmatch(value) for _, value in cells):
        return any(_is_name(value) or _is_person(column, value) for column, value in cells)
    return any(_is_person(column, value) for column, value in cells)


def _is_person(column: str, value: str) -> bool:
    heading = _plain(column)
    parts = [heading, *re.split(r" ?[/>] ?|(?<=[一-鿿]) ", heading)]  # two header rows, or two languages
    if any(map(_STAFF_NUMBER_COLUMN.fullmatch, parts)):
        return bool(value)
    return any(map(_PERSON_COLUMN.fullmatch, parts)) and _is_name(value)


def _is_name(value: str) -> bool:
    bare = re.sub(r"[(（].*", "", value).strip()
    return bool(_NAME.fullmatch(bare)) and not _NOT_A_NAME.search(bare)


@lru_cache(maxsize=1024)
def _plain(column: str) -> str:
    """Turns "Employee_Name (legal)" into "employee name", and "姓 名" into "姓名"."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[_.*:]", " ", unicodedata.normalize("NFKC", column)).casefold()
    words = re.sub(r"(?<=[一-鿿])\s+(?=[一-鿿])|\(.*?\)", "", words)
    return " ".join(words.split())

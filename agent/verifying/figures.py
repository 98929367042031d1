"""The numbers, amounts, dates, times, codes and links in a text, and whether two of them say the same."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from decimal import Decimal

from agent.verifying.numerals import in_digits

_LINK = re.compile(
    r"(?<![a-z])(?:[a-z]+://|mailto:)[!#-;=?-~]+|(?<![\w.+-])(?:[\w.+-]+@)?(?:[\w-]+\.)+[a-z]{2,}\b(?:/[!#-;=?-~]*)?",
    re.I | re.A,
)
_LIST_MARK = re.compile(r"^\W?\(?\d{1,2}[.)、](?!\d)|\([一二三四五六七八九十]+\)", re.MULTILINE)
_CODE = re.compile(
    r"""(?<![A-Za-z])(?!(?i:usd|cad|eur|gbp|rmb|cny|mid|pre|post|fy)-?\d)(?!(?<=\d)T\d)
        (?:[A-Z]{1,8}[-_]?|[A-Za-z]{1,4}[-_](?=\d{3})|(?<!\d)[A-Za-z]{1,8})\d+(?:[-_/]?[A-Z]{0,4}\d+)*(?:-?[A-Z](?![A-Za-z]))?
      | (?<![\d.])(?!\d{4}[-/.]\d\d?[-/.]\d\d?(?!\d))(?:\d+(?:[./]\d+){2,}|\d{3,4}[-\ ]\d{3,4}[-\ ]\d{4})(?!\d)
      | \d{20,} | [零一二三四五六七八九十百千万]{40,}""",
    re.VERBOSE,
)
_MONTHS = "Jan(?:uary)? Feb(?:ruary)? Mar(?:ch)? Apr(?:il)? May June? July? Aug(?:ust)? Sep(?:t|tember)? Oct(?:ober)?"
_MONTH = rf"\b(?P<month>{'|'.join(_MONTHS.split())}|Nov(?:ember)?|Dec(?:ember)?)\b\.?"
_MONTH_STARTS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_DAY, _YEAR = r"(?<![\d$.])(?P<day>[0-3]?\d)(?:st|nd|rd|th)?\b", r"(?P<year>(?:19|20)\d\d)(?!\d)"
_DATES = (
    re.compile(r"(?P<year>\d{4})[-/.](?P<month>[01]?\d)[-/.](?P<day>[0-3]?\d)(?!\d)"),
    re.compile(r"(?P<year>\d{4})-(?P<month>0\d|1[0-2])(?![\d-])"),
    re.compile(r"(?:(?P<year>\d{4}) *年 *)?(?<![\d.])(?P<month>[01]?\d) *月(?: *(?P<day>[0-3]?\d) *[日号])?"),
    re.compile(rf"{_DAY} (?:of )?{_MONTH}(?:,? {_YEAR})?"),
    re.compile(rf"(?!May [A-Za-z]){_MONTH}(?: {_DAY})?(?:,? {_YEAR})?"),
)
_WEEKDAY = re.compile(
    r"\b(mon|tues|wednes|thurs|fri|satur|sun)days?\b|(?:(?<![\d一两])周|星期)([一二三四五六日天])(?![天次个小])",
    re.I | re.A,
)
_WEEKDAYS = ("mon 一", "tues 二", "wednes 三", "thurs 四", "fri 五", "satur 六", "sun 日 天")
_TIME = re.compile(
    r"""(?P<part>[上下中]午|早上|晚上?|凌晨)?\ *(?<![\d.])(?P<hour>[0-2]?\d)
        (?:(?::(?P<minute>[0-5]\d)(?::\d\d)?|\ ?点(?:\ ?(?P<past>[0-5]?\d)分?|(?P<half>半))?|(?=\ ?[ap]\.?m\b))(?!\d))
        (?:\ ?(?P<noon>[ap])\.?m\b)?""",
    re.IGNORECASE | re.VERBOSE,
)
_PART_OF_DAY = re.compile(r"(?<=\d) (?:o.clock )?(?:in the (?:morning|afternoon|evening)|at night)\b")
_UNITS = {
    "workday": r"(?:business|working|work) ?days?\b|工作日",
    "calendar day": r"calendar days?\b|自然日",
    "day": r"days?\b|[天日]",
    "age": r"years? old\b|周?岁",
    "week": r"weeks?\b|周(?!年)|星期",
    "month": r"months?\b|月",
    "year": r"years?\b|周?年",
    "hour": r"h(?:ou)?rs?\b|小时",
    "minute": r"min(?:ute)?s?\b|分钟",
    "night": r"nights?\b|晚",
    "percent": r"%|per ?cent\b",
    "dollar": r"\$|dollars?\b|usd|cad|美元|美金|加元",
    "cent": r"cents?\b|美分",
    "yuan": r"¥|yuan\b|rmb|cny|元|块",
    "euro": r"€|eur(?:os?)?|欧元",
    "pound": r"£|gbp|英镑",
    "clause": r"[条章款]",
    "mile": r"miles?\b|英里",
    "kilometre": r"km\b|kilomet(?:er|re)s?\b|公里",
}
_QUANTITY = re.compile(
    rf"""(?:(?P<before>[$¥€£]|usd|cad|rmb|cny|eur|gbp)\ ?)?(?P<value>\d+(?:\.\d+)?)(?:st|nd|rd|th)?
         (?:[-\ 个]*(?:(?:paid|unpaid|full|extra|more|consecutive|vacation|sick|personal|us|canadian)\ )?
            (?P<after>{"|".join(_UNITS.values()).replace(" ", "[ ]")})(?![\d.]*(?<=\$\d)))?""",
    re.IGNORECASE | re.VERBOSE,
)
_IN_SMALLER_UNITS = {"week": (7, "day"), "year": (12, "month"), "hour": (60, "minute"), "dollar": (100, "cent")}
_ALSO_MEANS = {"day": ("workday", "calendar day"), "calendar day": ("day",), "year": ("age",)}
BARE = "bare"  # the unit of a number that cannot vouch for an amount, such as the one in a heading


@dataclass(frozen=True)
class Figure:
    value: Decimal | str | tuple[int | None, ...]  # a date or a time is its parts, with None for what is not said
    unit: str = ""
    written: str = field(default="", compare=False)


# What a source says without a figure, and a claim may say with one.
_IMPLIED = (
    (r"\b(?:one|first|once|single)\b|[一首]", Figure(Decimal(1), BARE)),
    (r"\b(?:second|double|both)\b|[二双]", Figure(Decimal(2), BARE)),
    (r"\b(?:third|triple)\b|三", Figure(Decimal(3), BARE)),
    (r"\bhalf\b|半", Figure(Decimal(50), "percent")),
    (r"\bin full\b|\bfull(?:y| pay| salary)|全额", Figure(Decimal(100), "percent")),
    (r"\b(?:an?|per|each|every|first) day\b|\bdaily\b|[每一][天日]", Figure(Decimal(1), "day")),
    (r"\b(?:an?|per|each|every|first) week\b|\bweekly\b|[每一]周", Figure(Decimal(1), "week")),
    (r"\b(?:an?|per|each|every|first) month\b|\bmonthly\b|[每一]个?月", Figure(Decimal(1), "month")),
    (r"\b(?:an?|per|each|every|first) year\b|\byearly\b|\bannually\b|[每一]年", Figure(Decimal(1), "year")),
    (r"\b(?:an|per|each|every|first) hour\b|每小时", Figure(Decimal(1), "hour")),
    (r"\bnoon\b|中午", Figure((0, 0, 1), "time")),
    *((r"\bweekdays?\b|工作日", Figure((day,), "weekday")) for day in (0, 4)),
    *((r"\bweekends?\b|周末", Figure((day,), "weekday")) for day in (5, 6)),
)


def links(text: str) -> list[str]:
    return [_link(match).written for match in _LINK.finditer(unicodedata.normalize("NFKC", text))]


def stated(text: str) -> list[Figure]:
    found: list[Figure] = []

    def take(pattern: re.Pattern[str], read: Callable[[re.Match[str]], Figure], text: str) -> str:
        found.extend(map(read, pattern.finditer(text)))
        return pattern.sub(" ; ", text)

    text = re.sub("[‐‑‒–—−]", "-", re.sub(" +", " ", unicodedata.normalize("NFKC", text)))
    text = _LIST_MARK.sub(" ", take(_LINK, _link, text))
    text = in_digits(take(_WEEKDAY, _weekday, take(_CODE, _code, text)))
    text = _PART_OF_DAY.sub(lambda part: " am" if part[0].endswith("morning") else " pm", text)
    for pattern in _DATES:
        text = take(pattern, _date, text)
    take(_QUANTITY, _quantity, take(_TIME, _time, text))
    return found


def vouched_for(text: str) -> list[Figure]:
    """What a source states, and what follows from that without any judgement."""
    implied = (figure for pattern, figure in _IMPLIED if re.search(pattern, text, re.IGNORECASE))
    return [*(form for figure in stated(text) for form in _forms(figure)), *implied]


def agrees(claimed: Figure, known: Iterable[Figure]) -> bool:
    return any(_says_the_same(claimed, figure) for figure in known)


def _says_the_same(claimed: Figure, known: Figure) -> bool:
    ours, theirs = claimed.value, known.value
    if isinstance(ours, tuple) and isinstance(theirs, tuple):
        return claimed.unit == known.unit and all(a in (None, b) for a, b in zip(ours, theirs, strict=True))
    if not (claimed.unit and known.unit) or known.unit in (claimed.unit, *_ALSO_MEANS.get(claimed.unit, ())):
        return ours == theirs
    return _smallest(claimed) == _smallest(known)


def _smallest(figure: Figure) -> Figure:
    if figure.unit in _IN_SMALLER_UNITS and isinstance(figure.value, Decimal):
        factor, unit = _IN_SMALLER_UNITS[figure.unit]
        return Figure(figure.value * factor, unit)
    return figure


def _forms(figure: Figure) -> Iterator[Figure]:
    yield figure
    if isinstance(figure.value, tuple) and figure.unit == "date":
        yield from (Figure(Decimal(part), BARE) for part in figure.value[::2] if part)
    elif isinstance(figure.value, tuple) and figure.unit == "time":
        yield Figure(Decimal(figure.value[0] or 12), BARE)
        if figure.value[2] is None:
            yield from (Figure((*figure.value[:2], half), "time") for half in (0, 1))


def _link(match: re.Match[str]) -> Figure:
    link = match[0].rstrip(".,;:!?)]'")
    return Figure(link, "link", link)


def _code(match: re.Match[str]) -> Figure:
    return Figure(re.sub(r"(?<=[a-z])[-_]|(?<=\d{3})[- ]", "", match[0].casefold()), "code", match[0])


def _weekday(match: re.Match[str]) -> Figure:
    name = (match[1] or match[2]).lower()
    return Figure((next(day for day, names in enumerate(_WEEKDAYS) if name in names.split()),), "weekday", match[0])


def _date(match: re.Match[str]) -> Figure:
    year, month, day = (match.groupdict().get(part) or "" for part in ("year", "month", "day"))
    number = int(month) if month.isdigit() else _MONTH_STARTS.index(month[:3].lower()) + 1
    return Figure((int(year) if year else None, number, int(day) if day else None), "date", match[0].strip())


def _time(match: re.Match[str]) -> Figure:
    hour, minute = int(match["hour"]), 30 if match["half"] else int(match["minute"] or match["past"] or 0)
    said = (match["noon"] or match["part"] or "").lower()
    is_late = hour > 12 or said in ("p", "下午", "中午", "晚上", "晚")
    return Figure((hour % 12, minute, int(is_late) if said or is_late else None), "time", match[0].strip())


def _quantity(match: re.Match[str]) -> Figure:
    word, value = match["before"] or match["after"] or "", Decimal(match["value"])
    unit = next((unit for unit, words in _UNITS.items() if re.fullmatch(words, word, re.IGNORECASE)), "")
    is_calendar_year = unit == "year" and value > 1900
    return Figure(value, "" if is_calendar_year else unit, match[0].strip())

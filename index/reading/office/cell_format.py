"""A spreadsheet value as its number format displays it."""

import calendar
import re
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction

_TOKEN = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].|general|am/pm|y+|m+|d+|h+|s+|a{3,4}|[#0?][#0?,.]*|\.[#0?]+|.', re.I)
_SECTION_END = re.compile(r';(?=(?:[^"]*"[^"]*")*[^"]*$)')
_DIGITS = re.compile(r"\.?[#0?]")
_ROUNDING = Context(prec=400, rounding=ROUND_HALF_UP)


def displayed(value: object, number_format: str) -> str:
    if value is None or number_format == ";;;":
        return ""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        return _number(value, number_format)
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(value.total_seconds()), 60)
        return f"{minutes // 60}:{minutes % 60:02}" + (f":{seconds:02}" if "s" in number_format else "")
    if isinstance(value, time):
        value = datetime.combine(date(1900, 1, 1), value)
    if isinstance(value, datetime):
        return _moment(value, _SECTION_END.split(number_format)[0])
    return str(value)


def _literal(token: str) -> str:
    if token.startswith("[$"):  # a currency and a locale: [$€-407]
        return token[2:-1].partition("-")[0]
    if token[0] in "[*@":
        return ""
    return " " if token[0] == "_" else token[1:] if token[0] == "\\" else token.strip('"')


def _number(value: float, number_format: str) -> str:
    general = str(value) if isinstance(value, int) else f"{value:.15g}"
    if number_format in ("General", "@") or re.search(r"\[[<>=]|[0#]E[+-]", number_format, re.I):
        return general
    sections = _SECTION_END.split(number_format)
    section = 1 if value < 0 and len(sections) > 1 else 2 if value == 0 and len(sections) > 2 else 0
    sign = "-" if value < 0 and section == 0 else ""
    tokens: list[str] = _TOKEN.findall(sections[section])
    amount = abs(Decimal(general)) * 100 ** tokens.count("%")
    patterns = [token for token in tokens if _DIGITS.match(token)]
    if len(patterns) > 1 and "/" in tokens:
        whole, part = divmod(Fraction(amount).limit_denominator(99), 1)
        return sign + (f"{whole or ''} {part}".strip() if part else str(whole))
    pieces = _spread(_digits(amount, "".join(patterns)), patterns) if patterns else []
    text = ""
    for token in tokens:
        if _DIGITS.match(token):
            text += pieces.pop(0)
        else:
            text += general.lstrip("-") if token.lower() == "general" else _literal(token)
    return sign + text.strip()


def _digits(amount: Decimal, pattern: str) -> str:
    amount /= 1000 ** (len(pattern) - len(pattern.rstrip(",")))
    whole_pattern, _, decimals = pattern.rstrip(",").partition(".")
    rounded = amount.quantize(Decimal(1).scaleb(-len(decimals)), context=_ROUNDING)
    whole, _, fraction = format(rounded, ",f" if "," in whole_pattern else "f").partition(".")
    fraction = fraction.rstrip("0").ljust(decimals.count("0"), "0")
    return whole.lstrip("0").zfill(whole_pattern.count("0")) + (f".{fraction}" if fraction else "")


def _spread(digits: str, patterns: list[str]) -> list[str]:
    """Deals digits out from the right over the groups of a format such as 000-0000."""
    pieces: list[str] = []
    for pattern in reversed(patterns[1:]):
        pieces.insert(0, digits[-len(pattern) :])
        digits = digits[: -len(pattern)]
    return [digits, *pieces]


def _moment(value: datetime, number_format: str) -> str:
    tokens: list[str] = _TOKEN.findall(number_format)
    fields = [token.lower() for token in tokens if token[0].lower() in "ymdhs"]
    twelve_hours = "am/pm" in number_format.lower()
    text, position = "", 0
    for token in tokens:
        code = token.lower()
        if code == "am/pm":
            text += "AM" if value.hour < 12 else "PM"
        elif code in ("aaa", "aaaa"):
            text += ("星期" if code == "aaaa" else "") + "一二三四五六日"[value.weekday()]
        elif code in fields:
            before, after = "".join(fields[:position][-1:]), "".join(fields[position + 1 : position + 2])
            is_minute = code[0] == "m" and (before.startswith("h") or after.startswith("s"))
            text += f"{value.minute:0{len(code)}}" if is_minute else _field(value, code, twelve_hours)
            position += 1
        else:
            text += _literal(token)
    return text.strip()


def _field(value: datetime, code: str, twelve_hours: bool) -> str:
    if code[0] == "y":
        return str(value.year) if len(code) > 2 else f"{value.year % 100:02}"
    if code[0] in "md" and len(code) > 2:
        name = calendar.month_name[value.month] if code[0] == "m" else calendar.day_name[value.weekday()]
        return name if len(code) == 4 else name[:3]
    hour = (value.hour % 12 or 12) if twelve_hours else value.hour
    return f"{ {'m': value.month, 'd': value.day, 'h': hour, 's': value.second}[code[0]]:0{len(code)}}"

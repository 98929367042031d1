"""The countries that a text names, in English or Chinese."""

import re
from functools import cache

from babel import Locale

from agent.wording import Language

# What people write besides the names that Babel knows. Most adjectives (Indian, Australian) are name + n.
_ALSO = {
    "US": ("US", "USA", "U.S.", "American"),
    "GB": ("UK", "U.K.", "Britain", "British", "England"),
    "CA": ("Canadian",),
    "CN": ("PRC",),
    "HK": ("Hong Kong", "香港"),
    "MO": ("Macau", "澳门"),
    "MX": ("Mexican",),
    "BR": ("Brazilian",),
    "IE": ("Irish",),
    "CH": ("Swiss",),
    "AE": ("UAE",),
    "KR": ("Korea",),
}
_ALSO_OTHER_THINGS = frozenset({"GE", "JE", "JO", "TD", "RE", "GN", "EU", "EZ", "UN", "ZZ", "QO", "XA", "XB"})
_LOWER_CASE_US = re.compile(
    r"\b(?:the|vs\.?|in) us\b|^us\W*$|\bthe states\b|\bus(?=[ -](?:employee|staff|office|team|hire|based|vs))", re.I
)


def countries(text: str) -> list[str]:
    """Their codes, in the order named."""
    pattern, codes = _names()
    text = _LOWER_CASE_US.sub(" US ", text)
    return list(dict.fromkeys(codes[match[1].casefold()] for match in pattern.finditer(text) if match[1] != "us"))


def with_one_country(text: str, code: str) -> str:
    """A question about several countries, as a question about this one."""
    pattern, codes = _names()
    text = _LOWER_CASE_US.sub(" US ", text)
    return " ".join(pattern.sub(lambda match: match[0] if codes[match[1].casefold()] == code else "", text).split())


def without_countries(text: str) -> str:
    return _names()[0].sub(" ", _LOWER_CASE_US.sub(" ", text))


def country_name(code: str, language: Language) -> str:
    return str(Locale(language).territories[code])


@cache
def _names() -> tuple[re.Pattern[str], dict[str, str]]:
    codes = {
        name.casefold(): code
        for language in ("en", "zh")
        for code, name in Locale(language).territories.items()
        if code.isalpha() and code not in _ALSO_OTHER_THINGS
    }
    codes |= {name.casefold(): code for code, names in _ALSO.items() for name in names}
    names = "|".join(map(re.escape, sorted(codes, key=len, reverse=True)))
    return re.compile(rf"(?<![a-z])({names})(?:(?<=a)n)?s?(?![a-z])", re.IGNORECASE), codes

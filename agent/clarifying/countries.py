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


def countries(text: str) -> list[str]:
    """Their codes, in the order named. "US" counts in capitals, or after "the"."""
    pattern, codes = _names()
    text = re.sub(r"\b(the) us\b|^us\W*$", r"\1 US", text, flags=re.IGNORECASE)
    return list(dict.fromkeys(codes[match[1].casefold()] for match in pattern.finditer(text) if match[1] != "us"))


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

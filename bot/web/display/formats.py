"""Times and figures as people read them."""

from dataclasses import dataclass
from datetime import date, datetime
from zoneinfo import ZoneInfo

from babel.dates import format_date, format_timedelta
from babel.numbers import format_compact_decimal

from agent.wording import Language, say

NOTHING = "–"


@dataclass(frozen=True)
class Clock:
    language: Language
    zone: ZoneInfo

    def day(self, when: date | float | None) -> str:
        if when is None:
            return NOTHING
        day = when if isinstance(when, date) else datetime.fromtimestamp(when, self.zone)
        return format_date(day, locale=self.language)

    def moment(self, when: float | None) -> str:
        return NOTHING if when is None else f"{self.day(when)} {datetime.fromtimestamp(when, self.zone):%H:%M}"

    def duration(self, seconds: float) -> str:
        return format_timedelta(round(seconds), threshold=2, format="short", locale=self.language)

    def seconds(self, milliseconds: float | None) -> str:
        return NOTHING if milliseconds is None else say("web_seconds", self.language, count=milliseconds / 1000)


def figure(number: float | None, decimals: int = 0) -> str:
    return NOTHING if number is None else f"{number:,.{decimals}f}"


def short(number: float) -> str:
    """For an axis: "20K"."""
    return format_compact_decimal(number, fraction_digits=3, locale="en")


def percent(share: float | None, decimals: int = 0) -> str:
    return NOTHING if share is None else f"{share:.{decimals}%}"

"""Fills the templates. Every value is escaped, and none is ever marked as safe."""

import hashlib
import re
from collections.abc import Mapping
from datetime import date
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo

from jinja2 import Environment, PackageLoader, StrictUndefined, pass_context
from jinja2.runtime import Context

from bot.monitoring.traces import HIDDEN
from bot.web.display import formats
from bot.web.editing import uploaded
from bot.web.roles import Role

if TYPE_CHECKING:
    from bot.web.visit import Visit

STATIC_TYPES = {"style.css": "text/css", "forms.js": "text/javascript", "icon.svg": "image/svg+xml"}


def render(template: str, visit: "Visit", values: Mapping[str, object]) -> str:
    """Blocks."""
    clock = formats.Clock(visit.language, ZoneInfo(visit.settings.time_zone))
    times = {"day": clock.day, "moment": clock.moment, "duration": clock.duration, "seconds": clock.seconds}
    return _environment().get_template(template).render(visit=visit, t=visit.say, today=date.today(), **times, **values)


@cache
def static_file(name: str) -> bytes:
    return (files("bot.web") / "static" / name).read_bytes()


def web_address(url: str | None) -> str | None:
    """Only these may become links."""
    return url if url and re.match("https?://", url, re.IGNORECASE) else None


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("bot.web"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.globals |= {"static": _static_path, "Role": Role}
    environment.filters |= {"figure": formats.figure, "percent": formats.percent, "short": formats.short}
    environment.filters |= {"web_address": web_address, "place": uploaded.without_folder, "shown": _shown}
    return environment


@cache
def _static_path(name: str) -> str:
    return f"/static/{name}?{hashlib.sha256(static_file(name)).hexdigest()[:8]}"


@pass_context
def _shown(context: Context, text: str) -> str:
    """A trace's text, or the reader's word for what is withheld."""
    return str(context["t"]("hidden")) if text == HIDDEN else text

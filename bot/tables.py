"""Importing this puts every table of the deployment into `metadata`."""

import bot.coordination.schedule
import bot.hr.tables
import bot.monitoring.tables
import bot.people.audit
import bot.turns.tables
import bot.web.tables  # noqa: F401
import index.catalog.tables  # noqa: F401
from index.catalog.database import metadata

__all__ = ["metadata"]

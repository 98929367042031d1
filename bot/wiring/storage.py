"""The database and the sources. Commands that need nothing else import only this."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import URL, Engine
from sqlalchemy.exc import ArgumentError, DBAPIError, OperationalError

from bot.data_folder import DataFolder
from bot.settings.fields import Settings, reveal, wrong
from bot.setup_error import DatabaseDownError, SetupError
from index.breaker import cause_of
from index.catalog.database import open_database
from index.sources.config import SourceConfig, load_sources

_START_IT = "Start it, or correct FOOTNOTE_DATABASE_URL."
# libpq gives a failed connection no error code. With these words, waiting would not help.
_REFUSALS = re.compile(
    r"authentication|no password supplied|does not exist|pg_hba|permission denied|not permitted to log in"
    r"|invalid .*(option|value|port|response)|does not support SSL|certificate"
)


@contextmanager
def naming(field: str) -> Iterator[None]:
    """Makes a ValueError the fault of this setting."""
    try:
        yield
    except ValueError as error:
        raise SetupError(wrong(field, str(error))) from None


def open_engine(settings: Settings) -> Engine:
    try:
        return open_url(database_url(settings))
    except ConnectionError as error:
        raise DatabaseDownError(f"The database cannot be reached ({error}). {_START_IT}") from None
    except ValueError as error:
        if settings.database_url:
            raise SetupError(wrong("database_url", str(error))) from None
        remedy = "Check its permissions and the disk's free space; if it is damaged, restore a backup"
        raise SetupError(f"{DataFolder(settings.data_dir).database}: {error}. {remedy}.") from None


def database_url(settings: Settings) -> str:
    return reveal(settings.database_url) or sqlite_url(DataFolder(settings.data_dir).database)


def sqlite_url(file: Path) -> str:
    return URL.create("sqlite", database=str(file)).render_as_string()


def open_url(url: str) -> Engine:
    """Raises ConnectionError if no server answers, or else ValueError. Both have the cause, without the password."""
    try:
        return open_database(url)
    except (ArgumentError, ValueError):
        cause = "it is not a URL that SQLAlchemy knows"
    except ImportError as error:
        cause = f"its driver, {error.name}, is not installed"
    except LookupError as error:
        raise SetupError(f"The database cannot be used: {error}. Upgrade again, or restore an older backup.") from None
    except (DBAPIError, OSError) as error:
        if isinstance(error, OperationalError) and not url.startswith("sqlite") and not _REFUSALS.search(str(error)):
            raise ConnectionError(database_cause(error)) from None
        cause = f"the database cannot be opened ({database_cause(error)})"
    raise ValueError(cause)


def database_cause(error: Exception) -> str:
    """In the driver's words, without the statement."""
    return " ".join(cause_of(getattr(error, "orig", None) or error).removeprefix("connection failed: ").split())


def sources_of(settings: Settings) -> list[SourceConfig]:
    with naming("sources"):
        sources = load_sources(settings.sources) if settings.sources else []
    if settings.docs is None:
        return sources
    if any(source.id == "docs" for source in sources):
        raise SetupError('FOOTNOTE_SOURCES has a source with the id "docs", which FOOTNOTE_DOCS takes. Rename it.')
    return [SourceConfig.model_validate({"id": "docs", "url": str(settings.docs)}), *sources]

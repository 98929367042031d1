"""The database and the sources. Commands that need nothing else import only this."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import URL, Engine
from sqlalchemy.exc import ArgumentError, DBAPIError

from bot.data_folder import DataFolder
from bot.settings.fields import Settings, reveal, wrong
from bot.setup_error import SetupError
from index.catalog.database import open_database
from index.sources.config import SourceConfig, load_sources


@contextmanager
def naming(field: str) -> Iterator[None]:
    """Makes a ValueError the fault of this setting."""
    try:
        yield
    except ValueError as error:
        raise SetupError(wrong(field, str(error))) from None


def open_engine(settings: Settings) -> Engine:
    own = URL.create("sqlite", database=str(DataFolder(settings.data_dir).database))
    url = reveal(settings.database_url)
    with naming("database_url" if url else "data_dir"):
        return open_url(url or own.render_as_string())


def open_url(url: str) -> Engine:
    """Raises ValueError with the cause, and without the password."""
    try:
        return open_database(url)
    except (ArgumentError, ValueError):
        cause = "it is not a URL that SQLAlchemy knows"
    except ImportError as error:
        cause = f"its driver, {error.name}, is not installed"
    except (DBAPIError, OSError) as error:
        cause = f"the database cannot be opened ({str(getattr(error, 'orig', error)).splitlines()[0]})"
    raise ValueError(cause)


def sources_of(settings: Settings) -> list[SourceConfig]:
    with naming("sources"):
        sources = load_sources(settings.sources) if settings.sources else []
    if settings.docs is None:
        return sources
    if any(source.id == "docs" for source in sources):
        raise SetupError('FOOTNOTE_SOURCES has a source with the id "docs", which FOOTNOTE_DOCS takes. Rename it.')
    return [SourceConfig.model_validate({"id": "docs", "url": str(settings.docs)}), *sources]

"""Business data: an administrator's SQL, with values from the model and `:asker` from code."""

import asyncio
import re
import time
from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, create_model
from sqlalchemy import Engine, create_engine, make_url, text
from sqlalchemy.exc import ArgumentError

from agent.question import Question
from agent.tools.config import BusinessQuery, is_among
from agent.tools.tool import Arguments, Tool, ToolError, Turn

MOST_ROWS = 30
_SECONDS = 5
_TYPES = {"string": str, "integer": int, "number": float, "date": date}
_ONE_QUERY = re.compile(r"\s*(?:select|with)\b[^;]*;?\s*", re.IGNORECASE)


def open_database(url: str, folder: Path) -> Engine:
    """Connects only when first used. A relative SQLite path is taken from the folder."""
    try:
        address = make_url(re.sub(r"^postgres(?:ql)?://", "postgresql+psycopg://", url))
    except (ArgumentError, ValueError):
        raise ValueError("database is not a URL") from None
    if address.drivername == "postgresql+psycopg":
        return create_engine(
            address, pool_pre_ping=True, hide_parameters=True, connect_args={"connect_timeout": _SECONDS}
        )
    if address.drivername != "sqlite":
        raise ValueError("database must be a postgresql:// or sqlite:/// URL")
    if not (file := folder / (address.database or "")).is_file():
        raise ValueError(f"there is no database at {file}")
    return create_engine(address.set(database=str(file)), hide_parameters=True)


def query_tool(query: BusinessQuery, engine: Engine) -> Tool[Any]:
    if not _ONE_QUERY.fullmatch(query.sql):
        raise ValueError("sql must be one SELECT")
    bound = set(text(query.sql).compile().params)
    if "asker" in query.parameters:
        raise ValueError("asker is filled in by Footnote, and cannot be a parameter")
    if differing := (bound - {"asker"}) ^ query.parameters.keys():
        raise ValueError(f"sql and parameters disagree on {', '.join(sorted(differing))}")
    fields: dict[str, Any] = {
        name: (Literal[each.choices] if each.choices else _TYPES[each.type], Field(description=each.description))
        for name, each in query.parameters.items()
    }

    async def run(arguments: Arguments, turn: Turn) -> object:
        values = arguments.model_dump() | ({"asker": turn.question.user} if "asker" in bound else {})
        return await asyncio.to_thread(_rows, engine, query.sql, values)

    def is_offered(question: Question) -> bool:
        is_known = question.user is not None or "asker" not in bound
        return is_known and (query.readers is None or is_among(query.readers, question))

    return Tool(
        name=query.name,
        title=query.title,
        description=f"{query.description} Returns a list of rows; an empty list means that there are none.",
        arguments=create_model(query.name, __base__=Arguments, **fields),
        result=list[dict[str, str | int | float | bool | date | None]],
        run=run,
        effect="reads",
        personal="asker" in bound or query.readers is not None,
        is_offered=is_offered,
    )


def _rows(engine: Engine, sql: str, values: dict[str, Any]) -> list[dict[str, Any]]:
    with engine.connect() as connection:  # never committed
        if engine.dialect.name == "sqlite":
            deadline = time.monotonic() + _SECONDS
            driver: Any = connection.connection.driver_connection
            driver.set_progress_handler(lambda: time.monotonic() > deadline, 10_000)
            connection.exec_driver_sql("PRAGMA query_only = ON")
            values = {name: str(value) if isinstance(value, date) else value for name, value in values.items()}
        else:
            connection.exec_driver_sql("SET TRANSACTION READ ONLY")
            connection.exec_driver_sql(f"SET LOCAL statement_timeout = '{_SECONDS}s'")
        with connection.execute(text(sql), values, execution_options={"stream_results": True}) as result:
            rows = result.mappings().fetchmany(MOST_ROWS + 1)
    if len(rows) > MOST_ROWS:  # part of them would pass for all
        raise ToolError(f"there are more than {MOST_ROWS} rows; ask for fewer")
    return [{column: _plain(value) for column, value in row.items()} for row in rows]


def _plain(value: object) -> object:
    if isinstance(value, Decimal):
        return f"{value:f}"
    return value if value is None or isinstance(value, str | int | float) else str(value)

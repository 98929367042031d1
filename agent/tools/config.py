"""The file in which an administrator sets up business queries, ticket status and pages."""

import os
import re
from pathlib import Path
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints, ValidationError, model_validator

from agent.question import Question
from index.sources.config import Texts, explain
from index.sources.toml_files import read_toml


def _from_environment(text: str) -> str:
    def value(variable: re.Match[str]) -> str:
        if variable[1] not in os.environ:
            raise ValueError(f"{variable[1]} is not set in the environment")
        return os.environ[variable[1]]

    return re.sub(r"\$\{(\w+)\}", value, text)


def _web_address(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname or "{" in parts.netloc:
        raise ValueError("must start with http:// or https:// and a fixed host")
    return url


Name = Annotated[str, StringConstraints(pattern=r"^[a-z][a-z\d_]{0,39}$")]
Secret = Annotated[str, AfterValidator(_from_environment)]
WebAddress = Annotated[str, AfterValidator(_web_address)]


class _Table(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True)


class Parameter(_Table):
    type: Literal["string", "integer", "number", "date"] = "string"
    description: str = ""
    choices: tuple[str | int, ...] = ()


class BusinessQuery(_Table):
    name: Name
    title: str
    description: str
    database: Secret = Field(repr=False)
    sql: str
    parameters: dict[Name, Parameter] = {}
    readers: Texts | None = None  # None is everyone, an empty list nobody


class Tickets(_Table):
    url: WebAddress
    title: str = "Ticket"
    headers: dict[str, Secret] = Field({}, repr=False)
    fields: Texts = Field(min_length=1)  # dotted paths into the JSON; nothing else is passed on
    requester: str | None = None  # the path of the field that names who may see it
    requester_prefix: str = ""
    readers: Texts = ()  # who may see every ticket

    @model_validator(mode="after")
    def _check(self) -> Self:
        if "{id}" not in self.url:
            raise ValueError("url must hold {id}")
        if not (self.requester or self.readers):
            raise ValueError("requester or readers must say who may see a ticket")
        return self


class Pages(_Table):
    allow: tuple[WebAddress, ...] = Field(min_length=1)
    description: str = ""  # what can be found there


class ToolsConfig(_Table):
    query: tuple[BusinessQuery, ...] = ()
    tickets: Tickets | None = None
    pages: Pages | None = None


def read_config(path: Path) -> ToolsConfig:
    try:
        return ToolsConfig.model_validate(read_toml(path))
    except ValidationError as error:
        raise ValueError(f"{path}: {explain(error)}") from None


def is_among(readers: tuple[str, ...], question: Question) -> bool:
    """The asker's own name counts even where others listen, as such a reply goes to the asker alone."""
    return question.user in readers or not question.audience.isdisjoint(readers)

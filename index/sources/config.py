"""The configured sources of documents."""

import os
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    SecretStr,
    StringConstraints,
    ValidationError,
    model_validator,
)

from index.sources.toml_files import read_toml

CONSOLE = "console"  # uploads, saved pages and approved answers
CHECKS = "checks"  # the health checks' canaries

_Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Texts = Annotated[tuple[_Text, ...], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]


def _folder(url: str) -> Path:
    return Path(url.removeprefix("file://")).expanduser()


def _is_web(url: str) -> bool:
    return url.lower().startswith(("http://", "https://"))


class SourceConfig(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True)

    id: Annotated[str, StringConstraints(pattern=r"^[\w.-]+$")]
    url: _Text  # a folder, an fsspec URL, or the page at which a web source starts
    include: Texts = ()  # gitignore patterns; everything if there are none
    exclude: Texts = ()
    readers: Texts | None = None  # None is everyone, an empty list nobody
    poll_seconds: float | None = Field(None, gt=0)

    options: dict[str, Any] = Field({}, repr=False)  # for the fsspec file system

    allow: Texts = ()  # URLs under which pages may be fetched; by default the start page's folder
    token: SecretStr | None = None
    token_env: str | None = None
    token_scheme: Literal["Bearer", "Basic", "Token"] = "Bearer"
    max_depth: int = Field(3, ge=0)
    max_pages: int = Field(500, ge=1)

    @property
    def kind(self) -> Literal["folder", "fsspec", "web", "stored"]:
        if self.url == f"stored://{self.id}":
            return "stored"
        if _is_web(self.url):
            return "web"
        return "fsspec" if "://" in self.url.removeprefix("file://") else "folder"

    @property
    def location(self) -> str:
        """The same for all ways of writing one folder's path."""
        return str(_folder(self.url).absolute()) if self.kind == "folder" else self.url

    @property
    def secret(self) -> str | None:
        if self.token_env:
            return os.environ.get(self.token_env)
        return self.token.get_secret_value() if self.token else None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.token_env and not self.secret:
            raise ValueError(f"token_env names {self.token_env}, which is not set in the environment")
        if self.kind != "web" and (self.allow or self.secret):
            raise ValueError("allow and token are for http(s) sources only")
        if self.kind != "folder" and urlsplit(self.url).password:
            raise ValueError("url holds a password, which would be shown in reports; use token_env or options")
        for address in (self.url, *self.allow) if self.kind == "web" else ():
            if not (_is_web(address) and urlsplit(address).hostname and urlsplit(address).port != 0):
                raise ValueError(f"{address} must start with http:// or https:// and a host")
        return self


# Every deployment has these. Their files are kept in the database.
STORED_SOURCES = {id_: SourceConfig.model_validate({"id": id_, "url": f"stored://{id_}"}) for id_ in (CONSOLE, CHECKS)}


def load_sources(path: Path) -> list[SourceConfig]:
    """Reads a TOML file of [[source]] tables. A relative folder is taken from the file's own folder."""
    content = read_toml(path)
    tables = content.pop("source", None)
    if content or not isinstance(tables, list):
        raise ValueError(f"{path} must hold [[source]] tables and nothing else")
    sources: dict[str, SourceConfig] = {}
    for number, table in enumerate(tables, 1):
        try:
            source = SourceConfig.model_validate(table)
        except ValidationError as error:
            raise ValueError(f"{path}, source {number}: {explain(error)}") from None
        if source.id in STORED_SOURCES:
            raise ValueError(f"{path}: the id {source.id!r} is taken by Footnote itself; choose another")
        if source.id in sources:
            raise ValueError(f"{path}: two sources have the id {source.id!r}")
        if source.kind == "folder":
            source = source.model_copy(update={"url": str(path.parent / _folder(source.url))})
        sources[source.id] = source
    return list(sources.values())


def explain(error: ValidationError) -> str:
    """Each wrong key with its fault, on one line."""
    faults = []
    for fault in error.errors():
        message = "unknown key" if fault["type"] == "extra_forbidden" else fault["msg"].removeprefix("Value error, ")
        faults.append(": ".join([*(key for key in fault["loc"] if isinstance(key, str)), message]))
    return "; ".join(faults)

"""Settings, from the environment or from .env in the current folder. docs/settings.md describes each."""

import hashlib
import io
import os
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Self

from dotenv.parser import parse_stream
from pydantic import AfterValidator, Field, HttpUrl, SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from bot.setup_error import SetupError
from index.models.choice import DEFAULT_EMBEDDER, DEFAULT_RERANKER, ModelChoice

PREFIX = "FOOTNOTE_"
NO_DOCUMENTS = "Which documents? Pass --docs FOLDER, or set FOOTNOTE_DOCS. To try a sample, run `footnote demo`."


def _folder(path: Path) -> Path:
    if not (folder := path.expanduser().resolve()).is_dir():
        raise ValueError(f"{folder} is not a folder")
    return folder


def _long_enough(token: SecretStr) -> SecretStr:
    if len(token.get_secret_value()) < 16:
        raise ValueError("it is short enough to guess")
    return token


Folder = Annotated[Path, AfterValidator(_folder)]
Location = Annotated[Path, AfterValidator(lambda path: path.expanduser().resolve())]
Token = Annotated[SecretStr, AfterValidator(_long_enough)]


def _setting(default: object, wanted: str, **rules: Any) -> Any:
    """`wanted` completes the remedy, "Set it to …"."""
    return Field(default, description=wanted, **rules)


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix=PREFIX, env_ignore_empty=True, frozen=True)

    docs: Folder | None = _setting(None, "the folder that holds the documents")
    sources: Location | None = _setting(None, "a TOML file of [[source]] tables")
    data_dir: Location = _setting(".footnote", "a folder that Footnote may write to")
    database_url: SecretStr | None = _setting(None, "a SQLAlchemy URL, such as postgresql+psycopg://user@host/footnote")
    milvus_uri: SecretStr | None = _setting(None, "a Milvus server's address, such as http://milvus:19530")

    host: str = _setting("127.0.0.1", "an address of this machine, or 0.0.0.0 for all of them")
    port: int = _setting(3000, "a free port from 1 to 65535", ge=1, le=65535, alias="PORT")
    api_token: Token | None = _setting(None, "16 or more random characters, such as `openssl rand -hex 24` prints")
    user_turns_per_minute: int = _setting(10, "a whole number above 0", gt=0)
    health_interval_seconds: float = _setting(300, "a number of seconds from 0.1 to 86400", ge=0.1, le=86400)

    slack_bot_token: SecretStr | None = _setting(
        None, "the Bot User OAuth Token (xoxb-…) on the Slack app's Install App page", alias="SLACK_BOT_TOKEN"
    )
    slack_app_token: SecretStr | None = _setting(
        None, "an App-Level Token (xapp-…) with connections:write, from Basic Information", alias="SLACK_APP_TOKEN"
    )
    slack_signing_secret: SecretStr | None = _setting(
        None, "the Signing Secret on the Slack app's Basic Information page", alias="SLACK_SIGNING_SECRET"
    )
    slack_api_url: HttpUrl = _setting("https://slack.com/api/", "a URL such as https://slack.com/api/")

    embedder: str = _setting(DEFAULT_EMBEDDER, "a model's Hugging Face name or folder")
    reranker: str = _setting(DEFAULT_RERANKER, "a model's Hugging Face name or folder")
    embedder_url: HttpUrl | None = _setting(None, "the base of an OpenAI-compatible API, such as http://models:8080/v1")
    reranker_url: HttpUrl | None = _setting(None, "the address of a rerank API, such as http://models:8081/rerank")
    model_api_key: SecretStr | None = _setting(None, "the key that the model servers expect")
    query_prompt: str | None = _setting(None, "the text that the embedder expects before a question")
    passage_prompt: str | None = _setting(None, "the text that the embedder expects before a passage")

    @property
    def models(self) -> ModelChoice:
        return ModelChoice(
            embedder=self.embedder,
            reranker=self.reranker,
            embedder_url=str(self.embedder_url) if self.embedder_url else None,
            reranker_url=str(self.reranker_url) if self.reranker_url else None,
            api_key=reveal(self.model_api_key),
            query_prompt=self.query_prompt,
            passage_prompt=self.passage_prompt,
        )

    def for_folder(self, docs: Path) -> Self:
        """The same models on another folder, with a cache of its own and none of the deployment's data."""
        docs = docs.resolve()
        caches = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "footnote")
        cache = caches / f"{docs.name[:40]}-{hashlib.sha256(bytes(docs)).hexdigest()[:12]}"
        apart = {"docs": docs, "sources": None, "data_dir": cache, "database_url": None, "milvus_uri": None}
        return self.model_copy(update=apart)


def load_settings() -> Settings:
    _load_env_file(Path(".env"))
    known = [variable(field) for field in Settings.model_fields]
    faults = [
        _unknown(name, known) for name in map(str.upper, os.environ) if name.startswith(PREFIX) and name not in known
    ]
    try:
        settings = Settings()
    except ValidationError as error:
        faults += (wrong(str(fault["loc"][0]).lower(), fault["msg"]) for fault in error.errors())
    if faults:
        raise SetupError("\n".join(faults))
    return settings


def variable(field: str) -> str:
    return Settings.model_fields[field].alias or PREFIX + field.upper()


def wrong(field: str, cause: str) -> str:
    cause = cause.removeprefix("Value error, ").replace("Input should", "it should").rstrip(".")
    return f"{variable(field)}: {cause}. Set it to {Settings.model_fields[field].description}."


def reveal(secret: SecretStr | None) -> str | None:
    return secret.get_secret_value().strip() if secret else None


def _unknown(name: str, known: list[str]) -> str:
    by_stem = {setting.removeprefix(PREFIX): setting for setting in known}
    close = get_close_matches(name.removeprefix(PREFIX), by_stem, n=1, cutoff=0.7)
    remedy = f"Did you mean {by_stem[close[0]]}?" if close else "Remove it; docs/settings.md lists the settings."
    return f"{name} is not a setting. {remedy}"


def _load_env_file(path: Path) -> None:
    """Into the environment, where libraries look for HTTPS_PROXY, SSL_CERT_FILE and HF_ENDPOINT."""
    if not path.is_file():
        return
    try:
        text = path.read_text("utf-8-sig")
    except (OSError, UnicodeError) as error:
        raise SetupError(f"{path.resolve()} cannot be read ({type(error).__name__}). Save it as UTF-8.") from None
    values = {}
    for line in parse_stream(io.StringIO(text)):
        if line.error or (line.key and line.value is None):
            skipped = len(line.original.string) - len(line.original.string.lstrip("\n"))
            raise SetupError(f"{path.resolve()}, line {line.original.line + skipped}: write it as NAME=value.")
        if line.key and line.value:
            values[line.key] = line.value
    os.environ.update({name: value for name, value in values.items() if name not in os.environ})

"""Every setting. docs/settings.md is made from these by `make docs`."""

import hashlib
import os
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, HttpUrl, SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict

from bot.settings.kinds import ChatName, ChatNames, Key, Location, Prices, SecretUrl, TimeZone, Token
from index.models.choice import DEFAULT_EMBEDDER, DEFAULT_RERANKER, ModelChoice

PREFIX = "FOOTNOTE_"
_CHAT = "a channel or a person, such as slack:C0123 or feishu:oc_0123"


def _setting(default: object, wanted: str, effect: str = "", **rules: Any) -> Any:
    """`wanted` completes the remedy, "Set it to …". `effect` is for the manual."""
    return Field(default, description=wanted, title=effect, **rules)


class _Group(BaseSettings):
    model_config = SettingsConfigDict(env_prefix=PREFIX, env_ignore_empty=True, frozen=True)


class Documents(_Group):
    """Documents and access"""

    docs: Location | None = _setting(None, "the folder that holds the documents", "`--docs` overrides it")
    sources: Location | None = _setting(None, "a TOML file of [[source]] tables")
    groups: Location | None = _setting(None, 'a TOML file of lines such as managers = ["slack:U123"]')
    allowed_outsiders: ChatNames = _setting(
        (), "guests and channels, such as slack:U0123,slack:C0456", "These are answered although not employees' own"
    )


class Storage(_Group):
    """Storage"""

    data_dir: Location = _setting(
        ".footnote", "a folder that Footnote may write to", "It holds the indexes, and by default the database"
    )
    database_url: SecretStr | None = _setting(
        None, "a URL such as postgresql://user:password@host/footnote", "Without it, SQLite"
    )
    redis_url: SecretStr | None = _setting(None, "a URL such as redis://redis:6379", "For several replicas")
    milvus_uri: SecretStr | None = _setting(
        None, "a Milvus server's address, such as http://milvus:19530", "Without it, Milvus Lite"
    )
    retention_days: int = _setting(90, "a number of days from 1", "Stored conversations expire after it", ge=1)


class Service(_Group):
    """Service"""

    host: str = _setting("127.0.0.1", "an address of this machine, or 0.0.0.0 for all of them")
    port: int = _setting(3000, "a free port from 1 to 65535", ge=1, le=65535, alias="PORT")
    public_url: HttpUrl | None = _setting(
        None, "the address at which people's browsers reach the service", "Citations then link to the source view"
    )
    api_token: Token | None = _setting(
        None, "16 or more random characters, such as `openssl rand -hex 24` prints", "Turns on `POST /api/ask`"
    )
    user_turns_per_minute: int = _setting(10, "a whole number above 0", "The questions that one user may send", gt=0)


class Chat(_Group):
    """Slack and Feishu"""

    slack_bot_token: Key | None = _setting(
        None,
        "the Bot User OAuth Token (xoxb-…) on the Slack app's Install App page",
        "Needs one of the next two",
        alias="SLACK_BOT_TOKEN",
    )
    slack_app_token: Key | None = _setting(
        None,
        "an App-Level Token (xapp-…) with connections:write, from Basic Information",
        "Turns on Socket Mode",
        alias="SLACK_APP_TOKEN",
    )
    slack_signing_secret: Key | None = _setting(
        None,
        "the Signing Secret on the Slack app's Basic Information page",
        "Turns on `POST /slack/events`",
        alias="SLACK_SIGNING_SECRET",
    )
    slack_api_url: HttpUrl = _setting("https://slack.com/api/", "the base of Slack's API", "GovSlack has another")
    feishu_app_id: str | None = _setting(None, "the App ID (cli_…) on the Feishu app's Credentials page")
    feishu_app_secret: Key | None = _setting(None, "the App Secret on the Feishu app's Credentials page")
    feishu_api_url: HttpUrl = _setting(
        "https://open.feishu.cn", "Feishu's host, or https://open.larksuite.com for Lark"
    )


class SearchModels(_Group):
    """Search models"""

    embedder: str = _setting(DEFAULT_EMBEDDER, "a model's Hugging Face name or folder", "With a URL, the server's name")
    reranker: str = _setting(DEFAULT_RERANKER, "a model's Hugging Face name or folder", "With a URL, the server's name")
    embedder_url: HttpUrl | None = _setting(None, "the base of an OpenAI-compatible API, such as http://models:8080/v1")
    reranker_url: HttpUrl | None = _setting(None, "the address of a rerank API, such as http://models:8081/rerank")
    model_api_key: SecretStr | None = _setting(None, "the key that those two servers expect")
    query_prompt: str | None = _setting(
        None, "the text that the embedder expects before a question", 'Quote a trailing space: `"query: "`'
    )
    passage_prompt: str | None = _setting(None, "the text that the embedder expects before a passage")


class LanguageModel(_Group):
    """Language model"""

    llm_model: str | None = _setting(None, "the model's name on its server", "No text goes to one until this is set")
    llm_url: str | None = _setting(
        None, "the base of an OpenAI-compatible API, ending in /v1", "Without it, OpenAI", alias="OPENAI_BASE_URL"
    )
    llm_key: SecretStr | None = _setting(None, "the key that this server expects", alias="OPENAI_API_KEY")
    llm_context_tokens: int = _setting(8192, "the size of the model's window, 4096 or more", ge=4096)
    llm_calls_per_minute: int = _setting(300, "a whole number above 0", "Past it, all replicas answer by quoting", gt=0)
    llm_prices: Prices | None = _setting(
        None, "the price of a million input tokens and of a million output tokens, such as 0.15,0.60", "For the costs"
    )
    tools: Location | None = _setting(None, "a TOML file of tools")
    skill: Location | None = _setting(None, "a file that replaces the knowledge_query skill")


class Hr(_Group):
    """HR"""

    hr_channel: ChatName | None = _setting(None, _CHAT, "It gets the digest, and whatever has no owner")
    confidential_contact: ChatName | None = _setting(None, _CHAT, "Sensitive questions are handed over only there")
    help_channels: ChatNames = _setting(
        (), "channels, such as slack:C0123,slack:C0456", "There it answers without a mention, when it is sure"
    )
    time_zone: TimeZone = _setting("UTC", "a name such as Asia/Shanghai", "Reminders and the digest follow it")
    language: Literal["en", "zh"] = _setting("en", "en or zh", "For channels, and for people who have not written yet")
    notice_delay_seconds: float = _setting(
        3600, "a number of seconds", "How long an edit must rest before people are told of it", ge=0, le=10**7
    )


class Monitoring(_Group):
    """Health checks and alerts"""

    health_interval_seconds: float = _setting(
        300, "a number of seconds from 0.1 to 86400", "The time between health checks", ge=0.1, le=86400
    )
    checks: Location | None = _setting(None, "a questions.jsonl of your own questions to check")
    check_channel: ChatName | None = _setting(None, _CHAT, "Each check tries a real post there")
    alert_channel: ChatName | None = _setting(None, _CHAT, "Alerts go there")
    alert_webhook_url: SecretUrl | None = _setting(None, "an address that takes JSON with a `text` field")
    pagerduty_routing_key: Key | None = _setting(None, "the key of an Events API v2 integration")
    pagerduty_url: HttpUrl = _setting(
        "https://events.pagerduty.com/v2/enqueue", "the address of PagerDuty's Events API"
    )
    alertmanager_url: SecretUrl | None = _setting(None, "Alertmanager's address, such as http://alertmanager:9093")
    heartbeat_url: SecretUrl | None = _setting(None, "an outside monitor's address", "It is called after each check")


GROUPS = (Documents, Storage, Service, Chat, SearchModels, LanguageModel, Hr, Monitoring)


class Settings(Documents, Storage, Service, Chat, SearchModels, LanguageModel, Hr, Monitoring):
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

    @property
    def local_url(self) -> str:
        """Where a program on this machine reaches the service."""
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(self.host, self.host)
        return f"http://{f'[{host}]' if ':' in host else host}:{self.port}"

    def for_folder(self, docs: Path) -> Self:
        """The same models on another folder, with a cache of its own and none of the deployment's data."""
        docs = docs.resolve()
        caches = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "footnote")
        cache = caches / f"{docs.name[:40]}-{hashlib.sha256(bytes(docs)).hexdigest()[:12]}"
        unset = dict.fromkeys(("sources", "database_url", "milvus_uri", "redis_url", "public_url", "tools"))
        return self.model_copy(update={"docs": docs, "data_dir": cache, **unset})


def variable(field: str) -> str:
    return Settings.model_fields[field].alias or PREFIX + field.upper()


def wrong(field: str, cause: str) -> str:
    cause = cause.removeprefix("Value error, ").replace("Input should", "it should").rstrip(".")
    return f"{variable(field)}: {cause}. Set it to {Settings.model_fields[field].description}."


def reveal(secret: SecretStr | None) -> str | None:
    return secret.get_secret_value().strip() if secret else None

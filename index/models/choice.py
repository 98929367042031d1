"""Which models a deployment uses."""

from dataclasses import dataclass, field
from pathlib import Path

DEFAULT_EMBEDDER = "ibm-granite/granite-embedding-97m-multilingual-r2"
DEFAULT_RERANKER = "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1"
LOADING_THREAD = "loading models"  # its name
_MEGABYTES = {DEFAULT_EMBEDDER: 220, DEFAULT_RERANKER: 490}


@dataclass(frozen=True)
class ModelChoice:
    """A model is a Hugging Face name or a folder; with a URL, the name that the server knows it by."""

    embedder: str = DEFAULT_EMBEDDER
    reranker: str = DEFAULT_RERANKER
    embedder_url: str | None = None  # the base of an OpenAI-compatible API, ending in /v1
    reranker_url: str | None = None  # the whole address of a rerank API
    api_key: str | None = field(default=None, repr=False)
    query_prompt: str | None = None
    passage_prompt: str | None = None

    @property
    def vector_space(self) -> str:
        """Vectors may be compared only if this is the same."""
        return f"{self.embedder}|{self.passage_prompt}" if self.passage_prompt else self.embedder


def pending_downloads(choice: ModelChoice) -> list[str]:
    """A line for each model that the first start will fetch."""
    from huggingface_hub import constants, try_to_load_from_cache

    return [
        f"{name}{f' (about {_MEGABYTES[name]} MB)' if name in _MEGABYTES else ''} from {constants.ENDPOINT}"
        for name, url in ((choice.embedder, choice.embedder_url), (choice.reranker, choice.reranker_url))
        if not url and not _is_folder(name) and not try_to_load_from_cache(name, "tokenizer_config.json")
    ]


def locate(name: str) -> str:
    """What to load a local model by."""
    if not _is_folder(name):
        return name
    if not (folder := Path(name).expanduser()).is_dir():
        raise FileNotFoundError(f"{folder} is not a folder")
    return str(folder)


def _is_folder(name: str) -> bool:
    return Path(name).is_dir() or name.startswith((".", "/", "~")) or name.count("/") > 1

"""Walks a tree of folders, on a drive or in an object store."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from index.sources.listing import File, Listing, Selection, describe

RULE_FILE = "_footnote.toml"

# Whatever was probably meant to be a rule file, so that a misnamed one does not go unnoticed.
_LIKE_RULE_FILE = re.compile(
    r"(_*|\.)foot[-_ ]?notes?\b.*\.to?ml(\.(txt|rtf|md|docx?))?|_footnotes?(\.(txt|ya?ml|json|ini))?", re.IGNORECASE
)
_CLUTTER = re.compile(
    r"(\.|~\$).*|.*(~|\.(tmp|bak|swp|part|crdownload))|thumbs\.db|desktop\.ini|icon\r"
    r"|__macosx|@eadir|[#@]recycle|#snapshot|~snapshot|\$recycle\.bin|system volume information|lost\+found",
    re.IGNORECASE | re.DOTALL,
)


@dataclass(frozen=True)
class Folder:
    location: str
    is_mount: bool = False


Child = tuple[str, Folder | File | str]  # a name with what it is, or why it is not read


def walk(root: str, children_of: Callable[[str], Iterable[Child]], selection: Selection) -> Listing:
    listing = Listing()
    waiting = [("", root)]
    while waiting:
        folder, location = waiting.pop()
        try:
            children = sorted(children_of(location), key=lambda child: child[0])
        except OSError as error:
            listing.unreachable[folder] = describe(error)
            continue
        if not children:
            listing.empty_folders.add(folder)
        names = {name for name, _ in children}
        for name, child in children:
            path = f"{folder}/{_printable(name, names)}".removeprefix("/")
            if isinstance(child, File) and _LIKE_RULE_FILE.fullmatch(name):
                listing.rule_files[path] = child
            elif _CLUTTER.fullmatch(name):
                continue
            elif isinstance(child, File):
                listing.files[path] = child
            elif selection.excludes(f"{path}/"):
                continue
            elif isinstance(child, Folder):
                waiting.append((path, child.location))
                if child.is_mount:
                    listing.mounts.add(path)
            else:
                listing.notes.append(f"{path}: {child}")
    return listing


def is_clutter(name: str) -> bool:
    return bool(_CLUTTER.fullmatch(name)) and not _LIKE_RULE_FILE.fullmatch(name)


def _printable(name: str, siblings: set[str]) -> str:
    composed = unicodedata.normalize("NFC", name)
    unique = name if composed in siblings else composed
    return unique.encode(errors="surrogateescape").decode(errors="backslashreplace")

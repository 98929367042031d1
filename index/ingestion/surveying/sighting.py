"""Lists a source, and fills in from memory whatever cannot be seen, so that an outage deletes and opens nothing."""

import time
from collections.abc import Mapping
from dataclasses import dataclass

from pydantic import BaseModel

from index.ingestion.surveying.placement import RuleText
from index.sources.listing import File, Listing, Source, describe
from index.sources.toml_files import decode_toml

SETTLE_SECONDS = 1.0  # how long a file must stay as it is before a save counts as finished
MAX_RULE_FILE_BYTES = 2**20


class Memory(BaseModel, frozen=True):
    identity: str | None = None
    mounts: tuple[str, ...] = ()
    rule_files: dict[str, RuleText] = {}
    looks_unmounted: bool = False


@dataclass(frozen=True)
class Sighting:
    files: Mapping[str, File]
    unseen: Mapping[str, str | None]  # known files, with their URLs, in parts that cannot be reached
    memory: Memory
    problems: tuple[str, ...]


def sight(source: Source, known: Mapping[str, str | None], memory: Memory) -> Sighting:
    listing = _list(source, known, memory)
    # Editors save by removing or emptying a file and writing it anew, so a second look must confirm.
    missing = {*known, *memory.rule_files} - listing.files.keys() - listing.rule_files.keys()
    rules_in_flux = any(time_to_settle(file) for file in listing.rule_files.values())
    if listing.identity and (rules_in_flux or any(map(listing.reaches, missing))):
        time.sleep(SETTLE_SECONDS)
        listing = _list(source, known, memory)

    rule_files = {path: text for path, text in memory.rule_files.items() if not listing.reaches(path)}
    rule_files |= {
        path: _rule_text(source, file, memory.rule_files.get(path)) for path, file in listing.rule_files.items()
    }
    mounts = listing.mounts | {mount for mount in memory.mounts if not listing.reaches(mount)}
    identity = listing.identity if listing.reaches("") else memory.identity
    outages = (f"{path or 'the source'}: {why}. Nothing was deleted" for path, why in listing.unreachable.items())
    return Sighting(
        files=listing.files,
        unseen={path: url for path, url in known.items() if path not in listing.files and not listing.reaches(path)},
        memory=Memory(
            identity=identity,
            mounts=tuple(sorted(mounts)),
            rule_files=rule_files,
            looks_unmounted=listing.looks_unmounted,
        ),
        problems=(*outages, *listing.notes),
    )


def time_to_settle(file: File, patience: int = 1) -> float:
    rest = SETTLE_SECONDS * patience
    age = time.time() - file.changed_at
    return min(rest - age, rest) if abs(age) < rest else 0


def _list(source: Source, known: Mapping[str, str | None], memory: Memory) -> Listing:
    try:
        listing = source.list(known)
    except OSError as error:
        return Listing(unreachable={"": describe(error)})
    for mount in listing.empty_folders.intersection(memory.mounts) - listing.mounts:
        listing.unreachable[mount] = "the drive that was mounted here is gone"
        listing.looks_unmounted = True
    if known and not (listing.files or listing.rule_files or listing.unreachable or listing.is_certain):
        last_file_deleted = len(known) == 1 and listing.identity is not None and listing.identity == memory.identity
        if not last_file_deleted:
            listing.unreachable[""] = "suddenly empty; if that is meant, add any file or remove the source"
            listing.looks_unmounted = True
    return listing


def _rule_text(source: Source, file: File, earlier: RuleText | None) -> RuleText:
    if earlier and earlier.stamp == file.stamp and not earlier.fault:
        return earlier
    if file.size > MAX_RULE_FILE_BYTES:
        return RuleText(file.stamp, fault="is larger than 1 MB")
    try:
        return RuleText(file.stamp, decode_toml(source.read(file, MAX_RULE_FILE_BYTES)))
    except ValueError as error:
        return RuleText(file.stamp, fault=str(error))
    except OSError as error:
        return RuleText(file.stamp, fault=f"cannot be read: {describe(error)}")

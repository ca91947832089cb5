"""Which strings may name files and folders, and a cheap look at what a folder holds."""

import collections
import os
import re
from collections.abc import Collection

MOST_ENTRIES = 20_000
LONGEST_PATH = 4096

_MANY_STRINGS = 1000
_WORD = re.compile(r"[\w.~/@+=-]+( [\w./@+=-]+){0,3}")
_PATH_LIKE = re.compile(r".*(\w/|/\w|\w\.\w{1,10}$)")
_PLACEHOLDER = re.compile(r"[*?[{%]")


def named_among(strings: Collection[str], probes: bool) -> tuple[set[str], set[str]]:
    """The files, present or absent, and the folders. With `probes`, any word may be absent."""
    if len(strings) > _MANY_STRINGS:  # One listing spares asking about each word of a vocabulary.
        try:
            starts = {"", os.curdir, os.pardir, "~", *os.listdir()}
            few = _MANY_STRINGS // 2
            likely = [text for text in strings if text.partition(os.sep)[0] in starts]
            strings = [*likely, *list(strings)[:few]]
        except OSError:
            pass
    files, folders, absent = set(), set(), []
    for text in dict.fromkeys(strings):
        path = os.path.expanduser(text) if text[:2] == "~/" else text
        if not 0 < len(path) < LONGEST_PATH:
            continue
        if os.path.isfile(path):
            files.add(path)
        elif os.path.isdir(path):
            folders.add(path)
        elif not os.path.exists(path):
            start = _PLACEHOLDER.split(path, maxsplit=1)[0]
            is_partial = start != path or path.endswith(("_", "-"))
            if is_partial and os.path.isdir(parent := os.path.dirname(start)):
                folders.add(parent)  # As of "img/*.png", or of f"img/cat_{n}".
            if _could_appear(path) and (probes or _PATH_LIKE.match(path)):
                absent.append(path.rstrip(os.sep))
    return files.union(absent[:_MANY_STRINGS]), {path for path in folders if _is_specific(path)}


def _could_appear(path: str) -> bool:
    return path.isprintable() and len(path.encode()) < 256 and bool(_WORD.fullmatch(path))


def _is_specific(folder: str) -> bool:
    """False for the working, home and temporary folders and those above, where all else changes."""
    inside = os.path.join(os.path.realpath(folder), "")
    places = (os.curdir, os.path.expanduser("~"), "/tmp", os.environ.get("TMPDIR", "/tmp"))
    return not any(os.path.join(os.path.realpath(place), "").startswith(inside) for place in places)


def is_ignored(name: str) -> bool:
    return name.startswith(".") or name == "__pycache__"


def statuses(folder: str, is_deep: bool, limit: int, cache: str) -> list[tuple[object, ...]]:
    """The names, sizes and times of the first `limit` entries, nearest first, but for `cache`."""
    found: list[tuple[object, ...]] = []
    waiting = collections.deque([folder])
    entered = {os.path.realpath(cache), os.path.realpath(folder)}
    while waiting:
        parent = waiting.popleft()
        below: list[str] = []
        try:
            with os.scandir(parent) as entries:
                for entry in entries:
                    if len(found) >= limit:  # A folder's own time tells of names that come or go.
                        left = [parent, *below, *waiting]
                        return sorted(found + [(path, *status(path)) for path in left])
                    if is_ignored(entry.name):
                        continue
                    if not entry.is_dir():
                        found.append((entry.path, *status(entry.path)))
                    elif is_deep and (real := os.path.realpath(entry.path)) not in entered:
                        entered.add(real)
                        found.append((entry.path,))
                        below.append(entry.path)
        except OSError as error:
            found.append((parent, error.errno or 0))
        waiting += sorted(below)
    return sorted(found)


def status(path: str) -> tuple[int, ...]:
    try:
        facts = os.stat(path)
    except OSError:
        return ()
    return facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns

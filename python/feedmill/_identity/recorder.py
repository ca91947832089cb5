"""Notes the files that a user's function reads, to tell later whether its result still holds."""

import contextlib
import json
import os
import sys
import threading
from collections.abc import Iterable, Iterator
from typing import Any, Self

from feedmill import _core, _paths
from feedmill._identity import folders, packages
from feedmill._identity.walker import Identity

StrPath = str | os.PathLike[str]
# For each path, a text that stands for what is there.
States = dict[str, str]

_EVENTS = {
    "open",
    "os.listdir",
    "os.scandir",
    "os.mkdir",
    "os.rename",
    "sqlite3.connect",
    _paths.READ_EVENT,
}
_SYSTEM = ("/proc/", "/sys/", "/dev/")
_SHARED_MEMORY = "/dev/shm/"
_IMPORTER = "importlib._bootstrap_external"
# These read code, for tracebacks and for lists of packages.
_ONLOOKERS = ("zipimport", "tokenize", "linecache", "importlib.metadata", "importlib_metadata")
# Endings that make a path stand for something else than a file's content.
_CONTENT_BELOW = "/**"
_STATUS_BELOW = "/<status below>"
_STATUS_WITHIN = "/<status within>"
_STATUS = "/<status>"
_MATCHES = "/<matches>"
_FEWEST_ENTRIES = 16

_active: list["Recorder"] = []
_hooked = False


class _Thread(threading.local):
    is_noting = False


_thread = _Thread()


@contextlib.contextmanager
def unrecorded() -> Iterator[None]:
    """What this thread opens meanwhile is not the function's doing."""
    was_noting, _thread.is_noting = _thread.is_noting, True
    try:
        yield
    finally:
        _thread.is_noting = was_noting


class Recorder:
    """Watches all threads while it is entered, which it may be many times.

    A relative path is kept as it is, so that it is checked where the function would look for it.
    A path that ends in a slash stands for the names in a folder; see above for other endings.
    """

    def __init__(
        self, identity: Identity, depends_on: Any = (), cache_dir: StrPath | None = None
    ) -> None:
        self._identity = identity
        self._depends_on = depends_on
        self._files = _core.FileIdentities(cache_dir or "")
        self._ours = os.path.join(os.path.abspath(self._files.cache_contents), "")
        self._read: States = {}
        self._named: States | None = None
        self._written: set[str] = set()
        self._created: set[str] = set()
        self._written_into: set[str] = set()  # The written paths, and all folders above them.
        self._untold: list[str] = []
        self._has_told = False

    def __enter__(self) -> Self:
        global _hooked
        self.start()
        if not _hooked:  # A hook cannot be removed, so there is one, and only once it is needed.
            _hooked = True
            sys.addaudithook(_audit)
        _active.append(self)
        return self

    def __exit__(self, *_: object) -> None:
        _active.remove(self)

    def start(self) -> States:
        """Looks at the files that are known in advance, unless that is done. Returns the named."""
        if self._named is None:
            for path in _paths_in(self._depends_on):
                self._note_read(os.path.join(path, "**") if os.path.isdir(path) else path)
            files, named = folders.named_among(self._identity.strings, self._identity.probes)
            self._named = {path: _state(self._files, path) for path in files if self._matters(path)}
            limit = _share_of_entries(len(named))
            for folder in filter(self._matters, named):
                path = folder.rstrip(os.sep) + _STATUS_BELOW
                self._named[path] = _state(self._files, path, limit)
            self._files.save()
        return self._named

    def snapshot(self) -> States:
        """The files so far, each as it was before the function first read it."""
        self._files.save()
        states = dict(sorted((self._unwritten() | self._without_outputs(self._read)).items()))
        _tell_active(states)
        return states

    def take_news(self) -> str:
        """The files that no earlier call has given, for a unit of work to keep. Empty if none."""
        news = {} if self._has_told else self._unwritten()
        self._has_told = True
        while self._untold:
            path = self._untold.pop()
            news[path] = self._read[path]
        news = self._without_outputs(news)
        return json.dumps(news, sort_keys=True) if news else ""

    def resume_with(self, news: str) -> bool:
        """Takes on lines that `take_news` gave in an earlier run, if those files are unchanged."""
        states: States = {}
        for line in filter(None, news.splitlines()):
            states = json.loads(line) | states
        if _first_changed(self._files, states) is not None:
            return False
        self._read.update(states)
        return True

    def findings(self) -> tuple[States, set[str]]:
        """What a forked worker's copy has seen, for the original to `merge`."""
        self._files.save()
        return self._read, self._written

    def merge(self, read: States, written: set[str]) -> None:
        for path in written:
            self._note_written(path)
        for path, state in read.items():
            if self._read.setdefault(path, state) != state:
                self._read[path] = _unknown()

    def _unwritten(self) -> States:
        named = self._without_outputs(self.start())
        if not self._written:
            return named
        return {path: state for path, state in named.items() if not self._is_output(path)}

    def _is_output(self, path: str) -> bool:
        return os.path.realpath(path) in self._written_into

    def _without_outputs(self, states: States) -> States:
        """Of a folder that the function writes into, only the entries that it left alone count."""
        kept: States = {}
        for path, state in states.items():
            folder = os.path.dirname(path)
            if not path.endswith((_STATUS_BELOW, _STATUS_WITHIN)) or not self._is_output(folder):
                kept[path] = state
            elif os.path.realpath(folder) not in self._written:
                kept |= self._left_alone(folder, is_deep=path.endswith(_STATUS_BELOW))
        return kept

    def _left_alone(self, folder: str, is_deep: bool) -> States:
        try:
            with unrecorded():
                names = sorted(name for name in os.listdir(folder) if not folders.is_ignored(name))
        except OSError:
            return {}
        entries = [os.path.join(folder, name) for name in names[: folders.MOST_ENTRIES]]
        entries = [entry for entry in entries if entry not in self._read]  # Their content counts.
        below = {entry for entry in entries if os.path.isdir(entry)}
        paths = [
            entry + _STATUS
            for entry in entries
            if entry not in below and not self._is_output(entry)
        ]
        paths += [entry + _STATUS_BELOW for entry in below if is_deep and self._matters(entry)]
        limit = _share_of_entries(len(below))
        return self._without_outputs({path: _state(self._files, path, limit) for path in paths})

    def _note_written(self, real: str) -> None:
        self._written.add(real)
        while real not in self._written_into:
            self._written_into.add(real)
            real = os.path.dirname(real)

    def _note_read(self, path: str) -> None:
        self._read[path] = _state(self._files, path)
        self._untold.append(path)

    def _matters(self, path: str) -> bool:
        whole = os.path.join(os.path.abspath(path), "")
        if whole.startswith(_SYSTEM) and not whole.startswith(_SHARED_MEMORY):
            return False
        return not whole.startswith(self._ours) and packages.release_of_file(whole) is None

    def _note(self, path: str, flags: int) -> None:
        access = flags & os.O_ACCMODE
        if (access == os.O_RDONLY and path in self._read) or not self._matters(path):
            return
        real = os.path.realpath(path) if access != os.O_RDONLY or self._created else path
        if flags & os.O_TRUNC or (flags & os.O_CREAT and not os.path.exists(path)):
            self._created.add(real)  # Whatever is read from it later is the function's own.
        if access != os.O_RDONLY:
            self._note_written(real)
        if access == os.O_WRONLY or real in self._created or path in self._read:
            return
        if path.endswith(os.sep) or not os.path.isdir(path):
            self._note_read(path)
        if path.endswith(os.sep):  # What is listed may then be opened natively.
            self._note_read(path[:-1] + _STATUS_WITHIN)


def check(snapshot: States, cache_dir: StrPath | None = None) -> str | None:
    """A path that is no longer as a snapshot has it, or None if there is none."""
    files = _core.FileIdentities(cache_dir or "")
    changed = _first_changed(files, snapshot)
    files.save()
    if changed is None:
        _tell_active(snapshot)
    return changed


def _tell_active(states: States) -> None:
    """A function that runs a cached step depends on the files of that step."""
    for recorder in tuple(_active):
        for path in states.keys() - recorder._read.keys():
            recorder._read[path] = states[path]
            recorder._untold.append(path)


def _share_of_entries(folder_count: int) -> int:
    return max(_FEWEST_ENTRIES, folders.MOST_ENTRIES // max(folder_count, 1))


def _first_changed(files: _core.FileIdentities, states: States) -> str | None:
    for path, state in states.items():
        limit, has_limit, _ = state.partition(" entries ")
        if _state(files, path, int(limit) if has_limit else folders.MOST_ENTRIES) != state:
            return path
    return None


def _unknown() -> str:
    """The state of what cannot be read twice, such as a pipe. It equals no other."""
    return os.urandom(16).hex()


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    if not _active or event not in _EVENTS or _thread.is_noting:
        return
    _thread.is_noting = True
    try:
        caller = sys._getframe().f_back
        module = str(caller.f_globals.get("__name__")) if caller else ""
        for access in _accesses(event, arguments, module):
            for recorder in tuple(_active):
                recorder._note(*access)
    except (OSError, ValueError, TypeError):  # A bad path is for the call itself to report.
        pass
    finally:
        _thread.is_noting = False


def _accesses(event: str, arguments: tuple[Any, ...], module: str) -> list[tuple[str, int]]:
    if event == _paths.READ_EVENT:
        return [(path, os.O_RDONLY) for path in _read_natively(os.fsdecode(arguments[0]))]
    if event in ("os.mkdir", "os.rename"):
        made = os.fsdecode(arguments[event == "os.rename"])
        # To make sure of a folder that is there does not make all that it holds an output.
        is_there = event == "os.mkdir" and os.path.isdir(made)
        return [] if is_there or module == _IMPORTER else [(made, os.O_WRONLY | os.O_CREAT)]
    access = _access(event, arguments, module)
    return [access] if access else []


def _read_natively(path: str) -> list[str]:
    ending = _CONTENT_BELOW if os.path.isdir(path) else "" if os.path.isfile(path) else _MATCHES
    # The readers make paths absolute, so one in the working folder may have been relative.
    forms = {path, path.removeprefix(os.path.join(os.getcwd(), "")) or os.curdir}
    return [form + ending for form in forms]


def _access(event: str, arguments: tuple[Any, ...], module: str) -> tuple[str, int] | None:
    """The path of an event, and its flags as for os.open."""
    if isinstance(arguments[0], int) or module.startswith(_ONLOOKERS):
        return None
    path = os.fsdecode(arguments[0] or os.curdir)
    if module == _IMPORTER:
        # Modules that the code names were imported for its identity; this one's name was computed.
        if event != "open" or not path.endswith((".py", ".pyc")):
            return None
        return sys.modules[_IMPORTER]._get_sourcefile(path) if path[-1] == "c" else path, 0
    if event == "open":
        return path, arguments[2]
    return os.path.join(path, "") if event.startswith("os.") else path, os.O_RDONLY


def _state(files: _core.FileIdentities, path: str, limit: int = folders.MOST_ENTRIES) -> str:
    try:
        with unrecorded():
            return _look_at(files, path, limit)
    except (FileNotFoundError, NotADirectoryError):
        return "absent"
    except (OSError, ValueError):
        return _unknown()


def _look_at(files: _core.FileIdentities, path: str, limit: int) -> str:
    subject, cache = os.path.dirname(path), os.fspath(files.cache_contents)
    if path.endswith(_CONTENT_BELOW):
        return _digest([(name, _state(files, name)) for name in _below(path[:-2], files)])
    if path.endswith(_MATCHES):
        matches = _core.match_files(subject, os.path.dirname(cache))
        return _digest([(name, _state(files, name)) for name in matches])
    if path.endswith((_STATUS_BELOW, _STATUS_WITHIN)):
        found = folders.statuses(subject, path.endswith(_STATUS_BELOW), limit, cache)
        return f"{limit} entries {_digest(found)}"
    if path.endswith(_STATUS):
        return _digest(folders.status(subject))
    if path.endswith(os.sep):
        return _digest(sorted(os.listdir(path)))
    return files.identify(path) or _unknown()


def _digest(value: Any) -> str:
    return _core.hash_bytes(json.dumps(value).encode())


def _below(folder: str, files: _core.FileIdentities) -> list[str]:
    found = []
    ours = os.path.realpath(files.cache_contents)
    entered = {ours, os.path.realpath(folder)}
    for parent, inner, names in os.walk(folder, followlinks=True):
        found += [os.path.join(parent, name) for name in names]
        real = {os.path.realpath(os.path.join(parent, name)): name for name in sorted(inner)}
        inner[:] = [name for path, name in real.items() if path not in entered]
        entered.update(real)
    return sorted(found)


def _paths_in(value: Any) -> Iterable[str]:
    if isinstance(value, os.PathLike):
        yield os.path.expanduser(os.fsdecode(value))
    elif isinstance(value, str):
        if _could_be_path(value):
            yield os.path.expanduser(value)
    elif isinstance(value, list | tuple | set | frozenset | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _paths_in(item)


def _could_be_path(text: str) -> bool:
    return 0 < len(text) < folders.LONGEST_PATH and "\0" not in text and text.isprintable()

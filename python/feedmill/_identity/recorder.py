"""Notes the files that a user's function reads, to tell later whether its result still holds."""

import json
import os
import sys
import threading
from collections.abc import Collection, Iterable
from typing import Any, Self

from feedmill import _core
from feedmill._identity import packages
from feedmill._identity.walker import Identity

StrPath = str | os.PathLike[str]
# For each path, a text that stands for what is there.
States = dict[str, str]

_EVENTS = {"open", "os.listdir", "os.scandir", "sqlite3.connect"}
_SYSTEM = ("/proc/", "/sys/", "/dev/")
_SHARED_MEMORY = "/dev/shm/"
_IMPORTER = "importlib._bootstrap_external"
# These read code, for tracebacks and for lists of packages.
_ONLOOKERS = ("zipimport", "tokenize", "linecache", "importlib.metadata", "importlib_metadata")
_LONGEST_PATH = 4096

_active: list["Recorder"] = []
_hooked = False


class _Thread(threading.local):
    is_noting = False


_thread = _Thread()


class Recorder:
    """Watches all threads while it is entered, which it may be many times.

    A relative path is kept as it is, so that it is checked where the function would look for it.
    A path that ends in a slash stands for the names in a folder, and in `/**` for all below it.
    """

    def __init__(
        self, identity: Identity, depends_on: Any = (), cache_dir: StrPath | None = None
    ) -> None:
        self._strings = identity.strings
        self._depends_on = depends_on
        self._files = _core.FileIdentities(cache_dir or "")
        self._ours = os.path.join(os.path.abspath(self._files.cache_contents), "")
        self._read: States = {}
        self._named: States | None = None
        self._written: set[str] = set()
        self._created: set[str] = set()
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
            named = [path for path in _files_among(self._strings) if self._matters(path)]
            self._named = {path: _state(self._files, path) for path in named}
            self._files.save()
        return self._named

    def snapshot(self) -> States:
        """The files so far, each as it was before the function first read it."""
        self._files.save()
        return dict(sorted((self._unwritten() | self._read).items()))

    def take_news(self) -> str:
        """The files that no earlier call has given, for a unit of work to keep. Empty if none."""
        news = {} if self._has_told else self._unwritten()
        self._has_told = True
        while self._untold:
            path = self._untold.pop()
            news[path] = self._read[path]
        return json.dumps(news, sort_keys=True) if news else ""

    def resume_with(self, news: str) -> bool:
        """Takes on what `take_news` gave in an earlier run, if those files are unchanged."""
        states: States = json.loads(news or "{}")
        if _first_changed(self._files, states) is not None:
            return False
        self._read.update(states)
        return True

    def findings(self) -> tuple[States, set[str]]:
        """What a forked worker's copy has seen, for the original to `merge`."""
        self._files.save()
        return self._read, self._written

    def merge(self, read: States, written: set[str]) -> None:
        self._written |= written
        for path, state in read.items():
            if self._read.setdefault(path, state) != state:
                self._read[path] = _unknown()

    def _unwritten(self) -> States:
        return {
            path: state
            for path, state in self.start().items()
            if not self._written or os.path.realpath(path) not in self._written
        }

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
            self._written.add(real)
        if access == os.O_WRONLY or real in self._created or path in self._read:
            return
        if path.endswith(os.sep) or not os.path.isdir(path):
            self._note_read(path)


def check(snapshot: States, cache_dir: StrPath | None = None) -> str | None:
    """A path that is no longer as a snapshot has it, or None if there is none."""
    files = _core.FileIdentities(cache_dir or "")
    changed = _first_changed(files, snapshot)
    files.save()
    return changed


def _first_changed(files: _core.FileIdentities, states: States) -> str | None:
    return next((path for path, state in states.items() if _state(files, path) != state), None)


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
        if access := _access(event, arguments, module):
            for recorder in tuple(_active):
                recorder._note(*access)
    except (OSError, ValueError, TypeError):  # A bad path is for the call itself to report.
        pass
    finally:
        _thread.is_noting = False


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


def _state(files: _core.FileIdentities, path: str) -> str:
    was_noting, _thread.is_noting = _thread.is_noting, True
    try:
        if path.endswith("/**"):
            return _digest([(name, _state(files, name)) for name in _below(path[:-2], files)])
        if path.endswith(os.sep):
            return _digest(sorted(os.listdir(path)))
        return files.identify(path) or _unknown()
    except (FileNotFoundError, NotADirectoryError):
        return "absent"
    except (OSError, ValueError):
        return _unknown()
    finally:
        _thread.is_noting = was_noting


def _digest(value: Any) -> str:
    return _core.hash_bytes(json.dumps(value).encode())


def _below(folder: str, files: _core.FileIdentities) -> list[str]:
    found = []
    ours = os.path.realpath(files.cache_contents)
    entered = {ours, os.path.realpath(folder)}
    for parent, folders, names in os.walk(folder, followlinks=True):
        found += [os.path.join(parent, name) for name in names]
        real = {os.path.realpath(os.path.join(parent, name)): name for name in sorted(folders)}
        folders[:] = [name for path, name in real.items() if path not in entered]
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
    return 0 < len(text) < _LONGEST_PATH and "\0" not in text and text.isprintable()


def _files_among(strings: Collection[str]) -> list[str]:
    if len(strings) > 1000:  # One listing spares asking about each word of a vocabulary.
        try:
            starts = {"", os.curdir, os.pardir, "~", *os.listdir()}
            strings = [text for text in strings if text.partition(os.sep)[0] in starts]
        except OSError:
            pass
    paths = {os.path.expanduser(text) if text[:2] == "~/" else text for text in strings}
    return [path for path in paths if len(path) < _LONGEST_PATH and os.path.isfile(path)]

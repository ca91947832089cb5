"""Tells installed code, which counts by its name and version, from the user's own."""

import functools
import importlib.util
import os
import re
import sys

import feedmill
from feedmill import _core

_SITE = re.compile(r"(.*/(?:site|dist)-packages)/([^/.]+)")
_STANDARD_LIBRARY = os.path.dirname(os.__file__) + os.sep
_FEEDMILL = os.path.dirname(os.path.dirname(__file__)) + os.sep
PYTHON = f"{sys.implementation.name} {sys.version_info.major}.{sys.version_info.minor}"


@functools.lru_cache(maxsize=4096)
def release_of_file(path: str) -> str | None:
    """The name and version of what installed a file, or None if it is the user's own."""
    if path.startswith(_FEEDMILL):
        return f"feedmill {feedmill.__version__}"
    if in_site := _SITE.match(path):
        return _release_in_site(*in_site.groups())
    return PYTHON if path.startswith(_STANDARD_LIBRARY) else None


def release_of_module(name: object) -> str | None:
    """As `release_of_file`, for the package of a module. Imports nothing."""
    if not isinstance(name, str) or name == "__main__":
        return None
    top = name.partition(".")[0]
    if top in sys.builtin_module_names:
        return PYTHON
    for loaded in (name, top):
        if path := getattr(sys.modules.get(loaded), "__dict__", {}).get("__file__"):
            return release_of_file(path)
    try:
        spec = importlib.util.find_spec(top)
    except (ImportError, ValueError):
        return None
    if spec is None:
        return None
    if spec.origin == "frozen":
        return PYTHON
    places = [spec.origin] if spec.origin else list(spec.submodule_search_locations or ())
    releases = [release_of_file(place) for place in places]
    return releases[0] if releases and all(releases) else None


@functools.cache
def _release_in_site(site: str, top: str) -> str | None:
    """Reads the installers' records itself, as importlib.metadata takes up to a second."""
    records = _records(site)
    found = [name for name in records if name.partition("-")[0].lower() == top.lower()]
    found = found or [name for name in records if top in _top_names(os.path.join(site, name))]
    return ", ".join(_release(os.path.join(site, name)) for name in found) or None


def _records(site: str) -> list[str]:
    names = os.listdir(site) if os.path.isdir(site) else []
    return sorted(name for name in names if name.endswith((".dist-info", ".egg-info")))


@functools.cache
def _top_names(record: str) -> frozenset[str]:
    listing = _read(record, "top_level.txt") or _read(record, "RECORD")
    return frozenset(re.findall(r"^[^/.,\n]+", listing, re.MULTILINE))


def _release(record: str) -> str:
    release = os.path.splitext(os.path.basename(record))[0].replace("-", " ", 1)
    # What was installed from a folder or a repository changes while its version stays.
    if os.path.exists(os.path.join(record, "direct_url.json")):
        lines = [line for line in _read(record, "RECORD").splitlines() if line[:2] != ".."]
        release += " " + _core.hash_bytes("\n".join(lines).encode())
    return release


def _read(record: str, name: str) -> str:
    try:
        with open(os.path.join(record, name), encoding="utf-8", errors="replace") as file:
            return file.read()
    except OSError:
        return ""

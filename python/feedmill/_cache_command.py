"""`feedmill cache list | prune | explain`: their arguments, and their output."""

import argparse
import json
import os
import re
from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Any

from feedmill import _core
from feedmill._terminal import format_size, format_table, printable

_SHORT_ID = 12
_MOST_CHANGES = 20
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 7 * 86400}
_BYTES = {"": 1, "b": 1} | {
    prefix + suffix: base**power
    for power, prefix in enumerate("kmgt", 1)
    for suffix, base in (("", 1000), ("b", 1000), ("ib", 1024))
}
_REASONS = {
    "first": "the cache has no earlier result of this operation",
    "changed": "it differs from the nearest earlier result, {}:",
    "requested": "the call asked not to load from the cache",
    "lost": "files of its earlier result were missing or damaged",
}


def add_to(command: argparse.ArgumentParser) -> None:
    actions = command.add_subparsers(title="actions", metavar="ACTION", required=True)

    def action(name: str, purpose: str, run: Callable[[Any], None]) -> Callable[..., object]:
        parser = actions.add_parser(name, help=purpose, description=purpose)
        parser.set_defaults(run=run)
        parser.add_argument(
            "--cache-dir",
            metavar="DIR",
            default="",
            type=os.path.expanduser,
            help="default: $FEEDMILL_CACHE, else ~/.cache/feedmill",
        )
        parser.add_argument("--json", action="store_true", help="print JSON")
        return parser.add_argument

    action("list", "list the results, the most recently used first", _list)
    add = action("prune", "remove leftovers, and chosen results unless they are in use", _prune)
    add("--older-than", metavar="AGE", type=_age, help="results unused for so long: 12h, 30d, 2w")
    add("--max-size", metavar="SIZE", type=_size, help="the least recently used, down to: 50GB")
    add("--all", action="store_true", help="all results")
    add("--dry-run", action="store_true", help="only say what would be removed")
    add = action("explain", "say why a step ran, and was not taken from the cache", _explain)
    add("id", nargs="?", default="", help="the start of an id from `list` (default: the latest)")


def _amount(text: str, units: dict[str, int], example: str) -> float:
    match = re.fullmatch(r"(\d{1,20}(?:\.\d+)?) *([a-z]*)", text.lower())
    if match is None or match[2] not in units:
        raise argparse.ArgumentTypeError(f"{text!r} is not like {example}")
    return float(match[1]) * units[match[2]]


def _age(text: str) -> float:
    return _amount(text, _SECONDS, "90s, 15m, 12h, 30d or 2w")


def _size(text: str) -> int:
    return min(int(_amount(text, _BYTES, "500MB, 50GB or 2TiB")), 2**63)


def _time(nanoseconds: int) -> datetime:
    return datetime.fromtimestamp(nanoseconds // 10**9).astimezone()


def _entry_json(entry: _core.CacheEntry) -> dict[str, Any]:
    return {
        "id": entry.id,
        "finished": entry.is_finished,
        "operation": entry.operation or None,
        "details": entry.details,
        "bytes": entry.size,
        "created": _time(entry.created_ns).isoformat(),
        "last_used": _time(entry.used_ns).isoformat(),
        "in_use": entry.is_in_use,
    }


def _print_entries(entries: Sequence[_core.CacheEntry]) -> None:
    rows = [
        (
            entry.id[:_SHORT_ID],
            entry.operation or "(unfinished)",
            format_size(entry.size),
            "in use" if entry.is_in_use else f"{_time(entry.used_ns):%Y-%m-%d %H:%M}",
            entry.details,
        )
        for entry in entries
    ]
    if rows:
        print(format_table([("ID", "OPERATION", "SIZE", "LAST USED", "DETAILS"), *rows]))


def _count(entries: Sequence[object]) -> str:
    return f"{len(entries):,} {'entry' if len(entries) == 1 else 'entries'}"


def _list(arguments: argparse.Namespace) -> None:
    folder = str(_core.cache_folder(arguments.cache_dir))
    inventory = _core.list_cache(folder)
    entries, size = inventory.entries[::-1], inventory.blob_bytes
    if arguments.json:
        listed = [_entry_json(entry) for entry in entries]
        print(json.dumps({"cache_dir": folder, "bytes": size, "entries": listed}, indent=2))
        return
    _print_entries(entries)
    print(printable(f"{_count(entries)}, {format_size(size)} in {folder}"))


def _prune(arguments: argparse.Namespace) -> None:
    rules = arguments.all, arguments.older_than, arguments.max_size
    report = _core.prune_cache(arguments.cache_dir, *rules, arguments.dry_run)
    if arguments.json:
        result = {
            "dry_run": arguments.dry_run,
            "freed_bytes": report.freed_bytes,
            "removed": [_entry_json(entry) for entry in report.removed],
            "in_use": [_entry_json(entry) | {"in_use": True} for entry in report.spared],
        }
        print(json.dumps(result, indent=2))
        return
    _print_entries(report.removed)
    removed, freed = ("would remove", "free") if arguments.dry_run else ("removed", "freed")
    kept = f"; {_count(report.spared)} in use must stay" if report.spared else ""
    print(f"{removed} {_count(report.removed)} and {freed} {format_size(report.freed_bytes)}{kept}")


def _explanation_json(step: _core.Explanation) -> dict[str, Any]:
    return {
        "id": step.id,
        "operation": step.operation,
        "created": _time(step.created_ns).isoformat(),
        "reason": step.reason.name,
        "earlier_id": step.earlier_id,
        "changes": [
            {"part": one.part, "kind": one.kind.name, "before": one.before, "after": one.after}
            for one in step.changes
        ],
    }


def _describe(change: _core.Change) -> str:
    values = " -> ".join(dict.fromkeys(filter(None, (change.before, change.after))))
    return f"  {change.kind.name:<9} {change.part}" + (f": {values}" if values else "")


def _explain(arguments: argparse.Namespace) -> None:
    steps = _core.explain_cache(arguments.cache_dir, printable(arguments.id))
    if arguments.json:
        print(json.dumps({"steps": [_explanation_json(step) for step in steps]}, indent=2))
        return
    for index, step in enumerate(steps):
        name = f"{step.operation} {step.id[:_SHORT_ID]}"
        reason = _REASONS[step.reason.name].format((step.earlier_id or "")[:_SHORT_ID])
        when = f"{_time(step.created_ns):%Y-%m-%d %H:%M:%S}"
        print(f"{f'Before it, {name}' if index else name} ran at {when}: {reason}")
        changes = step.changes
        for change in changes[:_MOST_CHANGES]:
            print(printable(_describe(change)))
        if len(changes) > _MOST_CHANGES:
            print(f"  and {len(changes) - _MOST_CHANGES:,} more, which --json lists")

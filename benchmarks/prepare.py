"""Time `prepare` beside its peers. Every run is a fresh process with an empty cache; the
libraries take turns, and their ids are checked to be equal."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from feedmill import _hub
from harness import CORPUS, HERE, set_up

CORPORA = ["prose.txt", "multilingual.txt", "code.jsonl"]


def run_once(name: str, source: Path, model: str) -> dict[str, float | str]:
    with tempfile.TemporaryDirectory(dir=source.parent) as work:
        command = [sys.executable, HERE / "contenders.py", name, source, model, work]
        done = subprocess.run(command, capture_output=True, text=True)
    os.sync()
    if done.returncode != 0:
        sys.exit(done.stderr)
    return json.loads(done.stdout)


def compare(source: Path, model: str, runs: dict[str, int], size: int) -> None:
    """Prints one row. `runs` has feedmill's name first, then the peer's."""
    results: dict[str, list[dict[str, float | str]]] = {name: [] for name in runs}
    for turn in range(max(runs.values())):
        for name, count in runs.items():
            if turn < count:
                results[name].append(run_once(name, source, model))
    if len({result["ids"] for each in results.values() for result in each}) != 1:
        sys.exit(f"{source.name}: the ids of {' and '.join(runs)} differ")

    def medians(*stages: str) -> list[float]:
        return [
            statistics.median(sum(float(r[s]) for s in stages) for r in each)
            for each in results.values()
        ]

    ours, theirs = medians("work")
    ours_whole, theirs_whole = medians("import", "work")
    print(
        f"| {source.name} | {size / 1e6:.0f} | {ours:.3f} s | {size / 1e6 / ours:.0f} "
        f"| {theirs:.3f} s | {theirs / ours:.2f}x | {theirs_whole / ours_whole:.2f}x |",
        flush=True,
    )


def print_header(peer: str) -> None:
    print(
        f"\n| Input | MB | feedmill | MB/s | {peer} | Ratio | With imports |\n|---|" + "---:|" * 6
    )


def derive_formats(code: Path) -> list[Path]:
    import pyarrow.json
    import pyarrow.parquet

    gzipped, parquet = code.with_suffix(".jsonl.gz"), code.with_suffix(".parquet")
    if not gzipped.exists():
        subprocess.run(["gzip", "--keep", code], check=True)
    if not parquet.exists():
        pyarrow.parquet.write_table(pyarrow.json.read_json(code), parquet, row_group_size=1000)
    return [gzipped, parquet]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parts = ["gigatoken", "datasets"]
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--model", default="openai-community/gpt2")
    parser.add_argument("--runs", type=int, default=7, help="the datasets recipe runs once")
    arguments = parser.parse_args()
    set_up()
    prose, _, code = corpora = [CORPUS / name for name in CORPORA]
    model = _hub.download_tokenizer(arguments.model, revision=None, token=None)
    huge_pages = Path("/sys/kernel/mm/transparent_hugepage/enabled").read_text().strip()
    print(f"{arguments.model}; {len(os.sched_getaffinity(0))} cores; huge pages: {huge_pages}")

    if "gigatoken" in arguments.only:
        print_header("gigatoken")
        runs = {"feedmill": arguments.runs, "gigatoken": arguments.runs}
        for source in corpora:
            compare(source, model, runs, source.stat().st_size)
        for source in derive_formats(code):
            compare(source, model, runs, code.stat().st_size)
    if "datasets" in arguments.only:
        print_header("datasets")
        for source in (prose, code):
            compare(
                source,
                model,
                {"feedmill-by-line": arguments.runs, "datasets": 1},
                source.stat().st_size,
            )


if __name__ == "__main__":
    main()

"""Runs the cases of the `cases_*.py` files: `harness.py [WORD...]` runs those with a word in their
file's or their own name.

A file has a list `CASES`. Every run is a fresh process with an empty cache; contenders take turns.
"""

import argparse
import compileall
import hashlib
import importlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HERE = Path(__file__).parent
CORPUS = HERE / "corpus"


class Run:
    """What a contender is given. It times its work with `with run:`; all else is set-up."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder  # Empty; both libraries' caches are inside it.
        self.seconds = 0.0

    def __enter__(self) -> None:
        self.seconds -= time.perf_counter()

    def __exit__(self, *_: object) -> None:
        self.seconds += time.perf_counter()


@dataclass
class Case:
    """Each contender returns its output, or a summary of it, whose `repr` all must agree on.

    The first is feedmill. Those named "datasets..." are settings of that peer, of which the best
    counts; the others are other libraries, likewise.
    """

    name: str
    contenders: dict[str, Callable[[Run], Any]]
    runs: int = 5
    peer_runs: int = 1


def on_both(name: str, work: Callable[[Any, Run], Any], **options: int) -> Case:
    """A case in which `work(library, run)` is the same script for feedmill and for datasets."""

    def contender(library: str) -> Callable[[Run], Any]:
        return lambda run: work(importlib.import_module(library), run)

    return Case(
        name, {library: contender(library) for library in ("feedmill", "datasets")}, **options
    )


def set_up() -> None:
    """Makes the corpus files that are missing, and compiles feedmill's Python as pip would."""
    compileall.compile_dir(HERE.parent / "python" / "feedmill", quiet=1)
    subprocess.run([sys.executable, HERE / "make_corpus.py", CORPUS], check=True, stdout=sys.stderr)


def table_digest(dataset: Any) -> str:
    """Stands for the values of a dataset of either library, or of a pyarrow table."""
    import polars

    table = dataset.with_format("arrow")[:] if hasattr(dataset, "with_format") else dataset
    return hashlib.sha256(polars.from_arrow(table).hash_rows().to_numpy().data).hexdigest()


def run_here(module: str, case: int, contender: str, folder: str) -> None:
    run = Run(Path(folder))
    output = importlib.import_module(module).CASES[case].contenders[contender](run)
    print(json.dumps([run.seconds, hashlib.sha256(repr(output).encode()).hexdigest()]))


def run_apart(module: str, case: int, contender: str) -> tuple[float, str]:
    with tempfile.TemporaryDirectory(dir=CORPUS) as folder:
        caches = {"FEEDMILL_CACHE": f"{folder}/feedmill", "HF_DATASETS_CACHE": f"{folder}/datasets"}
        quiet = {"HF_HUB_OFFLINE": "1", "HF_DATASETS_DISABLE_PROGRESS_BARS": "1"}
        script = f"import harness; harness.run_here(*{(module, case, contender, folder)!r})"
        done = subprocess.run(
            [sys.executable, "-c", script],
            cwd=HERE,
            env=os.environ | caches | quiet,
            capture_output=True,
            text=True,
        )
    if done.returncode != 0:
        sys.exit(done.stderr)
    return tuple(json.loads(done.stdout.splitlines()[-1]))


def compare(module: str, index: int, case: Case) -> str:
    ours, *peers = case.contenders
    results: dict[str, list[tuple[float, str]]] = {name: [] for name in case.contenders}
    for turn in range(max(case.runs, case.peer_runs)):
        for name, runs in results.items():
            if turn < (case.runs if name == ours else case.peer_runs):
                runs.append(run_apart(module, index, name))
    if different := [
        name for name, runs in results.items() if {out for _, out in runs} != {results[ours][0][1]}
    ]:
        sys.exit(f"{case.name}: the output of {different} differs")
    seconds = {name: statistics.median(time for time, _ in runs) for name, runs in results.items()}

    def best(names: list[str]) -> str:
        name = min(names, key=seconds.__getitem__, default=None)
        return (
            f"{seconds[name] / seconds[ours]:.1f}x ({name}, {seconds[name]:.3g} s)" if name else ""
        )

    settings = [name for name in peers if name.startswith("datasets")]
    others = [name for name in peers if name not in settings]
    return f"| {case.name} | {seconds[ours]:.3g} s | {best(settings)} | {best(others)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*")
    words = parser.parse_args().words or [""]
    set_up()
    print(
        "| Work | feedmill | Against datasets | Against the fastest other |\n|---|---:|---:|---:|"
    )
    for file in sorted(HERE.glob("cases_*.py")):
        for index, case in enumerate(importlib.import_module(file.stem).CASES):
            if any(word in f"{file.stem} {case.name}" for word in words):
                print(compare(file.stem, index, case), flush=True)


if __name__ == "__main__":
    main()

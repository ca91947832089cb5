"""A script's second run, in a new process, which finds all of its steps in the cache."""

import os
import subprocess
import sys
from collections.abc import Callable
from typing import Any

from harness import CORPUS, Case, Run, on_both, table_digest


def load(library: Any) -> Any:
    return library.load_dataset("json", data_files=str(CORPUS / "code.jsonl"), split="train")


def load_map_and_filter(library: Any) -> Any:
    sized = load(library).select(range(2000)).map(lambda row: {"size": len(row["text"])})
    return sized.filter(lambda row: row["size"] > 1000)


def second_run(name: str, script: Callable[[Any], Any]) -> Case:
    def work(library: Any, run: Run) -> str:
        first = f"import {__name__}, {library.__name__} as lib; {__name__}.{script.__name__}(lib)"
        subprocess.run([sys.executable, "-c", first], check=True, cwd=os.path.dirname(__file__))
        with run:
            result = script(library)
        return table_digest(result)

    return on_both(name, work, runs=3, peer_runs=2)


CASES = [
    second_run("reopen from the cache", load),
    second_run("reopen a load, a map and a filter", load_map_and_filter),
]

"""Users' functions, on the first rows of table.csv, in one process and in two."""

from collections.abc import Callable
from typing import Any

from harness import CORPUS, Case, Run, on_both, table_digest

ROWS = 500_000
WORK: dict[str, Callable[[Any, int | None], Any]] = {
    "map, per row": lambda ds, n: ds.map(lambda r: {"size": len(r["text"])}, num_proc=n),
    "filter, per row": lambda ds, n: ds.filter(lambda r: len(r["text"]) > 60, num_proc=n),
    "map, batched": lambda ds, n: ds.map(
        lambda b: {"size": [len(text) for text in b["text"]]}, batched=True, num_proc=n
    ),
}


def case(name: str, num_proc: int | None) -> Case:
    def time_work(library: Any, run: Run) -> str:
        files = str(CORPUS / "table.csv")
        rows = library.load_dataset("csv", data_files=files, split=f"train[:{ROWS}]")
        with run:
            result = WORK[name](rows, num_proc)
        return table_digest(result.remove_columns("text"))

    return on_both(f"{name}, num_proc={num_proc}" if num_proc else name, time_work)


CASES = [case(name, num_proc) for name in WORK for num_proc in (None, 2)]

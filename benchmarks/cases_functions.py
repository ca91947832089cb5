"""Users' functions, on the first rows of table.csv. The peer has the better of its settings."""

import importlib
from collections.abc import Callable
from typing import Any

from harness import CORPUS, Case, Run, table_digest

ROWS = 500_000


def case(name: str, work: Callable[[Any, int | None], Any]) -> Case:
    def contender(library: str, num_proc: int | None) -> Callable[[Run], Any]:
        def time_work(run: Run) -> str:
            files = str(CORPUS / "table.csv")
            load = importlib.import_module(library).load_dataset
            rows = load("csv", data_files=files, split=f"train[:{ROWS}]")
            with run:
                result = work(rows, num_proc)
            return table_digest(result.remove_columns("text"))

        return time_work

    settings = {"datasets": contender("datasets", None), "datasets 2p": contender("datasets", 2)}
    return Case(name, {"feedmill": contender("feedmill", None), **settings})


CASES = [
    case("map, per row", lambda ds, n: ds.map(lambda r: {"size": len(r["text"])}, num_proc=n)),
    case("filter, per row", lambda ds, n: ds.filter(lambda r: len(r["text"]) > 60, num_proc=n)),
    case(
        "map, batched",
        lambda ds, n: ds.map(
            lambda b: {"size": [len(t) for t in b["text"]]}, batched=True, num_proc=n
        ),
    ),
]

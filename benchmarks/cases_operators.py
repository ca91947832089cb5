"""Reordering, splitting and comparing the rows of table.csv."""

import importlib
import os
from collections.abc import Callable
from typing import Any

from harness import CORPUS, Case, Run, on_both, table_digest

# The peer flattens too slowly for all rows.
FLATTENED_ROWS = 500_000
CORES = len(os.sched_getaffinity(0))


def load(library: Any) -> Any:
    return library.load_dataset("csv", data_files=str(CORPUS / "table.csv"), split="train")


def order_of(dataset: Any) -> list[int]:
    """The ids of some rows from all over a view, which the peer reads too slowly to give all."""
    return dataset.select_columns("id")[:: len(dataset) // 5000]["id"]


def case(name: str, operation: Callable[[Any], Any], summary: Callable[[Any], Any]) -> Case:
    def work(library: Any, run: Run) -> Any:
        import numpy.random  # noqa: F401  # Imports are not timed, and the peer has made this one.

        dataset = load(library)
        with run:
            result = operation(dataset)
        return summary(result)

    return on_both(name, work, runs=3)


def flatten(library_name: str, num_proc: int | None = None) -> Callable[[Run], str]:
    def work(run: Run) -> str:
        shuffled = load(importlib.import_module(library_name)).take(FLATTENED_ROWS).shuffle(seed=0)
        with run:
            flat = shuffled.flatten_indices(num_proc=num_proc)
        return table_digest(flat.select_columns(["id", "text", "label"]))

    return work


CASES = [
    Case(
        "flatten_indices after a shuffle",
        {"feedmill": flatten("feedmill"), "datasets, all cores": flatten("datasets", CORES)},
        runs=3,
    ),
    case("shuffle", lambda dataset: dataset.shuffle(seed=0), order_of),
    case(
        "train_test_split",
        lambda dataset: dataset.train_test_split(test_size=0.1, seed=0),
        lambda parts: [order_of(part) for part in parts.values()],
    ),
    case("sort by a float", lambda dataset: dataset.sort("score"), order_of),
    case("sort by text", lambda dataset: dataset.sort("text"), order_of),
    case("unique labels", lambda dataset: dataset.unique("label"), list),
    case("unique texts", lambda dataset: dataset.unique("text"), list),
]

"""Reading the rows of table.csv, mapped from each library's cache."""

import random
from collections import deque
from collections.abc import Iterable
from itertools import islice
from typing import Any

from harness import CORPUS, Run, on_both

ROWS = 400_000


def load(library: Any, run: Run) -> Any:
    path = run.folder / "table.csv"
    with open(CORPUS / "table.csv", "rb") as lines:
        path.write_bytes(b"".join(islice(lines, ROWS + 1)))
    return library.load_dataset("csv", data_files=str(path), split="train")


def consume(rows: Iterable[Any], run: Run, count: int) -> list[Any]:
    """Times a plain loop. The last rows stand for the output."""
    last: deque[Any] = deque(maxlen=20)
    with run:
        for row in islice(rows, count):
            last.append(row)
    return list(last)


def iterate(library: Any, run: Run) -> list[Any]:
    return consume(load(library, run), run, ROWS)


def iterate_shuffled(library: Any, run: Run) -> list[Any]:
    return consume(load(library, run).shuffle(seed=0), run, 200_000)


def index(library: Any, run: Run) -> list[Any]:
    ds = load(library, run)
    rows = random.Random(0).choices(range(len(ds)), k=100_000)
    return consume((ds[row] for row in rows), run, len(rows))


def iterate_tensors(library: Any, run: Run) -> list[Any]:
    import torch  # noqa: F401  # Imports are not timed.

    return consume(load(library, run).with_format("torch"), run, 30_000)


CASES = [
    on_both("iterate 400k rows", iterate, runs=3),
    on_both("iterate 200k shuffled rows", iterate_shuffled, runs=3),
    on_both("ds[i], 100k at random", index, runs=3),
    on_both("iterate 30k torch rows", iterate_tensors, runs=3),
]

"""Building datasets from Python values, and casting them."""

import itertools
from collections.abc import Callable
from typing import Any

from harness import CORPUS, Case, Run, on_both, table_digest

ROWS = 500_000


def columns() -> dict[str, list[Any]]:
    with open(CORPUS / "prose.txt", encoding="utf-8") as lines:
        texts = list(itertools.islice(lines, ROWS))
    rows = range(len(texts))
    return {
        "id": list(rows),
        "text": texts,
        "score": [row / 7 for row in rows],
        "label": [("no", "yes", "maybe")[row % 3] for row in rows],
    }


def tokens() -> dict[str, list[Any]]:
    ids = [[(row * 31 + n * n) % 50_000 for n in range(256)] for row in range(40_000)]
    return {"input_ids": ids, "attention_mask": [[1] * len(row) for row in ids]}


def features(library: Any) -> Any:
    return library.Features(
        id=library.Value("int32"),
        text=library.Value("string"),
        score=library.Value("float32"),
        label=library.ClassLabel(names=["no", "yes", "maybe"]),
    )


def summary(dataset: Any) -> tuple[str, str]:
    return repr(dataset.features), table_digest(dataset)


def from_dict(make: Callable[[], Any], declared: bool = False) -> Callable[[Any, Run], Any]:
    def work(library: Any, run: Run) -> Any:
        values = make()
        with run:
            dataset = library.Dataset.from_dict(values, features(library) if declared else None)
        return summary(dataset)

    return work


def from_list(library: Any, run: Run) -> Any:
    values = columns()
    rows = [dict(zip(values, row, strict=True)) for row in zip(*values.values(), strict=True)]
    with run:
        dataset = library.Dataset.from_list(rows)
    return summary(dataset)


def cast(name: str, **options: int | None) -> Callable[[Run], Any]:
    def work(run: Run) -> Any:
        library = __import__(name)
        library.Dataset.from_dict(columns()).save_to_disk(str(run.folder / "saved"))
        source = library.load_from_disk(str(run.folder / "saved"))
        with run:
            dataset = source.cast(features(library), **options)
        return summary(dataset)

    return work


CASES = [
    on_both("from_dict, text and numbers", from_dict(columns), runs=3),
    on_both("from_dict, with features", from_dict(columns, declared=True), runs=3),
    on_both("from_dict, lists of tokens", from_dict(tokens), runs=3),
    on_both("from_list", from_list, runs=3),
    Case(
        "cast",
        {
            "feedmill": cast("feedmill"),
            "datasets": cast("datasets", batch_size=50_000, writer_batch_size=50_000),
            "datasets, 2 processes": cast("datasets", batch_size=50_000, num_proc=2),
        },
        runs=3,
    ),
]

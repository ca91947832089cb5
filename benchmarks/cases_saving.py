"""Exports, saved folders and the import, on table.csv."""

import importlib
import subprocess
import sys
from collections.abc import Callable
from typing import Any

from harness import CORPUS, Case, Run, on_both, table_digest

TEXT_ROWS = 500_000  # Keeps the peer's runs short.


def saved_table() -> str:
    """A folder with the rows of table.csv, as `datasets` saves them."""
    folder = CORPUS / "table-saved"
    if not (folder / "state.json").exists():
        import datasets
        import polars

        table = polars.read_csv(CORPUS / "table.csv").to_arrow()
        features = datasets.Features.from_arrow_schema(table.schema)
        features.update(dict.fromkeys(["text", "label", "date"], datasets.Value("string")))
        datasets.Dataset(table.cast(features.arrow_schema)).save_to_disk(folder)
    return str(folder)


def export(library: str, kind: str, rows: int | None, **options: Any) -> Callable[[Run], str]:
    def work(run: Run) -> str:
        import polars

        dataset = importlib.import_module(library).load_from_disk(saved_table())
        dataset = dataset.select(range(rows or len(dataset)))
        path = str(run.folder / f"out.{kind}")
        with run:
            getattr(dataset, f"to_{kind}")(path, **options)
        read = {"json": polars.read_ndjson, "csv": polars.read_csv, "parquet": polars.read_parquet}
        return table_digest(read[kind](path).to_arrow())

    return work


def text_export(kind: str) -> Case:
    contenders = {
        "feedmill": export("feedmill", kind, TEXT_ROWS),
        "datasets": export("datasets", kind, TEXT_ROWS, batch_size=20_000),
        "datasets 2p": export("datasets", kind, TEXT_ROWS, batch_size=20_000, num_proc=2),
    }
    return Case(f"to_{kind}, {TEXT_ROWS:,} rows", contenders, runs=3)


def parquet_export() -> Case:
    plain = {"use_content_defined_chunking": False, "write_page_index": False}
    contenders = {
        "feedmill": export("feedmill", "parquet", None),
        "datasets": export("datasets", "parquet", None),
        "datasets plain pages": export("datasets", "parquet", None, **plain),
    }
    return Case("to_parquet", contenders, peer_runs=2)


def save(library: Any, run: Run) -> str:
    dataset = library.load_from_disk(saved_table())
    with run:
        dataset.save_to_disk(run.folder / "out")
    return table_digest(library.load_from_disk(run.folder / "out"))


def load(library: Any, run: Run) -> str:
    folder = saved_table()
    with run:
        dataset = library.load_from_disk(folder)
    return table_digest(dataset)


def load_own(library: Any, run: Run) -> str:
    library.load_from_disk(saved_table()).save_to_disk(run.folder / "out")
    with run:
        dataset = library.load_from_disk(run.folder / "out")
    return table_digest(dataset)


def import_alone(library: Any, run: Run) -> None:
    """In a bare interpreter, since this one has imported much already."""
    script = (
        "from time import perf_counter as now; start = now(); "
        f"import {library.__name__}; print(now() - start)"
    )
    run.seconds = float(subprocess.check_output([sys.executable, "-c", script]))


CASES = [
    text_export("json"),
    text_export("csv"),
    parquet_export(),
    on_both("save_to_disk", save, runs=3),
    on_both("load_from_disk, saved by datasets", load, runs=3),
    on_both("load_from_disk, saved by itself", load_own, runs=3),
    on_both("import", import_alone, runs=3, peer_runs=2),
]

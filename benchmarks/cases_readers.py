"""Loading files into the cache. Other libraries read, and write a synced IPC or database file."""

import importlib
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from harness import CORPUS, Case, Run, table_digest

FILES = {"text": "prose.txt", "json": "code.jsonl", "csv": "table.csv", "parquet": "table.parquet"}
ROW_GROUP = 100_000
NO_DELIMITER = "\x01"


def source(kind: str) -> str:
    path = CORPUS / FILES[kind]
    if kind == "parquet" and not path.exists():
        write_parquet(arrow_table("csv"), path)
    return str(path)


def write_parquet(table: Any, path: Path) -> None:
    import pyarrow.parquet

    partial = path.with_suffix(".partial")
    pyarrow.parquet.write_table(table, partial, row_group_size=ROW_GROUP, compression="snappy")
    partial.rename(path)


def halves(kind: str) -> list[str]:
    """The same rows in two files, without which `datasets` uses one process."""
    paths = [CORPUS / f"half{number}-{FILES[kind]}" for number in (0, 1)]
    if not paths[1].exists():
        if kind == "parquet":
            table = arrow_table(kind)
            write_parquet(table[: len(table) // 2], paths[0])
            write_parquet(table[len(table) // 2 :], paths[1])
        else:
            text = Path(source(kind)).read_bytes()
            middle = text.index(b"\n", len(text) // 2) + 1
            header = text[: text.index(b"\n") + 1] if kind == "csv" else b""
            paths[0].write_bytes(text[:middle])
            paths[1].write_bytes(header + text[middle:])
        os.sync()
    return [str(path) for path in paths]


def sync(path: Path) -> None:
    with path.open("rb") as file:
        os.fsync(file.fileno())


def load(
    library: str, kind: str, *, in_halves: bool = False, again: bool = False
) -> Callable[[Run], str]:
    def work(run: Run) -> str:
        load_dataset = importlib.import_module(library).load_dataset
        options = (
            {"data_files": halves(kind), "num_proc": 2}
            if in_halves
            else {"data_files": source(kind)}
        )
        if again:
            load_dataset(kind, split="train", **options)
        with run:
            dataset = load_dataset(kind, split="train", **options)
        return table_digest(dataset)

    return work


def with_polars(kind: str) -> Callable[[Run], str]:
    def work(run: Run) -> str:
        import polars

        scan: dict[str, Callable[[str], Any]] = {
            "text": lambda path: polars.scan_lines(path, name="text"),
            "json": polars.scan_ndjson,
            "csv": polars.scan_csv,
            "parquet": polars.scan_parquet,
        }
        path, out = source(kind), run.folder / "out.arrow"
        with run:
            scan[kind](path).sink_ipc(out)
            sync(out)
        return table_digest(polars.read_ipc(out).to_arrow())

    return work


def arrow_table(kind: str) -> Any:
    from pyarrow import csv, json, parquet

    path = source(kind)
    if kind == "text":
        lines = csv.ParseOptions(delimiter=NO_DELIMITER, quote_char=False, ignore_empty_lines=False)
        return csv.read_csv(path, csv.ReadOptions(column_names=["text"]), lines)
    if kind == "csv":
        return csv.read_csv(
            path, convert_options=csv.ConvertOptions(column_types={"date": "string"})
        )
    return json.read_json(path) if kind == "json" else parquet.read_table(path)


def with_pyarrow(kind: str) -> Callable[[Run], str]:
    def work(run: Run) -> str:
        for module in ("csv", "json", "parquet", "dataset"):
            importlib.import_module(f"pyarrow.{module}")
        import pyarrow

        source(kind)
        out = run.folder / "out.arrow"
        with run:
            table = arrow_table(kind)
            with pyarrow.ipc.new_stream(out, table.schema) as writer:
                writer.write_table(table)
            sync(out)
        return table_digest(table)

    return work


def with_duckdb(kind: str) -> Callable[[Run], str]:
    def work(run: Run) -> str:
        import duckdb

        path = source(kind)
        reader = {
            "text": f"read_csv('{path}', columns={{'text': 'VARCHAR'}}, delim='{NO_DELIMITER}', "
            "quote='', escape='', header=false, auto_detect=false)",
            "json": f"read_ndjson('{path}')",
            "csv": f"read_csv('{path}', types={{'date': 'VARCHAR'}})",
            "parquet": f"read_parquet('{path}')",
        }[kind]
        # Compressing the table would take most of its time.
        settings: dict[str, Any] = {"force_compression": "uncompressed"}
        database = duckdb.connect(run.folder / "out.duckdb", config=settings)
        database.execute("SET enable_progress_bar = false")
        with run:
            database.execute(f"CREATE TABLE rows AS FROM {reader}; CHECKPOINT")
        return table_digest(database.table("rows").to_arrow_table())

    return work


def first_load(kind: str) -> Case:
    contenders = {
        "feedmill": load("feedmill", kind),
        "datasets": load("datasets", kind),
        "datasets 2p, two files": load("datasets", kind, in_halves=True),
        "Polars": with_polars(kind),
        "DuckDB": with_duckdb(kind),
        "pyarrow": with_pyarrow(kind),
    }
    return Case(f"load {FILES[kind]}", contenders, runs=3)


def reopening(kind: str) -> Case:
    contenders = {library: load(library, kind, again=True) for library in ("feedmill", "datasets")}
    return Case(f"reopen {FILES[kind]}", contenders, runs=3)


CASES = [*map(first_load, FILES), reopening("text"), reopening("parquet")]

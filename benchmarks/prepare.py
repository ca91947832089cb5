"""Time `prepare` beside its peers, and measure its memory. Every run is a fresh process with an
empty cache; the libraries take turns, and their ids are checked to be equal."""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from feedmill import _hub

HERE = Path(__file__).parent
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


def peak_private_memory(source: Path, model: str) -> float:
    """In MiB, on two threads; sampled every two milliseconds."""
    with tempfile.TemporaryDirectory(dir=source.parent) as work:
        command = [sys.executable, "-m", "feedmill", "prepare", source, "--tokenizer", model]
        command += ["--block-size", "1024", "--cache-dir", work, "--quiet"]
        process = subprocess.Popen(command, env=os.environ | {"FEEDMILL_THREADS": "2"})
        peak = 0
        while process.poll() is None:
            _, found, rest = Path(f"/proc/{process.pid}/status").read_text().partition("RssAnon:")
            peak = max(peak, int(rest.split()[0]) if found else 0)
            time.sleep(0.002)
    if process.returncode != 0:
        sys.exit(f"{source.name}: prepare failed")
    return peak / 1024


def measure_memory(source: Path, model: str) -> None:
    with tempfile.TemporaryDirectory(dir=source.parent) as folder:
        tenfold = Path(folder, source.name)
        with tenfold.open("wb") as out:
            for _ in range(10):
                with source.open("rb") as part:
                    shutil.copyfileobj(part, out)
        once, ten_times = (peak_private_memory(path, model) for path in (source, tenfold))
    print(f"| {source.name} | {once:.0f} MiB | {ten_times:.0f} MiB |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parts = ["gigatoken", "datasets", "memory"]
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--corpus", type=Path, default=HERE / "corpus", help="made if missing")
    parser.add_argument("--model", default="openai-community/gpt2")
    parser.add_argument("--runs", type=int, default=7, help="the datasets recipe runs once")
    arguments = parser.parse_args()
    subprocess.run([sys.executable, HERE / "make_corpus.py", arguments.corpus], check=True)
    prose, _, code = corpora = [arguments.corpus / name for name in CORPORA]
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
    if "memory" in arguments.only:
        print("\n| Input | Private memory | At ten times the size |\n|---|---:|---:|")
        for source in corpora:
            measure_memory(source, model)


if __name__ == "__main__":
    main()

"""Peak private memory on two threads, for each corpus and for ten copies of it in one file."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from feedmill import _hub
from harness import CORPUS, set_up

PREPARE = "feedmill.prepare(path, model, 1024, quiet=True)"
LOAD = "rows = feedmill.load_dataset({!r}, data_files=path, split='train')"
MAP = "rows.map(lambda batch: {'text': [text[1:] for text in batch['text']]}, batched=True)"
JOBS = [
    ("prepare", "prose.txt", PREPARE),
    ("prepare", "multilingual.txt", PREPARE),
    ("prepare", "code.jsonl", PREPARE),
    ("load", "prose.txt", LOAD.format("text")),
    ("load", "code.jsonl", LOAD.format("json")),
    ("load, then a batched map", "code.jsonl", f"{LOAD.format('json')}; {MAP}"),
]


def peak_private_memory(script: str, source: Path, model: str) -> float:
    """In MiB; sampled every two milliseconds."""
    with tempfile.TemporaryDirectory(dir=CORPUS) as cache:
        script = f"import sys, feedmill; path, model = sys.argv[1:]; {script}"
        settings = {"FEEDMILL_THREADS": "2", "FEEDMILL_CACHE": cache, "TQDM_DISABLE": "1"}
        process = subprocess.Popen(
            [sys.executable, "-c", script, source, model], env=os.environ | settings
        )
        peak = 0
        while process.poll() is None:
            _, found, rest = Path(f"/proc/{process.pid}/status").read_text().partition("RssAnon:")
            peak = max(peak, int(rest.split()[0]) if found else 0)
            time.sleep(0.002)
    if process.returncode != 0:
        sys.exit(f"{script} failed on {source.name}")
    return peak / 1024


def main() -> None:
    set_up()
    model = _hub.download_tokenizer("openai-community/gpt2", revision=None, token=None)
    print("| Job | Input | Private memory | At ten times the size |\n|---|---|---:|---:|")
    with tempfile.TemporaryDirectory(dir=CORPUS) as folder:
        for job, name, script in JOBS:
            tenfold = Path(folder, name)
            if not tenfold.exists():
                with tenfold.open("wb") as out:
                    for _ in range(10):
                        with (CORPUS / name).open("rb") as part:
                            shutil.copyfileobj(part, out)
            once, ten_times = (
                peak_private_memory(script, path, model) for path in (CORPUS / name, tenfold)
            )
            print(f"| {job} | {name} | {once:.0f} MiB | {ten_times:.0f} MiB |", flush=True)


if __name__ == "__main__":
    main()

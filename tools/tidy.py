"""Run clang-tidy on each of our C++ files that some build folder compiles, on all cores."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
FOLDERS = ("src", "python", "tests", "examples")


def is_clean(source: Path, build: str) -> bool:
    command = ["clang-tidy", "--quiet", "-p", build, str(source)]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode != 0:
        print(done.stdout, done.stderr, flush=True)
    return done.returncode == 0


def main(builds: list[str]) -> int:
    # A file in no build borrows the flags of the most similar one in the first.
    build_of = {path: builds[0] for folder in FOLDERS for path in (ROOT / folder).rglob("*.cpp")}
    for build in reversed(builds):
        for entry in json.loads(Path(build, "compile_commands.json").read_text()):
            if (source := Path(entry["file"]).resolve()) in build_of:
                build_of[source] = build
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return 0 if all(list(pool.map(is_clean, build_of, build_of.values()))) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))

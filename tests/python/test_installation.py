"""What is installed runs the main job, away from the clone."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import zoo
from corpora import as_parquet, expected_ids

ROOT = Path(__file__).parents[2]
DOCUMENTS = ["Installed, and working."] * 3


@pytest.fixture
def run(tmp_path):
    def _run(*command):
        environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        done = subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return _run


def test_the_cpp_example_builds_against_the_installed_package(run, write, tmp_path):
    run("cmake", "--install", ROOT / "build" / "release", "--prefix", "prefix")
    run(
        "cmake",
        "-S",
        ROOT / "examples",
        "-B",
        "example",
        "-G",
        "Ninja",
        f"-DCMAKE_PREFIX_PATH={tmp_path}/prefix",
    )
    run("cmake", "--build", "example")
    output = run(
        "example/prepare", zoo.hub_folder("gpt2"), "8", write("in.parquet", as_parquet(DOCUMENTS))
    )
    counts, first_block = output.splitlines()
    assert counts == "3 documents, 21 tokens, 2 blocks"
    assert list(map(int, first_block.split())) == expected_ids(DOCUMENTS)[:8]
    assert "libpython" not in run("ldd", "example/prepare")


def test_a_wheel_built_from_the_git_url_runs_in_an_empty_environment(run, write, tmp_path):
    unoptimized = ["-C", "cmake.define.CMAKE_CXX_FLAGS_RELEASE=-O0"]  # Builds in half the time.
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", *unoptimized, f"git+{ROOT.as_uri()}")
    run(sys.executable, "-m", "venv", "empty")
    run("empty/bin/pip", "install", *tmp_path.glob("feedmill-*.whl"))
    path = write("in.parquet", as_parquet(DOCUMENTS))
    summary = run(
        "empty/bin/feedmill", "prepare", path, "--tokenizer", zoo.HUB["gpt2"], "--block-size", "8"
    )
    assert "2 of 8 tokens" in summary

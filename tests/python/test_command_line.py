import gzip
import re
import subprocess
import sys
from pathlib import Path

import datasets

import texts
import zoo
from corpora import expected_ids

ROOT = Path(__file__).parents[2]


def run(*arguments, cwd=None):
    command = [sys.executable, "-m", "feedmill", "prepare", *arguments]
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=True)


def test_options_reach_the_result_and_the_summary_counts_it(write, tmp_path, cache):
    write("a.txt", "caf\xe9 one\ntwo\n".encode("latin-1"))
    options = ["--sample-by", "line", "--encoding", "latin-1", "--eos", "7", "--block-size", "3"]
    done = run("*.txt", "--tokenizer", zoo.HUB["gpt2"], *options, "-o", "out", cwd=tmp_path)
    ids = expected_ids(["café one", "two"], eos=7)
    assert datasets.load_from_disk(tmp_path / "out")[:]["input_ids"] == [ids[:3], ids[3:6]]
    assert dict(re.split("  +", line) for line in done.stdout.splitlines()) == {
        "files": "1 (0 from the cache)",
        "documents": "2",
        "tokens": "7",
        "blocks": "2 of 3 tokens",
        "tokens dropped": "1",
        "cached in": str(cache),
        "saved to": "out",
    }


def test_a_long_run_shows_rate_and_time_left_in_flat_memory(write):
    text = "".join(texts.real_documents()).encode()
    path = write("in.txt.gz", gzip.compress(text, 1) * (1_000_000_000 // len(text)))
    script = """if True:
        import sys, feedmill
        feedmill.prepare(sys.argv[1], sys.argv[2], 1024)
        print(open("/proc/self/status").read())
    """
    command = [
        "env",
        "FEEDMILL_THREADS=2",
        sys.executable,
        "-c",
        script,
        path,
        zoo.hub_folder("gpt2"),
    ]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert re.search(r"Tokenizing: 100%.*\[\d+:\d+<\d+:\d+, [\d.]+.B/s\]", done.stderr)
    assert int(re.search(r"VmHWM:\s+(\d+)", done.stdout)[1]) < 400 * 1024


def test_the_readme_example_runs():
    example = re.search(
        r"^\./dev run prepare (.*)$", (ROOT / "README.md").read_text(), re.MULTILINE
    )
    assert "blocks" in run(*example[1].split(), cwd=ROOT).stdout


def test_importing_loads_no_heavy_library():
    script = "import sys, feedmill; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"numpy", "pyarrow", "huggingface_hub", "tqdm"} & set(loaded)

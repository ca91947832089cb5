import os
import pickle

import datasets
import numpy as np
import pytest

import feedmill
import texts
import zoo
from corpora import all_ids, as_jsonl, expected_ids, prepare_all

DOCUMENTS = ["The first document.", "And here is the second one, which is longer.", "Third"]


@pytest.fixture
def path(write):
    return write("in.jsonl", as_jsonl(DOCUMENTS))


def cut(ids, size):
    return [ids[start : start + size] for start in range(0, len(ids), size)]


def test_the_last_partial_block_is_dropped_unless_kept(gpt2, path):
    ids = expected_ids(DOCUMENTS)
    assert len(ids) == 19
    blocks = feedmill.prepare(path, gpt2, 5)
    assert list(blocks) == [{"input_ids": block} for block in cut(ids[:15], 5)]
    report = blocks.report
    assert (report.documents, report.tokens, report.blocks, report.tokens_dropped) == (3, 19, 3, 4)
    assert feedmill.prepare(path, gpt2, 5, drop_last=False)[:]["input_ids"] == cut(ids, 5)


@pytest.mark.parametrize(("eos", "id"), [(False, None), (None, None), (0, 0), (1, 1), ("Ċ", 198)])
def test_eos_can_be_overridden_or_turned_off(gpt2, path, eos, id):
    assert all_ids(prepare_all(path, gpt2, eos=eos)) == expected_ids(DOCUMENTS, id)


def test_no_special_tokens_but_the_eos_are_added(path):
    roberta = zoo.load("roberta")
    assert all_ids(prepare_all(path, roberta.ours)) == expected_ids(DOCUMENTS, 2, roberta)


def test_indexing(gpt2, path):
    rows = cut(expected_ids(DOCUMENTS), 4)
    blocks = feedmill.prepare(path, gpt2, 4, drop_last=False)
    assert len(blocks) == 5
    assert blocks[-1] == blocks[np.int64(4)] == {"input_ids": rows[4]}
    assert (
        blocks[::-2]
        == blocks[[4, 2, -5]]
        == blocks[np.array([4, 2, 0])]
        == {"input_ids": rows[::-2]}
    )
    assert blocks[9:] == {"input_ids": []}
    assert list(blocks["input_ids"]) == rows
    for row in (5, -6, [0, 5]):
        with pytest.raises(IndexError):
            blocks[row]
    with pytest.raises(ValueError, match="labels"):
        blocks["labels"]


def test_blocks_pickle_with_their_report(gpt2, path):
    blocks = feedmill.prepare(path, gpt2, 4, drop_last=False)
    copy = pickle.loads(pickle.dumps(blocks))
    assert (copy[:], copy.report) == (blocks[:], blocks.report)


def test_numpy_format(gpt2, path):
    rows = cut(expected_ids(DOCUMENTS), 4)
    plain = feedmill.prepare(path, gpt2, 4, drop_last=False)
    blocks = plain.with_format("numpy")
    row = blocks[1]["input_ids"]
    assert (row.dtype, row.tolist()) == (np.int32, rows[1])
    row[0] = -100
    assert blocks[:4]["input_ids"].tolist() == rows[:4]
    assert [row.tolist() for row in blocks[3:]["input_ids"]] == rows[3:]
    assert plain[0] == blocks.with_format(None)[0] == {"input_ids": rows[0]}


def test_datasets_opens_what_was_saved(gpt2, write, tmp_path):
    path = write("in.jsonl", as_jsonl(texts.source_code()))
    notes = write("out/notes.txt", "mine")
    write("out/data-00003-of-00004.arrow", "from an earlier save")
    for block_size in (64, 1000):
        feedmill.prepare(path, gpt2, block_size, drop_last=False, output_dir=tmp_path / "out")
        saved = datasets.load_from_disk(tmp_path / "out")
        assert saved.features == {"input_ids": datasets.List(datasets.Value("int32"))}
        assert saved[:]["input_ids"] == cut(expected_ids(texts.source_code()), block_size)
    kept = ["data-00000-of-00001.arrow", "dataset_info.json", os.path.basename(notes), "state.json"]
    assert sorted(os.listdir(tmp_path / "out")) == kept


def test_saving_leaves_another_programs_state_file_alone(gpt2, path, write, tmp_path):
    write("out/state.json", '{"step": 7}')
    with pytest.raises(ValueError, match=r"state\.json"):
        feedmill.prepare(path, gpt2, 4, output_dir=tmp_path / "out")
    assert (tmp_path / "out" / "state.json").read_text() == '{"step": 7}'

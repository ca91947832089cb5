import pickle

import pytest

import feedmill
import texts
from corpora import all_ids, as_jsonl, assert_gives, expected_ids


def test_tokenize_then_pack_is_prepare(gpt2, write, cache):
    path = write("in.jsonl", as_jsonl(texts.real_documents()))
    tokenized = feedmill.load_dataset("json", data_files=path, split="train").tokenize(gpt2)
    assert tokenized.column_names == ["id", "text", "meta", "input_ids"]
    assert tokenized.features["input_ids"] == feedmill.List(feedmill.Value("int32"))
    assert tokenized[-1]["input_ids"] == expected_ids(texts.real_documents()[-1:])
    blobs = set(cache.glob("*/blobs/*"))
    blocks = pickle.loads(pickle.dumps(tokenized.pack(100)))
    assert set(cache.glob("*/blobs/*")) == blobs
    assert_gives(blocks, all_ids(feedmill.prepare(path, gpt2, 100, quiet=True)))


def test_views_and_other_lists_are_packed_in_their_order(gpt2):
    documents = ["one", "", "two three", "four five six"]
    ds = feedmill.Dataset.from_dict({"body": documents}).tokenize(gpt2, "body", eos=False)
    packed = ds.select([3, 1, 0, 2]).pack(2, drop_last=False)
    assert all_ids(packed) == expected_ids([documents[n] for n in (3, 1, 0, 2)], eos=None)
    plain = feedmill.Dataset.from_dict({"ids": [[1, 2, 3], [], [70_000, 5]]})
    assert plain.pack(2, "ids").to_dict() == {"ids": [[1, 2], [3, 70_000]]}


def test_bad_columns(gpt2):
    ds = feedmill.Dataset.from_dict({"text": ["a", None], "n": [1, 2], "ids": [[1], [2**40]]})
    with pytest.raises(ValueError, match="'text' is null in row 1"):
        ds.tokenize(gpt2)
    with pytest.raises(TypeError, match="'n' holds int64"):
        ds.tokenize(gpt2, "n")
    with pytest.raises(TypeError, match="not lists of integers"):
        ds.pack(2, "text")
    with pytest.raises(ValueError, match="ids"):
        ds.pack(2, "ids")

import pickle
import random

import datasets
import pytest

import feedmill
from oracle import assert_same, class_label, twins

STRATEGIES = ["first_exhausted", "all_exhausted", "all_exhausted_without_replacement"]


def combine(function, pairs, **options):
    ours, theirs = (
        getattr(library, function)([pair[side] for pair in pairs], **options)
        for side, library in enumerate((feedmill, datasets))
    )
    assert_same(ours, theirs)
    return ours, theirs


def sources(*lengths):
    return [twins({"n": [1000 * k + n for n in range(size)]}) for k, size in enumerate(lengths)]


@pytest.mark.parametrize(
    "parts",
    [
        [{"a": [1], "b": ["x"]}, {"b": ["y", "z"], "a": [2, 3]}],
        [{"a": [1]}, {"b": ["y"] * 5000}],
        [{"a": [None]}, {"a": [[1.5]]}, {"a": [None]}],
        [{"a": [[]]}, {"a": [["x"]]}],
        [{"a": [{"x": None, "y": 1}]}, {"a": [{"x": "s", "y": 2}]}],
        [{"a": [{"x": 1, "y": 2}]}, {"a": [{"y": 3, "x": 4}]}],
        [{"other": []}, {"a": [1]}],
        [{"a": []}, {"b": []}],
    ],
)
def test_features_are_aligned_as_in_datasets(parts):
    ours, _ = combine("concatenate_datasets", [twins(part) for part in parts])
    assert list(pickle.loads(pickle.dumps(ours))) == list(ours)


def test_views_are_joined_along_both_axes():
    left = [dataset.shuffle(0) for dataset in twins({"a": [1, 2, 3]})]
    right = [dataset.select([3, 0, 0]) for dataset in twins({"b": list("wxyz")})]
    for axis in (0, 1):
        combine("concatenate_datasets", [left, right], axis=axis)


@pytest.mark.parametrize(
    ("parts", "axis"),
    [
        ([], 0),
        ([({"a": [1]},), ({"a": [1.5]},)], 0),
        ([({"a": [{"x": 1}]},), ({"a": [{"x": "s"}]},)], 0),
        ([({"a": [0]}, {"a": class_label("p")}), ({"a": [0]}, {"a": class_label("q")})], 0),
        ([({"a": [0]}, {"a": class_label("p")}), ({"a": [0]},)], 0),
        ([({"a": [1]},), ({"a": [2]},)], 1),
        ([({"a": [1]},), ({"b": [2, 3]},)], 1),
    ],
)
def test_what_does_not_fit_is_refused(parts, axis):
    for side, library in enumerate((feedmill, datasets)):
        with pytest.raises(ValueError):  # noqa: PT011  # The messages differ.
            library.concatenate_datasets([twins(*part)[side] for part in parts], axis=axis)


def test_splits_must_be_chosen():
    splits = sources(4)[0][0].train_test_split()
    with pytest.raises(ValueError, match="train"):
        feedmill.concatenate_datasets([splits])


def test_only_a_common_format_is_kept():
    for side, library in enumerate((feedmill, datasets)):
        plain = sources(2)[0][side]
        formatted = plain.with_format("numpy")
        assert library.concatenate_datasets([formatted, formatted]).format["type"] == "numpy"
        assert library.concatenate_datasets([formatted, plain]).format["type"] is None


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_mixes_are_those_of_datasets(strategy):
    draw = random.Random(0)
    for seed in range(10):
        pairs = sources(*(draw.randint(1, 9) for _ in range(draw.randint(1, 4))))
        weights = [draw.randint(1, 5) for _ in pairs]
        for chances in (None, [weight / sum(weights) for weight in weights]):
            options = {"probabilities": chances, "seed": seed, "stopping_strategy": strategy}
            combine("interleave_datasets", pairs, **options)


def test_a_long_mix_is_that_of_datasets():
    options = {"probabilities": [0.999, 0.001], "seed": 1, "stopping_strategy": "all_exhausted"}
    ours, theirs = (
        library.interleave_datasets([pair[side] for pair in sources(50, 12)], **options)
        for side, library in enumerate((feedmill, datasets))
    )
    assert len(ours) > 8192
    assert ours[:] == theirs[:]


def test_empty_and_undrawn_sources():
    full, empty = (pair[0] for pair in sources(2, 0))
    assert len(feedmill.interleave_datasets([full, empty])) == 0
    assert len(feedmill.interleave_datasets([full, empty], [1, 0])) == 2
    for chances in (None, [0.5, 0.5]):
        mix = feedmill.interleave_datasets([empty, full], chances, stopping_strategy=STRATEGIES[2])
        assert list(mix) == list(full)
        with pytest.raises(ValueError, match="empty"):
            feedmill.interleave_datasets([full, empty], chances, stopping_strategy=STRATEGIES[1])
    for strategy in STRATEGIES[1:]:
        with pytest.raises(ValueError, match="never exhausted"):
            feedmill.interleave_datasets([full, full], [1, 0], stopping_strategy=strategy)
    with pytest.raises(ValueError, match="3 probabilities for 2"):
        feedmill.interleave_datasets([full, full], [0.2, 0.3, 0.5])
    with pytest.raises(ValueError, match="stopping_strategy"):
        feedmill.interleave_datasets([full], stopping_strategy="never")

"""A call that is written for `datasets` means the same here."""

import inspect

import datasets
import pytest

import feedmill

# What needs streams, the Hub, search indexes or a database.
ABSENT = {
    "add_elasticsearch_index",
    "add_faiss_index",
    "add_faiss_index_from_external_arrays",
    "drop_index",
    "get_index",
    "get_nearest_examples",
    "get_nearest_examples_batch",
    "is_index_initialized",
    "list_indexes",
    "load_elasticsearch_index",
    "load_faiss_index",
    "push_to_hub",
    "save_faiss_index",
    "search",
    "search_batch",
    "to_iterable_dataset",
}
MEMBERS = sorted({name for name in dir(datasets.Dataset) if not name.startswith("_")} - ABSENT)
FUNCTIONS = ["concatenate_datasets", "interleave_datasets", "load_dataset", "load_from_disk"]


def assert_same_parameters(ours, theirs):
    """Ours may have more, if only a keyword reaches them and they have a default."""
    expected = inspect.signature(theirs).parameters

    def describe(parameter):
        if parameter.kind in (parameter.VAR_KEYWORD, parameter.VAR_POSITIONAL):
            return parameter.kind
        return parameter.name, parameter.kind, str(parameter.default)

    shared = [
        parameter
        for parameter in inspect.signature(ours).parameters.values()
        if parameter.name in expected
        or parameter.kind != parameter.KEYWORD_ONLY
        or parameter.default is parameter.empty
    ]
    assert list(map(describe, shared)) == list(map(describe, expected.values()))


@pytest.mark.parametrize("name", MEMBERS)
def test_dataset_member(name):
    ours, theirs = getattr(feedmill.Dataset, name), getattr(datasets.Dataset, name)
    if callable(theirs):
        assert_same_parameters(ours, theirs)
    else:
        assert not callable(ours)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_function(name):
    assert_same_parameters(getattr(feedmill, name), getattr(datasets, name))

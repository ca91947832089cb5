"""A call that is written for `datasets` means the same here."""

import inspect

import datasets
import pytest

import feedmill

# What needs streams, the Hub or search indexes.
ABSENT = {
    "add_faiss_index",
    "add_faiss_index_from_external_arrays",
    "drop_index",
    "get_index",
    "get_nearest_examples",
    "get_nearest_examples_batch",
    "is_index_initialized",
    "list_indexes",
    "load_faiss_index",
    "push_to_hub",
    "save_faiss_index",
    "search",
    "search_batch",
}
REFUSED = {
    "to_iterable_dataset",
    "add_elasticsearch_index",
    "from_spark",
    "load_elasticsearch_index",
    "to_tf_dataset",
}
MEMBERS = [
    name for name in dir(datasets.Dataset) if name[0] != "_" and name not in ABSENT | REFUSED
]
FUNCTIONS = ["concatenate_datasets", "interleave_datasets", "load_dataset", "load_from_disk"]


def assert_same_parameters(ours, theirs):
    """Ours may have more optional keywords, which may also spell out the peer's `**kwargs`."""

    def describe(parameter):
        if parameter.kind in (parameter.VAR_KEYWORD, parameter.VAR_POSITIONAL):
            return parameter.kind
        return parameter.name, parameter.kind, str(parameter.default)

    found, expected = (inspect.signature(function).parameters for function in (ours, theirs))
    added = [
        name
        for name, parameter in found.items()
        if name not in expected
        and parameter.kind == parameter.KEYWORD_ONLY
        and parameter.default is not parameter.empty
    ]
    shared = [describe(parameter) for name, parameter in found.items() if name not in added]
    wanted = [describe(parameter) for parameter in expected.values()]
    assert shared == wanted or (added and [*shared, inspect.Parameter.VAR_KEYWORD] == wanted)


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


@pytest.mark.parametrize("name", sorted(REFUSED))
def test_what_is_out_of_scope_says_so(name):
    with pytest.raises(NotImplementedError, match="does not support"):
        getattr(feedmill.Dataset.from_dict({"a": [1]}), name)("a")

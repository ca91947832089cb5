"""Comparing a dataset with its twin in `datasets`."""

import datasets

import feedmill

datasets.disable_progress_bars()


def twins(columns, features=None):
    """The same data in both libraries. `features` is in the JSON form that both read."""
    return tuple(
        library.Dataset.from_dict(columns, features and library.Features.from_dict(features))
        for library in (feedmill, datasets)
    )


def assert_same(ours, theirs):
    """By `repr`, which tells 1 from 1.0 and from True, and finds NaN equal to itself."""
    if isinstance(theirs, dict):
        assert list(ours) == list(theirs)
        for split in theirs:
            assert_same(ours[split], theirs[split])
        return
    assert ours.column_names == theirs.column_names
    assert ours.features.to_dict() == theirs.features.to_dict()
    assert repr(list(ours.with_format(None))) == repr(list(theirs.with_format(None)))


def check(pair, operation):
    """Applies `operation` to both twins, and returns the results if they are the same."""
    results = tuple(operation(dataset) for dataset in pair)
    assert_same(*results)
    return results


def value(dtype):
    return {"_type": "Value", "dtype": dtype}


def list_of(feature, **options):
    return {"_type": "List", "feature": feature, **options}


def class_label(*names):
    return {"_type": "ClassLabel", "names": list(names)}

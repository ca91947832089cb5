"""What the tests of the file formats share."""

import datasets

import feedmill


def load(kind, files, **options):
    return feedmill.load_dataset(kind, data_files=files, split="train", **options)


def columns(kind, files, **options):
    return load(kind, files, **options).to_dict()


def assert_as_peer(kind, files, cache, features=None, **options):
    """`features`, if given, makes them with either library."""
    peer_cache = str(cache.parent / "peer")
    ours, theirs = (
        library.load_dataset(
            kind,
            data_files=files,
            split="train",
            features=features and library.Features(features(library)),
            cache_dir=cache_dir,
            **options,
        )
        for library, cache_dir in [(feedmill, None), (datasets, peer_cache)]
    )
    assert list(ours.features.to_dict().items()) == list(theirs.features.to_dict().items())
    assert repr(list(ours)) == repr(list(theirs))

"""Runs drawn chains of operations on drawn data, here and in `datasets`, and compares each step.

Set FEEDMILL_EXAMPLES for a longer search.
"""

import copy
import datetime
import itertools
import os
import pickle
import tempfile

import datasets
from hypothesis import HealthCheck, Phase, given, note, settings
from hypothesis import strategies as st

import feedmill
from oracle import assert_same, class_label, list_of, twins, value

LIBRARIES = (feedmill, datasets)
SCALARS = {
    "bool": st.booleans(),
    "int8": st.integers(-128, 127),
    "int64": st.integers(-3, 3) | st.integers(-(2**63), 2**63 - 1),
    "uint32": st.integers(0, 2**32 - 1),
    "float32": st.floats(width=32, allow_nan=False),
    "float64": st.floats(allow_nan=False) | st.just(float("nan")),
    "string": st.sampled_from(["", "a", "b"]) | st.text(max_size=20),
    "large_string": st.text(max_size=3),
    "binary": st.binary(max_size=18),
    "date32": st.dates(),
    "timestamp[us]": st.datetimes(datetime.datetime(1900, 1, 1), datetime.datetime(2200, 1, 1)),
    "decimal128(9, 2)": st.decimals(-1000, 1000, places=2),
}
WIDER = {
    "bool": "int8",
    "int8": "float32",
    "uint32": "int64",
    "int64": "string",
    "float32": "float64",
    "string": "large_string",
    "large_string": "binary",
}
LEAVES = st.sampled_from([*map(value, SCALARS), class_label("no", "Yes", "maybe")])
SPECIAL = st.sampled_from(
    [
        {"_type": "Array2D", "shape": (2, 2), "dtype": "int8"},
        {"_type": "Translation", "languages": ["de", "en"]},
        {"_type": "Json"},
    ]
)
NESTED = st.recursive(
    LEAVES,
    lambda inner: st.one_of(
        inner.map(list_of),
        inner.map(lambda feature: {"_type": "LargeList", "feature": feature}),
        LEAVES.map(lambda feature: list_of(feature, length=2)),
        st.dictionaries(st.sampled_from("xyz"), inner, min_size=1),
    ),
    max_leaves=3,
)
# At most one special column, since the peer cannot save Json beside a Translation.
SCHEMAS = st.builds(
    dict.__or__,
    st.dictionaries(st.sampled_from("abc"), LEAVES | NESTED, min_size=1),
    st.dictionaries(st.just("d"), SPECIAL),
)
SEEDS = st.integers(0, 99)


def values_of(feature):
    match feature.get("_type"):
        case "Value":
            present = SCALARS[feature["dtype"]]
        case "ClassLabel":
            present = st.integers(0, len(feature["names"]) - 1)
        case "List" | "LargeList":
            sizes = {"min_size": feature.get("length", 0), "max_size": feature.get("length", 3)}
            present = st.lists(values_of(feature["feature"]), **sizes)
        case "Array2D":  # The peer reads all as floats if one is null.
            return st.lists(
                st.lists(SCALARS["int8"], min_size=2, max_size=2), min_size=2, max_size=2
            )
        case "Translation":
            return st.fixed_dictionaries(dict.fromkeys(feature["languages"], SCALARS["string"]))
        case "Json":
            present = st.sampled_from([{}, {"k": 1}, {"l": "s"}, {"k": "s", "l": [True]}])
        case _:
            present = st.fixed_dictionaries({k: values_of(v) for k, v in feature.items()})
    return st.integers(0, 5).flatmap(lambda draw: st.none() if draw == 5 else present)


class Chain:
    """Twins, and the operations on them. Each draws its arguments from the peer's state, and
    returns a function of a library and its dataset, or None if it does not apply."""

    def __init__(self, draw, folder):
        self.draw = draw
        self.folder = folder
        self.names = (f"new{number}" for number in itertools.count())
        features = draw(SCHEMAS)
        rows = draw(st.integers(1, 9))
        columns = {name: self.values(feature, rows) for name, feature in features.items()}
        self.pair = twins(columns, features)

    def values(self, feature, count):
        return self.draw(st.lists(values_of(feature), min_size=count, max_size=count))

    @property
    def rows(self):
        return len(self.pair[1])

    @property
    def features(self):
        return self.pair[1].features.to_dict()

    def column(self, *kinds):
        names = [
            name for name, of in self.features.items() if not kinds or of.get("_type") in kinds
        ]
        return self.draw(st.sampled_from(names)) if names else None

    def columns(self):
        return self.draw(st.lists(st.sampled_from(list(self.features)), min_size=1, unique=True))

    def call(self, method, *arguments, **options):
        note(f"{method} {arguments} {options}")
        return lambda _, dataset: getattr(dataset, method)(*copy.deepcopy(arguments), **options)

    def step(self):
        name = self.draw(st.sampled_from([name for name in dir(self) if name.startswith("do_")]))
        if operation := getattr(self, name)():
            self.pair = tuple(map(operation, LIBRARIES, self.pair))
            assert_same(*self.pair)

    def do_select(self):
        return self.call("select", self.draw(st.lists(st.integers(0, self.rows - 1), max_size=12)))

    def do_slice(self):
        method = self.draw(st.sampled_from(["take", "skip"]))
        return self.call(method, self.draw(st.integers(1, self.rows)) - (method == "skip"))

    def do_shard(self):
        shards = self.draw(st.integers(1, self.rows))
        index = self.draw(st.integers(0, shards - 1))
        return self.call("shard", shards, index, self.draw(st.booleans()))

    def do_repeat(self):
        return self.call("repeat", 2)

    def do_shuffle(self):
        return self.call("shuffle", self.draw(SEEDS))

    def do_sort(self):
        names = list({self.column("Value", "ClassLabel"): 0 for _ in range(2)})
        reverse = [self.draw(st.booleans()) for _ in names]
        nulls = self.draw(st.sampled_from(["at_start", "at_end"]))
        return names != [None] and self.call("sort", names, reverse, nulls)

    def do_split(self):
        if self.rows < 2:
            return None
        size = self.draw(st.integers(1, self.rows - 1) | st.floats(0.01, 0.5))
        split = self.call("train_test_split", size, seed=self.draw(SEEDS))
        part = self.draw(st.sampled_from(["train", "test"]))
        return lambda library, dataset: split(library, dataset)[part]

    def do_batch(self):
        return self.call("batch", self.draw(st.integers(1, 4)))

    def do_flatten_indices(self):
        return self.call("flatten_indices")

    def do_flatten(self):
        # The peer's format goes on naming the columns that are gone.
        return lambda _, dataset: dataset.flatten().with_format(None)

    def do_select_columns(self):
        return self.call("select_columns", self.columns())

    def do_remove_column(self):
        return len(self.features) > 1 and self.call("remove_columns", self.column())

    def do_rename_column(self):
        return self.call("rename_column", self.column(), next(self.names))

    def do_add_column(self):
        dtype = self.draw(st.sampled_from(["bool", "int64", "float64", "string", "binary"]))
        return self.call("add_column", next(self.names), self.values(value(dtype), self.rows))

    def do_add_item(self):
        name = self.column("Value", "ClassLabel")
        return name and self.call("add_item", {name: self.pair[1][0][name]})

    def do_class_encode_column(self):
        name = self.column("Value")
        if name and self.features[name]["dtype"] != "binary":  # The peer prints bytes twice.
            return self.call("class_encode_column", name, True)

    def do_align_labels(self):
        if not (name := self.column("ClassLabel")):
            return None
        names = self.draw(st.permutations(self.features[name]["names"]))
        if len({label.lower() for label in names}) < len(names):
            return None
        align = self.call("align_labels_with_mapping", {k: i for i, k in enumerate(names)}, name)
        return lambda library, dataset: align(library, copy.deepcopy(dataset))  # The peer edits it.

    def do_concatenate(self):
        seed, names = self.draw(SEEDS), self.columns()
        return lambda library, dataset: library.concatenate_datasets(
            [dataset, dataset.shuffle(seed).select_columns(names).take(3)]
        )

    def do_join(self):
        seed, name, new = self.draw(SEEDS), self.column(), next(self.names)
        return lambda library, dataset: library.concatenate_datasets(
            [dataset, dataset.shuffle(seed).select_columns(name).rename_column(name, new)], axis=1
        )

    def do_interleave(self):
        chances = self.draw(st.sampled_from([None, [0.7, 0.3]]))
        seed = self.draw(SEEDS)
        strategy = self.draw(st.sampled_from(["first_exhausted", "all_exhausted"]))
        return lambda library, dataset: library.interleave_datasets(
            [dataset, dataset.shuffle(seed).take(2)], chances, seed, stopping_strategy=strategy
        )

    def do_map(self):
        name, new = self.column(), next(self.names)

        def describe(row, index):
            return {new: {"text": repr(row[name]), "at": [index, index / 2]}}

        return self.call("map", describe, with_indices=True)

    def do_map_batches(self):
        def reverse(batch):
            return {name: values[::-1] for name, values in batch.items()}

        return self.call("map", reverse, batched=True, batch_size=self.draw(st.integers(1, 5)))

    def do_filter(self):
        name, step = self.column(), self.draw(st.integers(2, 4))

        def keep(row, index):
            return index == 0 or (len(repr(row[name])) + index) % step != 0

        return self.call("filter", keep, with_indices=True)

    def do_cast(self):
        def widen(feature):
            if feature.get("_type") == "Value":
                return value(WIDER.get(feature["dtype"], feature["dtype"]))
            return {k: widen(v) if isinstance(v, dict) else v for k, v in feature.items()}

        name = self.column()
        wider = {**self.features, name: widen(self.features[name])}
        note(f"cast {wider}")
        return lambda library, dataset: dataset.cast(library.Features.from_dict(wider))

    def do_pickle(self):
        return lambda _, dataset: pickle.loads(pickle.dumps(dataset))

    def do_save_and_load(self):
        """Each library then reads what it wrote, or what the other did."""
        folders = [f"{self.folder}/{next(self.names)}" for _ in LIBRARIES]
        for dataset, folder in zip(self.pair, folders, strict=True):
            dataset.save_to_disk(folder)
        if self.draw(st.booleans()):
            folders.reverse()
        return lambda library, _: library.load_from_disk(folders[LIBRARIES.index(library)])

    def compare_reads(self):
        ours, theirs = self.pair
        row = self.draw(st.integers(-self.rows, self.rows - 1))
        for key in (row, slice(row, None), slice(None, None, -2), [row % self.rows, 0]):
            assert repr(ours[key]) == repr(theirs[key])
        assert repr(list(ours.iter(3))) == repr(list(theirs.iter(3)))
        assert repr(ours.to_dict()) == repr(theirs.to_dict())
        tables = [dataset.with_format("arrow")[:] for dataset in self.pair]
        assert repr(tables[0].to_pylist()) == repr(tables[1].to_pylist())
        if name := self.column("Value", "ClassLabel"):
            flat = [dataset.flatten_indices() for dataset in self.pair]
            assert repr(flat[0].unique(name)) == repr(flat[1].unique(name))

    def compare_arrays(self):
        """By value, and without float64 or nulls, which the peer narrows to float32."""
        for name, feature in self.features.items():
            leaf = feature.get("feature", feature)
            exact = leaf.get("dtype") in ("bool", "int8", "int64", "uint32", "float32")
            if not (exact or "names" in leaf) or "None" in repr(self.pair[1][name][:]):
                continue
            for kind in ("numpy", "torch"):
                for key in (0, slice(None)):
                    ours, theirs = (
                        dataset.select_columns(name).with_format(kind)[key][name]
                        for dataset in self.pair
                    )
                    assert layout(ours) == layout(theirs)
            if leaf is feature and "shape" not in leaf:
                ours, theirs = (d.select_columns(name).with_format("pandas")[:] for d in self.pair)
                assert ours.equals(theirs)


def layout(array):
    """The shapes and values of an array or tensor, or of a ragged sequence of them."""
    if isinstance(array, list) or array.dtype == object:
        return [layout(item) for item in array]
    return tuple(array.shape), array.tolist()


@settings(
    max_examples=int(os.environ.get("FEEDMILL_EXAMPLES", "300")),
    derandomize=True,
    database=None,
    deadline=None,
    phases=[Phase.generate, Phase.shrink],
    suppress_health_check=list(HealthCheck),
)
@given(st.data())
def test_chains_of_operations_agree(data):
    with tempfile.TemporaryDirectory() as folder:
        chain = Chain(data.draw, folder)
        assert_same(*chain.pair)
        for _ in range(data.draw(st.integers(2, 6))):
            chain.step()
            if chain.rows == 0:
                return
        chain.compare_reads()
        chain.compare_arrays()

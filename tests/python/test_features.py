"""The feature classes, beside those of `datasets`."""

import copy
import pickle

import datasets
import numpy as np
import pyarrow as pa
import pytest

import feedmill
from feedmill import ClassLabel, Dataset, Features, Value

FEATURES = [
    *(
        f"Value({dtype!r})"
        for dtype in [
            *["null", "bool", "int8", "uint64", "float16", "float", "double", "string", "binary"],
            *["large_string", "large_binary", "string_view", "binary_view", "date32", "date64"],
            *["time32[ms]", "time64[ns]", "duration[s]", "timestamp[ns]", "fixed_size_binary[3]"],
            *["timestamp[us, tz=America/New_York]", "decimal128(4, -2)", "decimal256(50, 2)"],
        ]
    ),
    "Value('int32', id='name')",
    "ClassLabel(names=['a', 'b \"é\\n', '\"_type\":\"Json'])",
    "ClassLabel(3)",
    "ClassLabel(names=[4, 2])",
    "List(ClassLabel(2), length=3)",
    "LargeList([Json(decode=False)])",
    "[{'b': Json(), 'a': [Value('int8')]}]",
    "{'_type': Value('string'), 'dtype': {'inner': Translation(['fr', 'de'])}}",
    "{}",
    "Sequence(Value('string'), 2)",
    "Sequence({'a': Value('string'), 'b': ClassLabel(2)})",
    "Sequence({'a': List(Value('string'))})",
    "Array2D([None, 2], 'float32')",
    "List(Array3D((1, 2, 3), 'uint8'))",
    "Array4D((1, 2, 3, 4), 'bool')",
    "Array5D(shape=(1, 2, 3, 4, 5), dtype='int64')",
    "TranslationVariableLanguages(['fr', 'de', 'fr'])",
    "Image('RGB')",
    "Audio(sampling_rate=16000, decode=False)",
    *["Video(seek_mode='approximate')", "Pdf()", "Nifti()", "Mesh()", "BioSequence('genbank')"],
]


def in_both(feature):
    return [
        library.Features(x=eval(feature, dict(vars(library.features))), last=library.Value("int8"))
        for library in (feedmill, datasets)
    ]


@pytest.mark.parametrize("feature", FEATURES)
def test_descriptions(feature):
    ours, theirs = in_both(feature)
    assert repr(ours) == repr(theirs)
    assert ours == theirs == Features(theirs)
    assert ours.to_dict() == theirs.to_dict()
    assert repr(ours.flatten()) == repr(theirs.flatten())
    assert repr(ours.flatten(2)) == repr(theirs.flatten(2))
    for same in (
        Features.from_dict(theirs.to_dict()),
        ours.copy(),
        pickle.loads(pickle.dumps(ours)),
    ):
        assert isinstance(same, Features)
        assert same == ours


@pytest.mark.parametrize("feature", FEATURES)
def test_arrow_schemas(feature):
    ours, theirs = in_both(feature)
    assert ours.type == theirs.type
    assert Features.from_arrow_schema(theirs.arrow_schema) == ours
    assert datasets.Features.from_arrow_schema(ours.arrow_schema) == theirs
    bare = theirs.arrow_schema.remove_metadata()
    assert Features.from_arrow_schema(bare) == datasets.Features.from_arrow_schema(bare)
    assert Dataset.from_dict({"x": [None], "last": [1]}, ours).features == ours


def test_metadata_that_no_longer_fits_is_passed_over():
    schema = Features(x=ClassLabel(2)).arrow_schema
    assert Features.from_arrow_schema(schema.set(0, pa.field("x", pa.utf8()))) == {
        "x": Value("string")
    }
    for damaged in ("{", '{"info": {"features": {"x": {"_type": "Unknown"}}}}'):
        found = Features.from_arrow_schema(schema.with_metadata({"huggingface": damaged}))
        assert found == {"x": Value("int64")}


def test_old_descriptions():
    text = {"dtype": "string", "id": None, "_type": "Value"}
    old = {
        "label": {"num_classes": 2, "names": ["a", "b"], "names_file": None, "_type": "ClassLabel"},
        "answers": {"feature": {"text": text}, "length": -1, "id": None, "_type": "Sequence"},
        "words": {"feature": text, "length": -1, "id": None, "_type": "Sequence"},
        "turns": [{"text": text}],
    }
    assert repr(Features.from_dict(old)) == repr(datasets.Features.from_dict(old))
    with pytest.raises(ValueError, match="Unknown"):
        Features.from_dict({"x": {"_type": "Unknown"}})


@pytest.mark.parametrize(
    "values",
    [
        pa.array([[("a", 1)], None, []], pa.map_(pa.utf8(), pa.int8())),
        pa.array(
            [[{"m": [(1, [2.5])]}]],
            pa.list_(pa.struct({"m": pa.map_(pa.int8(), pa.list_(pa.float32()))})),
        ),
        pa.array([b"ab", None], pa.binary(2)),
        pa.array([[1], None, [2, 3]], pa.list_view(pa.int8())),
        pa.array([(1, 2, 3)], pa.month_day_nano_interval()),
        pa.array([1, None], pa.decimal32(5, 2)),
        pa.array([b"0123456789abcdef"], pa.uuid()),
        pa.UnionArray.from_sparse(
            pa.array([0, 1], pa.int8()), [pa.array([1, 2]), pa.array(["a", "b"])]
        ),
        pa.RunEndEncodedArray.from_arrays([2, 3], ["a", "b"]),
        pa.FixedShapeTensorArray.from_numpy_ndarray(np.ones((2, 2, 2))),
    ],
    ids=lambda values: str(values.type),
)
def test_any_arrow_type_passes_through(values):
    made = Dataset(pa.table({"x": values}))
    features = Features.from_dict(made.features.to_dict())
    assert features.type.field("x").type == values.type
    for same in (made, made.cast(features), Dataset.from_dict({"x": values}, features)):
        assert pa.table(same)["x"].combine_chunks() == values


def test_maps_from_python_values():
    features = Features.from_arrow_schema(pa.schema({"x": pa.map_(pa.utf8(), pa.int8())}))
    made = Dataset.from_dict({"x": [{"a": 1}, [("b", 2), ["c", None]], None]}, features)
    assert pa.table(made)["x"].to_pylist() == [[("a", 1)], [("b", 2), ("c", None)], None]
    with pytest.raises(ValueError, match="key"):
        Dataset.from_dict({"x": [{None: 1}]}, features)


def outcome(expression, library):
    try:
        return repr(eval(expression, dict(vars(library), np=np)))
    except (ValueError, TypeError, KeyError, RuntimeError) as error:
        return type(error)


LABELS = "ClassLabel(names=['no', 'yes'])"
ROWS = f"Features(a=[{LABELS}], b={{'c': Json(), 'd': Value('string')}})"


@pytest.mark.parametrize(
    "expression",
    [
        *(f"Value({dtype!r})" for dtype in ["text", "json", "time32[us]", "decimal128(99, 1)"]),
        *(f"ClassLabel({arguments})" for arguments in ["", "3, ['a']", "names=['a', 'a']"]),
        "ClassLabel(names={'a'})",
        *(f"{LABELS}.str2int({name})" for name in ["'yes'", "[' no', 1, '-1']", "'2'", "'x'", "1"]),
        *(f"{LABELS}.int2str({label})" for label in ["1", "np.array([1, 0])", "-1", "2", "0.5"]),
        *(f"{LABELS}.encode_example({label})" for label in ["'yes'", "-1", "-2", "2"]),
        f"{LABELS}.num_classes, {LABELS}.dtype, {LABELS}.pa_type, Value('int8')(), Json().pa_type",
        "isinstance(Sequence(Value('int8')), List), isinstance(List(Value('int8')), Sequence)",
        "List(Value('int8')) == LargeList(Value('int8')), Value('int8') == Value('int8', id='a')",
        "Features(a=Array2D((1, 2, 3), 'int8')).type",
        "Features(a=Array2D((1, None), 'int8')).type",
        "Json(decode=False).decode_example('1')",
        f"{ROWS}.encode_example({{'a': ['yes'], 'b': {{'c': {{'k': [1]}}, 'd': 5}}}})",
        f"{ROWS}.encode_example({{'b': {{'c': 'word'}}}})",
        f"{ROWS}.encode_example(None)",
        f"{ROWS}.encode_batch({{'a': [['no'], None], 'b': [None, {{'c': '[1]'}}]}})",
        f"{ROWS}.encode_batch({{'a': []}})",
        f"{ROWS}.encode_column([['no', 'yes']], 'a')",
        f"{ROWS}.decode_example({{'b': {{'c': '[1]', 'd': '[1]'}}}})",
        f"{ROWS}.decode_batch({{'a': [[1]], 'b': [{{'c': None, 'd': 'x'}}, None]}})",
        f"{ROWS}.decode_column([{{'c': '2', 'd': 'x'}}], 'b')",
        f"{ROWS}.reorder_fields_as(Features(b=dict(d=Json(), c=Json()), a=[Json()]))",
        f"{ROWS}.reorder_fields_as(Features(b=dict(d=Json()), a=[Json()]))",
        f"{ROWS}.reorder_fields_as(Features(b=dict(d=Json(), c=Json()), a=Json()))",
    ],
)
def test_methods(expression):
    assert outcome(expression, feedmill) == outcome(expression, datasets)


def test_names_file(write):
    assert ClassLabel(names_file=write("names.txt", " a\n\nb\n")).names == ["a", "b"]


def test_copies_are_deep():
    features = Features(x={"y": ClassLabel(2)})
    for other in (features.copy(), copy.deepcopy(features)):
        other["x"]["y"].names.append("more")
        assert features == {"x": {"y": ClassLabel(2)}} != other


def test_what_is_no_feature_or_out_of_scope():
    with pytest.raises(TypeError, match="not a feature"):
        Features(x="string")
    with pytest.raises(NotImplementedError, match="decode=False"):
        Features(x=feedmill.Image()).decode_example({"x": {"bytes": b"", "path": None}})

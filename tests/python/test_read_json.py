import json
import math
import random

import pytest

import feedmill
from feedmill import Features, Value
from loading import assert_as_peer, columns, load

AS_THE_PEER = [
    ('{"a":1,"b":"x\\u00e9\\n"}\r\n\n{"b":null,"a":2.5,"c":[true]}', {}),
    ('{\n"a":[1,2],\n"b":{"x":[]}\n}\n{\n"a":[],\n"b":null\n}', {}),
    ('{"a":1}{"a":2} {"a":3}', {}),
    ('{"a":{"x":1}}\n{"a":{"y":1}}\n', {}),
    ('{"a":{"x":1,"y":2}}\n{"a":{"y":1,"x":null}}\n', {}),
    ('{"a":{},"b":[1,"x"],"c":1}\n{"a":{},"b":[],"c":true}\n', {}),
    ('{"a":{"x":1}}\n{"a":{"y":1}}\n', {"on_mixed_types": None}),
    ('[{"a":"],"}, {"b":[{"c":1}]}]', {}),
    ('["a", null, "b"]', {}),
    ("[[1,2],[3]]", {}),
    ('{"v":{"d":1},"s":"\\"d\\":","d":[{"x":{"a":1}},{"x":{"b":"c"}}],"z":[1]}', {"field": "d"}),
    ('{"\\u00e9":["a","b"]}', {"field": "é"}),
    ('{"d":{"a":[1,2],"b":["x","y"]}}', {"field": "d"}),
    ('{"d":[[1,"x"],[3,"y"]]}', {"field": "d"}),
]


@pytest.mark.parametrize(("content", "options"), AS_THE_PEER)
def test_rows_and_features_are_the_peers(write, cache, content, options):
    assert_as_peer("json", write("in.json", content), cache, **options)


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


@pytest.mark.parametrize(
    "values",
    [
        ["1987-06-05", "2003-02-01T04:05:06+02:00"],
        [5, "five", "5", "true", None, 1.5, 1.0],
        [2**62 + 1, None, -4],
        [2**64 - 1, 1],
        [2**64 - 1, -1],
        [2**53 + 1, 0.5],
        [10**30, 1],
        [0.1 + 0.2, 1e-320, math.inf, -math.inf, math.nan],
        [[None, 1], None, [], [2, None]],
        [[], [[]], [[1], None]],
        [{"x": 1}, {"x": None}, None],
        [{"x": 1}, {"x": 1, "y": None}, {}],
        [{"x": {"y": 1}}, {"x": {"y": "1"}}, {"x": [1]}],
        [json.loads("[" * 100 + "]" * 100), None],
    ],
)
def test_values_come_back_as_written_in_one_file_or_across_files(write, values):
    rows = [{"v": value} for value in values]
    apart = [write(f"{n}.jsonl", lines([row])) for n, row in enumerate(rows)]
    assert repr(list(load("json", write("all.jsonl", lines(rows))))) == repr(rows)
    assert repr(list(load("json", apart))) == repr(rows)
    assert repr(list(load("json", apart[::-1]))) == repr(rows[::-1])


def test_escapes_in_long_strings(write, cache, each_simd_target):
    draw = random.Random(0)
    pieces = [*'\\\\\\""\n\t\r/nrtu', "word ", "\b", "é😀"]
    weights = [*[100] * (len(pieces) - 2), 1, 1]
    texts = ["".join(draw.choices(pieces, weights, k=draw.randrange(600))) for _ in range(500)]
    path = write("in.jsonl", lines({"t": text} for text in texts).replace("/", "\\/"))
    for target in each_simd_target():
        assert columns("json", path, cache_dir=cache / target)["t"] == texts


def draw_value(draw, depth):
    kinds = [None, True, 3, -(2**60), 2**63, 0.5, 'é"\\\n', [], {}]
    kind = kinds[
        draw.randrange(9 if depth else 7) if draw.random() < 0.3 else (8 - depth if depth else 2)
    ]
    if kind == []:
        return [draw_value(draw, depth - 1) for _ in range(draw.randrange(3))]
    if kind == {}:
        return {key: draw_value(draw, depth - 1) for key in "xy" if draw.random() < 0.95}
    return kind


def test_types_do_not_depend_on_how_rows_fall_into_files(write):
    for seed in range(40):
        draw = random.Random(seed)
        rows = [{key: draw_value(draw, draw.randrange(3)) for key in "abc"} for _ in range(3)]
        together = load("json", write("all.jsonl", lines(rows)), keep_in_memory=True)
        files = [write(f"{n}.jsonl", lines([row])) for n, row in enumerate(rows)]
        apart = load("json", files, keep_in_memory=True)
        assert list(together) == list(apart) == rows
        assert together.features == apart.features


@pytest.mark.parametrize("layout", ["lines", "array", "indented", "field"])
def test_large_files_widen_their_first_rows(write, layout):
    rows = [{"n": n, "t": '},\n{"]' * (n % 9), "m": n, "late": None} for n in range(20_000)]
    rows.append({"n": 0.5, "t": "x" * 600_000, "m": "text", "late": [1]})
    content = {
        "lines": lambda: lines(rows),
        "array": lambda: json.dumps(rows),
        "indented": lambda: "\n".join(json.dumps(row, indent=1) for row in rows),
        "field": lambda: json.dumps({"before": rows, "rows": rows, "after": rows}),
    }[layout]()
    options = {"field": "rows"} if layout == "field" else {}
    assert list(load("json", write("in.json", content), **options)) == rows


def test_field_that_first_appears_in_a_later_file(write):
    files = [
        write("a.jsonl", '{"id": 1}\n'),
        write("b.jsonl", "{}"),
        write("c.jsonl", '{"note": "new", "id": 2}\n'),
    ]
    assert columns("json", files) == {"id": [1, None, 2], "note": [None, None, "new"]}


def test_object_of_like_records_loads_as_rows(write):
    records = {f"rec{n:03d}": {"city": f"town{n}", "size": n} for n in range(60)}
    rows = [{"key": key, **record} for key, record in records.items()]
    assert list(load("json", write("in.json", json.dumps(records, indent=1)))) == rows
    assert list(load("json", write("f.json", json.dumps({"f": records})), field="f")) == rows
    assert list(load("json", write("in.jsonl", json.dumps(records)))) == [records]
    unlike = {"a": {"x": 1}, "b": {"y": 2}}
    assert list(load("json", write("unlike.json", json.dumps(unlike)))) == [unlike]
    keyed = write("keyed.json", '{"a": {"key": 1}, "b": {"key": 2}}')
    assert columns("json", keyed) == {"_key": ["a", "b"], "key": [1, 2]}


def test_features_decide_the_types(write, cache):
    def features(library):
        value = library.Value
        return {
            "absent": value("int8"),
            "id": value("string"),
            "raw": value("string"),
            "when": value("timestamp[s]"),
            "tags": library.List(library.ClassLabel(names=["a", "b"])),
            "box": {"x": value("float32"), "y": value("int16")},
            "any": library.Json(),
        }

    row = {
        "id": 1,
        "raw": {"x": [1]},
        "when": "2020-01-02",
        "tags": ["b"],
        "box": {"y": 2, "x": 1},
        "any": {"k": 1},
    }
    assert_as_peer("json", write("in.jsonl", lines([row])), cache, features)


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ('{"a":1}\n{"a":2}\n{"a":', {}, "line 3"),
        ('{"a":1}\n{"a":2\n{"a":3}\n', {}, "line 2"),
        ('{"a":1}\nnull\n', {}, "line 2"),
        ('{"a":1}\n{"a":tru}\n', {}, "line 2"),
        ('{"a":1}\n{"a":1x}\n', {}, "line 2"),
        ('{"a":1}\n{"a":007}\n', {}, "line 2"),
        ('{"a":""}\n{"a":"\\ud800"}\n', {}, "line 2: .*surrogate"),
        ('{"a":1}\n{"a":["\\x"]}\n', {}, "line 2: .*escape"),
        ('{"a":1}\n{"a":1,"a":2}\n', {}, "line 2: .*twice"),
        ('[{"a":1},\n{"a":2}', {}, "line 2: .*cut off"),
        ('[{"a":1}\n{"a":2}]', {}, "line 1"),
        ("[1 2]", {}, "line 1"),
        (b'{"a":1}\n{"a":"\xe9"}', {}, "line 2: .*encoding="),
        ('{"a":' + "[" * 2000 + "]" * 2000 + "}", {}, "line 1: .*nest"),
        ('{"e":[],"f":1}', {"field": "d"}, r"no field 'd' among \[\"e\", \"f\"\]"),
        ('{"d":[1],', {"field": "d"}, "cut off"),
        ('{"d":[1]}\n{"d":[2]}', {"field": "d"}, "line 2"),
        ('{"d":{"a":[1],"b":[]}}', {"field": "d"}, "the column 'b' has 0 values"),
        ('{"a":1}\n{"b":1}', {"features": Features(a=Value("int8"))}, "line 2: .*'b' is not among"),
        ('{"a":1}\n{"a":1.5}', {"features": Features(a=Value("int8"))}, "line 2"),
    ],
)
def test_errors_name_the_place(write, content, options, message):
    with pytest.raises(feedmill.exceptions.DatasetGenerationError, match=rf"in\.json.*{message}"):
        load("json", write("in.json", content), **options)


def test_mixed_types_can_be_refused(write):
    with pytest.raises(Exception, match="'a' has values of several types"):
        load("json", write("in.jsonl", '{"a":1}\n{"a":"x"}'), on_mixed_types=None)

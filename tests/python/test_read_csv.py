import csv
import io
import math
import random

import pytest

import feedmill
from feedmill import ClassLabel, Features, Value
from loading import assert_as_peer, columns, load

AS_THE_PEER = [
    ("a,b,c,d\n1,x,True,\n-2,,false,\n", {}),
    ("a,a,,a.1\n1,2,3,4\n", {}),
    ("a,b\nx\ny,z\n\n  \n,\n", {}),
    ('a,b\r\n 1 , x\r+2,y "q" z\n"3","q\r\n""r"""', {}),
    ("a\n18446744073709551615\n1\n", {}),
    ("a\ninf\n1e3\n.5\n5.\n-Infinity\nNA\n0.25\n", {}),
    ("1,2\n3,4\n", {"header": None}),
    ("x\n\ny,z\na,b\n3,4\n", {"header": 2}),
    ("a,b\n3,4\n", {"header": 0, "names": ["x", "y"]}),
    ("1;x\n2;y\n", {"delimiter": ";", "column_names": ["n", "w"]}),
    ("a,b,c\n3,4,5\n", {"usecols": ["c", "a"]}),
    ("3,4,5\n", {"usecols": [0, 2], "names": ["x", "y"]}),
    ("title\n\na,b\n1,2\n3,4\n", {"skiprows": 2, "nrows": 1}),
    ("a\n1\n2\n3\n", {"skiprows": [1, 3], "chunksize": 5, "index_col": False}),
    ("a,b\n3,\n", {"na_filter": False}),
    ("a,b\n3,\nNA,x\n", {"keep_default_na": False}),
    ("a,b\n0.5,?\n-9.0,x\n", {"na_values": ["?", -9]}),
    ("a,b\n?,?\nx,x\n", {"na_values": {"b": "?"}}),
    ("a\nyes\nno\n", {"true_values": ["yes"], "false_values": ["no"]}),
    ('#c\na,b\n3,"#"\n#y\n4,z#x\n', {"comment": "#"}),
    ("a,b\n\nx,y\n", {"skip_blank_lines": False}),
    (" a b\n3 \t 4 \n", {"sep": r"\s+"}),
    ("a::b\nx:y::4\n", {"sep": "::"}),
    ('a, b\n1, "x, y"\n', {"skipinitialspace": True}),
    ("a;b\n1.234,5;2.000\n", {"sep": ";", "decimal": ",", "thousands": "."}),
    ('a\tb\n"x\t"y" z\n', {"sep": "\t", "quoting": csv.QUOTE_NONE}),
    ("a,b\n'x\\'y',p\\,q\n", {"quotechar": "'", "escapechar": "\\", "doublequote": False}),
    ("a,b~x\ny,2~", {"lineterminator": "~"}),
    ("a,b\n1,2\n3,4,5\n6,7\n", {"on_bad_lines": "skip"}),
    ("a\tb\n1\t2\n", {"dialect": "excel-tab"}),
]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("content", "options"), AS_THE_PEER)
def test_rows_and_features_are_the_peers(write, cache, content, options):
    assert_as_peer("csv", write("in.csv", content), cache, **options)


@pytest.mark.parametrize(
    "dialect",
    [
        {},
        {"quoting": csv.QUOTE_ALL, "delimiter": ";"},
        {"escapechar": "\\", "doublequote": False, "quoting": csv.QUOTE_ALL},
    ],
)
def test_any_text_survives_the_cuts_between_chunks(write, cache, dialect, each_simd_target):
    draw = random.Random(0)
    pieces = ['"', ",", ";", "\n", "\r\n", "\r", "é", " ", "\\", "NA", "w" * 40]
    rows = [
        ["".join(draw.choices(pieces, k=draw.randint(1, 6))) for _ in "ab"] for _ in range(20_000)
    ]
    text = io.StringIO()
    csv.writer(text, **dialect).writerows([["a", "b"], *rows])
    path = write("in.csv", text.getvalue())
    expected = {"a": [row[0] for row in rows], "b": [row[1] for row in rows]}
    for target in each_simd_target():
        assert columns("csv", path, cache_dir=cache / target, **dialect) == expected


TYPED = [
    (["00731", "48210"], ["00731", "48210"]),
    (["0", "12", "+1"], [0, 12, 1]),
    (["+14155550123", "1"], ["+14155550123", "1"]),
    (["NA", "null", "tree", ""], ["NA", "null", "tree", None]),
    (["NA", "None"], ["NA", "None"]),
    (["NA", '""', str(2**62 + 1)], [None, None, 2**62 + 1]),
    (['""', "x"], ["", "x"]),
    (["", "1", "2.5"], [None, 1.0, 2.5]),
    (["1.50", "12b"], ["1.50", "12b"]),
    ([str(2**53 + 1), "0.5"], [str(2**53 + 1), "0.5"]),
    (["1", str(2**64 - 1)], [1, 2**64 - 1]),
    (["-1", str(2**64 - 1)], ["-1", str(2**64 - 1)]),
    (["1", str(2**64)], ["1", str(2**64)]),
    (["1", "12e999"], ["1", "12e999"]),
    (["TRUE", "1"], ["TRUE", "1"]),
    (["NaN", "true"], [None, True]),
    (["0.1", "0.30000000000000004", "-inf"], [0.1, 0.1 + 0.2, -math.inf]),
]


@pytest.mark.parametrize(("written", "values"), TYPED)
def test_no_value_changes_in_one_file_or_across_files(write, written, values):
    lines = [f"{text},x\n" for text in written]
    together = write("all.csv", "v,w\n" + "".join(lines))
    apart = [write(f"{n}.csv", "v,w\n" + line) for n, line in enumerate(lines)]
    assert repr(columns("csv", together)["v"]) == repr(values)
    assert repr(columns("csv", apart)["v"]) == repr(values)
    assert repr(columns("csv", apart[::-1])["v"]) == repr(values[::-1])


def test_column_that_turns_to_text_far_down(write):
    values = [str(n) for n in range(150_000)] + ["12b"]
    assert columns("csv", write("in.csv", "flat\n" + "\n".join(values))) == {"flat": values}


def test_rows_are_counted_across_chunks(write):
    path = write("in.csv", "n\n" + "".join(f"{n}\n" for n in range(200_000)))
    kept = columns("csv", path, skiprows=[1, 100_001], nrows=120_000)["n"]
    assert kept == [n for n in range(120_002) if n not in (0, 100_000)]
    assert columns("csv", path, skiprows=199_999) == {"199998": [199_999]}


def test_files_may_differ_in_their_columns(write):
    files = [write("a.csv", "a,b\n1,x\n"), write("b.csv", "c,a\ntrue,2\n"), write("c.csv", "d\n")]
    assert columns("csv", files) == {
        "a": [1, 2],
        "b": ["x", None],
        "c": [None, True],
        "d": [None, None],
    }


def test_features_decide_the_types(write, cache):
    def features(library):
        mood = library.ClassLabel(names=["calm", "cross"])
        kinds = {"note": "string", "n": "int8", "x": "float32", "ok": "bool"}
        return {"mood": mood} | {name: library.Value(kind) for name, kind in kinds.items()}

    path = write("in.csv", "note,mood,n,x,ok\n012,cross,007,1,1\n34,0,2.0,,0\n")
    assert_as_peer("csv", path, cache, features)


@pytest.mark.parametrize(
    "content",
    [
        "a;b\n1;x\n",
        "a\tb\r1\tx\r",
        "\ufeffsep=;\r\na;b\r\n1;x\r\n",
        "a,b\n1,x,\n",
        "\n a , b\n\n1,x",
    ],
)
def test_ordinary_variants_give_the_clean_rows(write, content):
    assert columns("csv", write("in.csv", content)) == {"a": [1], "b": ["x"]}


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ('a,b\r\n"x\r\ny",2\r\n3,4,5\r\n', {}, "line 4: the row has 3 fields and not 2"),
        ("Report\na,b\n1,2\n", {}, "line 2: .*skiprows="),
        ("Report,,\na,b,c\n1,2,3\n", {}, "line 1: .*title"),
        ('a,b\n1,"x\n2,y\n', {"on_bad_lines": "skip"}, "line 2: a quote is never closed"),
        ('a\tb\n"Hi" she said\t1\n', {}, "line 2: .*QUOTE_NONE"),
        (b"a\n1\n\xe9\n", {}, "line 3: .*encoding="),
        ("a\n1\n", {"usecols": ["b"]}, "line 1: usecols has 'b'"),
        ("a\n1\nx\n", {"features": Features(a=Value("int64"))}, "line 3: 'x' in the column 'a'"),
        ("a\n1\n300\n1\n", {"features": Features(a=Value("int8"))}, "line 3: .*300"),
        ("a\nx\ny\n", {"features": Features(a=ClassLabel(names=["x"]))}, "line 3"),
        (
            "a\n1\n",
            {"features": Features(b=Value("int64"))},
            r"the features have the columns \[b\]",
        ),
    ],
)
def test_errors_name_the_place(write, content, options, message):
    with pytest.raises(feedmill.exceptions.DatasetGenerationError, match=rf"in\.csv.*{message}"):
        load("csv", write("in.csv", content), **options)


def test_bad_lines_can_be_warnings(write):
    with pytest.warns(UserWarning, match="3,4"):
        assert columns("csv", write("in.csv", "a\n1\n3,4\n"), on_bad_lines="warn") == {"a": [1]}


@pytest.mark.parametrize(
    "options",
    [
        {"index_col": 0},
        {"converters": {"a": int}},
        {"skipfooter": 1},
        {"quoting": 2},
        {"delimiter": "[,;]"},
    ],
)
def test_options_that_are_not_built_say_so(write, options):
    with pytest.raises(NotImplementedError, match=next(iter(options))):
        load("csv", write("in.csv", "a\n1\n"), **options)

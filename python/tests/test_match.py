import io
import pickle

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import scipy.sparse
from conftest import skip_or_fail

import headrace
from headrace import InputError, Matcher, RuleSet

PATTERNS = ["^$", r"\d+", "(?i)é", "b$"]
RECORDS = ["", "a1b", None, "É", "none", "é\nb"]
EXPECTED = [[0], [1, 3], [], [2], [], [2, 3]]


@pytest.fixture(params=["cpu", "cuda"])
def matcher(request):
    try:
        return Matcher(RuleSet.compile(PATTERNS), device=request.param)
    except headrace.DeviceError as error:
        skip_or_fail(str(error), "HEADRACE_REQUIRE_GPU")


def rows(matrix):
    return [np.flatnonzero(row).tolist() for row in matrix.toarray()]


@pytest.mark.parametrize(
    "convert",
    [
        list,
        iter,
        lambda records: np.array(records, object),
        lambda records: [record and record.encode() for record in records],
        pa.array,
        lambda records: pa.array(records, pa.large_string()),
        lambda records: pa.array(records, pa.binary()),
        lambda records: pa.array(records, pa.string_view()),
        lambda records: pa.array(records).dictionary_encode(),
        lambda records: pa.chunked_array([records[:2], [], records[2:3], records[3:]], pa.string()),
        lambda records: pa.array(["1", *records, "2"])[1:-1],
    ],
)
def test_every_kind_of_records_gives_the_same_matrix(matcher, convert):
    found = matcher.scan(convert(RECORDS))
    assert isinstance(found, scipy.sparse.csr_array) and found.dtype == bool and found.shape == (6, 4)
    assert rows(found) == EXPECTED


@pytest.mark.parametrize("missing", [None, np.nan, pd.NA])
@pytest.mark.parametrize(
    "dtype",
    [object, "category", pd.Series(["a"]).dtype, "string[python]", "string[pyarrow]", pd.ArrowDtype(pa.large_string())],
    ids=str,
)
def test_missing_values_of_pandas_match_nothing(matcher, missing, dtype):
    records = [missing if record is None else record for record in RECORDS]
    column = pd.Series(records, index=["columns", *"edcba"], dtype=object).astype(dtype)
    for given in (column, column.array, column.to_numpy(), column.tolist(), pd.Index(column)):
        assert rows(matcher.scan(given)) == EXPECTED
    assert rows(matcher.scan(pd.concat([column, column])[2:])) == EXPECTED[2:] + EXPECTED


@pytest.mark.parametrize("options", [{}, {"dtype_backend": "numpy_nullable"}, {"dtype_backend": "pyarrow"}])
def test_a_column_of_empty_cells(matcher, options):
    column = pd.read_csv(io.StringIO("id,text\n1,\n2,\n"), **options)["text"]
    assert rows(matcher.scan(column)) == rows(matcher.scan(pa.array(column))) == [[], []]


@pytest.mark.parametrize(
    ("given", "advice"),
    [
        ({"failure": "err"}, r"values\(\)"),
        ({"a", "b"}, "sorted"),
        (frozenset("ab"), "sorted"),
        (pd.DataFrame({"failure": ["err"]}), "one of its columns"),
        (pa.table({"failure": ["err"]}), "one of its columns"),
        ("err", "in a list"),
        (bytearray(), "in a list"),
        (np.array("err"), "in a list"),
    ],
)
def test_what_iterates_over_the_wrong_strings_is_refused(given, advice):
    scan = Matcher(RuleSet.compile(["err"]), device="cpu").scan
    for call in (scan,) if isinstance(given, dict) else (RuleSet.compile, scan):
        with pytest.raises(InputError, match=advice):
            call(given)
    with pytest.raises(InputError, match="must be a RuleSet"):
        Matcher(given)


def test_patterns_keep_their_order():
    named = {"z": "err", "a": "warn"}
    for given in (named.values(), pd.Series(named), dict.fromkeys(named.values()).keys()):
        assert RuleSet.compile(given).patterns == ["err", "warn"]
    with pytest.raises(InputError, match="splitlines"):
        RuleSet.compile(io.StringIO("err\nwarn\n"))


def test_records_in_a_buffer_or_none_at_all(matcher):
    assert rows(matcher.scan(b"-1bb", [1, 2, 2, 4])) == [[1], [0], [3]]
    assert rows(matcher.scan(["1", "", "ab"])) == [[1], [0], [3]]
    assert rows(matcher.scan(pa.array(["x", "1", "b"], pa.large_string())[1:])) == [[1], [3]]
    assert rows(matcher.scan(pa.array([""]))) == [[0]]
    for nothing in ([], pa.array([], pa.string()), pa.chunked_array([], pa.string())):
        assert matcher.scan(nothing).shape == (0, 4)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["one string"], "sequence of strings"),
        ([["a", 1]], "str or bytes; got int"),
        ([pd.Series([np.nan, 1.5])], "str or bytes; got float"),
        ([["\ud800"]], "no form in UTF-8"),
        ([pa.array([1])], "Arrow array of int64"),
        ([pa.table({"a": ["b"]})], "one Table"),
        ([b"ab", [0, 3]], "there are 2 bytes"),
        ([b"ab", [0, 1.5]], "must be integers"),
        (["ab", [0, 1]], "buffer of bytes"),
    ],
)
def test_bad_records_are_refused(matcher, arguments, cause):
    with pytest.raises(InputError, match=cause):
        matcher.scan(*arguments)


def test_options_reach_the_rules():
    rules = RuleSet.compile(["A.", b"\xe9", "a"], ignore_case=True, literal=True, bytes=True)
    assert rows(Matcher(rules).scan(["a.", "ab", b"\xe9", b"\xc9"])) == [[0, 2], [2], [1], []]
    assert rows(Matcher(rules, first_only=True).scan(["a."])) == [[0]]
    with pytest.raises(InputError, match="memory"):
        Matcher(rules, memory=100)


def test_every_bad_rule_is_named():
    patterns = ["a", r"(a)\1", "b(?=c)"]
    with pytest.raises(headrace.RuleError, match="look-around") as caught:
        RuleSet.compile(patterns)
    problems = pickle.loads(pickle.dumps(caught.value)).problems
    assert [(problem.rule, problem.position) for problem in problems] == [(1, 3), (2, 1)]
    assert RuleSet.compile(patterns, skip_invalid=True).skipped == problems
    with pytest.warns(UserWarning, match="plain text"):
        RuleSet.compile(["ba{,3}"])


def test_a_set_is_saved_and_pickled(tmp_path):
    rules = RuleSet.compile(PATTERNS)
    rules.save(tmp_path / "rules.hrdb")
    assert [file.name for file in tmp_path.iterdir()] == ["rules.hrdb"]
    for copy in (RuleSet.load(tmp_path / "rules.hrdb"), pickle.loads(pickle.dumps(rules))):
        assert copy.patterns == PATTERNS
        assert rows(Matcher(copy).scan(RECORDS)) == EXPECTED


def test_tables_of_ones_own():
    flip = np.repeat([[1], [0]], 256, axis=1)
    rules = RuleSet.from_tables([(flip, 0, [1]), (flip.astype(np.uint8), 0, [True, False]), (flip, 1, set())])
    assert rows(Matcher(rules).scan(["", "a", "ab"])) == [[1], [0], [1]]
    with pytest.raises(InputError, match="shape"):
        RuleSet.from_tables([(flip.T, 0, [])])
    with pytest.raises(InputError, match="32 bits"):
        RuleSet.from_tables([(flip + 2**32, 0, [])])

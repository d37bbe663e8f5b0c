import pickle

import numpy as np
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
    assert rows(Matcher(rules).scan(["a.", "ab", b"\xc9"])) == [[0, 2], [2], [1]]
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
    with pytest.raises(InputError, match="in a list"):
        RuleSet.compile("abc")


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

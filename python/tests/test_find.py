import pickle
import re

import numpy as np
import pyarrow as pa
import pytest
from conftest import skip_or_fail

import headrace
from headrace import InputError, Matcher, RuleSet

RULES = {"pair": r"(?P<key>\w+)=(?P<value>\d+)?", "word": r"é(\w)", "never": "(?P<text>zebra)"}
RECORDS = ["a=1 b=", None, "", "xéa c=22"]


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    try:
        Matcher(RuleSet.compile([]), device=request.param)
    except headrace.DeviceError as error:
        skip_or_fail(str(error), "HEADRACE_REQUIRE_GPU")
    return request.param


def polars_column(records):
    return pytest.importorskip("polars").Series(records)


@pytest.mark.parametrize("make", [list, pa.array, lambda r: pa.chunked_array([r[:1], r[1:]]), polars_column])
def test_finds_each_match_with_its_groups(device, make):
    matcher = Matcher(RuleSet.compile(RULES), device=device)
    spans = matcher.find(make(RECORDS))
    assert [spans.record.tolist(), spans.rule.tolist()] == [[0, 0, 3, 3], [0, 0, 0, 1]]
    assert [spans.start.tolist(), spans.end.tolist()] == [[0, 4, 5, 1], [3, 6, 9, 4]]
    assert spans.texts() == ["a=1", "b=", "c=22", "éa"]
    assert spans.texts("value") == ["1", None, "22", None]
    assert spans.texts(1, binary=True) == [b"a", b"b", b"c", b"a"]
    assert [bounds.tolist() for bounds in spans.group(2)] == [[2, -1, 7, -1], [3, -1, 9, -1]]
    assert matcher.find(make(RECORDS), first=True).texts() == ["a=1", "c=22", "éa"]
    assert matcher.scan(make(RECORDS)).toarray().tolist() == [[1, 0, 0], [0, 0, 0], [0, 0, 0], [1, 1, 0]]


def test_agrees_with_pythons_re_on_many_records(device):
    patterns = [r"(a+)(b*?)c", r"\b(?:(b)|(c))+", r"(?i)A.{1,3}?(c)$"]
    rng = np.random.default_rng(0)
    records = ["".join(rng.choice(list("aabc "), rng.integers(30))) for _ in range(3000)]
    spans = Matcher(RuleSet.compile(patterns), device=device).find(records)
    expected = [
        (record, rule, match.start(), match[0], match[1])
        for record, text in enumerate(records)
        for rule, pattern in enumerate(patterns)
        for match in re.finditer(pattern, text)
    ]
    assert list(zip(spans.record, spans.rule, spans.start, spans.texts(), spans.texts(1), strict=True)) == expected


def test_arrow_has_a_column_for_each_group():
    spans = Matcher(RuleSet.compile(RULES)).find(RECORDS)
    table = spans.to_arrow().to_pydict()
    assert list(table) == ["record", "rule", "name", "start", "end", "text", "key", "value", "group_text", "group_1"]
    assert (table["name"], table["key"]) == (["pair", "pair", "pair", "word"], ["a", "b", "c", None])
    by_record = spans.to_arrow(by_record=True).to_pydict()
    assert (by_record["record"], by_record["value"]) == ([0, 1, 2, 3], ["1", None, None, "22"])
    raw = Matcher(RuleSet.compile([b"."], bytes=True)).find(b"\xff", [0, 1])
    assert raw.to_arrow(binary=True)["text"].to_pylist() == [b"\xff"]
    with pytest.raises(InputError, match="binary=True"):
        raw.to_arrow()


@pytest.mark.parametrize("records", [[], [None], ["-"], pa.chunked_array([], pa.string())])
def test_nothing_found_is_empty(records):
    spans = Matcher(RuleSet.compile(RULES)).find(records)
    assert (len(spans), spans.texts("key"), len(spans.to_arrow())) == (0, [], 0)
    assert spans.to_arrow(by_record=True)["key"].to_pylist() == [None] * len(records)


def test_what_has_no_places_is_refused():
    with pytest.raises(InputError, match="no rule has a group"):
        Matcher(RuleSet.compile(RULES)).find(RECORDS).group("colour")
    matcher = Matcher(RuleSet.from_tables([(np.zeros((1, 256), int), 0, [0])]))
    with pytest.raises(InputError, match="not where"):
        matcher.find(["a"])
    assert matcher.scan(["a"]).nnz == 1


def test_names_and_options_are_kept():
    rules = pickle.loads(pickle.dumps(RuleSet.compile({"b": "(?P<x>b)()", 7: "c"}, whole_lines=True, multi_line=True)))
    assert (rules.names, rules.group_names(0)) == (["b", "7"], ["x", ""])
    assert Matcher(rules).find(["ab\nb\nc"]).start.tolist() == [3, 5]
    assert Matcher(RuleSet.compile(["caf"], whole_words=True)).find(["café caf"]).start.tolist() == [6]


@pytest.mark.parametrize(
    "name, content, names",
    [
        ("a.toml", "[[rules]]\nid = 'x'\nregex = '010'\n[[rules]]\nid = 'y'\npattern = 'no'\n", ["x", "y"]),
        ("b.YAML", "parsers:\n- regex: 010\n- regex: NO\n  regex_flag: i\n", ["", ""]),
        ("c.json", '\ufeff{"x": "010", "y": "no"}', ["x", "y"]),
        ("d.txt", "010\r\nno\r\n\r\n", ["", "", ""]),
    ],
)
def test_rules_come_from_files(tmp_path, name, content, names):
    if name.endswith("YAML"):
        pytest.importorskip("yaml")
    (tmp_path / name).write_bytes(content.encode())
    rules = RuleSet.from_file(tmp_path / name)
    assert rules.names == names
    assert Matcher(rules).find(["no 010"]).texts() == ["010", "no"]


def test_a_file_tells_what_is_wrong_or_not_honoured(tmp_path):
    with pytest.warns(UserWarning, match="not honoured.*: entropy$"):
        RuleSet.compile([{"id": "a", "regex": "a", "entropy": 3}, {"id": "b", "regex": "b", "entropy": 2}])
    with pytest.raises(headrace.RuleError, match="rule broken, position 0"):
        RuleSet.compile({"broken": "("})
    for content, message in (("{", "line 1"), ("3", "no rules"), ('{"a": {"b": 1}}', "value of 'a'")):
        (tmp_path / "rules.json").write_text(content)
        with pytest.raises(InputError, match=message):
            RuleSet.from_file(tmp_path / "rules.json")


def test_a_failed_write_is_an_os_error():
    with pytest.raises(OSError, match="/dev/full"):
        RuleSet.compile(["a"]).save("/dev/full")

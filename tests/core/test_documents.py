"""Documents as people save and type them."""

import copy
from datetime import date
from typing import Annotated, Literal

import pytest
from pydantic import Field

from levelcast.agents.params import AgentParams, MctsParams
from levelcast.core.documents import Model, Name, parse_yaml, read_json, read_yaml, validate
from levelcast.core.errors import LevelcastError
from levelcast.training.params import AnyNetwork, NetworkParams


class Settings(Model):
    study: str
    last_level: Annotated[str, Field(coerce_numbers_to_str=True)] | None = None
    source: Literal["files", "levels"] = "levels"
    share: float = 0
    first_day: date | None = None
    studio: bool = False
    agents: dict[Name, AgentParams]


TEXT = """\
study: café
last_level: 007
source: files
share: 0.25
first_day: 2025-01-31
studio: true
agents:
  Deep:
    kind: mcts
    attempts: 2000
"""
EXPECTED = Settings(
    study="café",
    last_level="007",
    source="files",
    share=0.25,
    first_day=date(2025, 1, 31),
    studio=True,
    agents={"Deep": MctsParams(attempts=2000)},
)


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        path = tmp_path / "params.yaml"
        path.write_bytes(text.encode(encoding))
        return validate(Settings, read_yaml(path), file=path)

    return read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r", " \t\n\t\n"])
def test_any_editor_may_have_saved_it(read, encoding, line_end):
    assert read(TEXT.replace("\n", line_end), encoding) == EXPECTED


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("  ", "\t"),
        (": ", ":\t"),
        (" ", "\N{NO-BREAK SPACE}"),
        ("source", "\N{ZERO WIDTH SPACE}source"),
        ("007", "\u201c007\u201d"),
        ("study: café", "\u201estudy\u201c: \u201ccafé\u201d"),
        ("last_level", "Last Level"),
        ("kind: mcts\n    attempts", "KIND: MCTS\n    Attempts"),
        ("files", "' Files '"),
        ("2000", "02000"),
        ("2000", "2,000"),
        ("2000", "2 000"),
        ("2000", "2e3"),
        ("2000", "'2000'"),
        *(("0.25", number) for number in ["0,25", "0,250", ".25", "25%", "25,0 %", "2.5e-1"]),
        *(("true", word) for word in ["yes", "Yes", "TRUE", "on", "1"]),
        *(("2025-01-31", day) for day in ["2025/1/31", "31.01.2025", "1/31/2025"]),
        *(("2025-01-31", day) for day in ["31 Jan 2025", "January 31, 2025"]),
        ("  Deep:\n", "  Deep:\n    <<: {attempts: 1, kind: greedy}\n"),
    ],
)
def test_another_spelling_means_the_same(read, old, new):
    assert read(TEXT.replace(old, new)) == EXPECTED


@pytest.mark.parametrize("name", ["010", "7", "1.10", "1.5", "1_0", "0x1F", "1:30", "no", "0,5"])
def test_a_name_that_looks_like_a_number_stays_as_written(read, name):
    assert read(TEXT.replace("007", name)).last_level == name


def test_values_that_no_model_converts_have_their_usual_types():
    values = parse_yaml("a: &x [0, -12, 0.50, 9.80, 1e-3, true, null, no]\nb: {1: *x}")
    expected = [0, -12, 0.5, 9.8, 0.001, True, None, "no"]
    assert values == {"a": expected, "b": {"1": expected}}


@pytest.mark.parametrize("architecture", ["eisen", "edge"])
def test_a_keyword_brings_its_defaults_in_any_letter_case(architecture):
    typed = validate(AnyNetwork, {"Architecture": architecture.upper(), "Batch": "1,024"})
    assert typed == NetworkParams(architecture=architecture, batch=1024)


def test_the_callers_document_is_left_alone():
    document = {"study": "a", "agents": {"a": {"Kind": "MCTS", "attempts": "2,000"}}}
    before = copy.deepcopy(document)
    assert validate(Settings, document).agents["a"] == MctsParams(attempts=2000)
    assert document == before


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("0.25", "1,500", "share: found '1,500'. Give a number, such as"),
        ("2000", "2.000", "line 10: 2.000 can mean 2 or 2000"),
        ("2025-01-31", "01/02/2025", "first_day: .* Write a date such as"),
        ("2025-01-31", "20250131", "first_day: .*Write a date such as"),
        ("0.25", "-1,500", "share: found '-1,500'"),
        ("2025-01-31", "2025-02-31", "first_day: .*Write a date such as"),
        ("2000", "2,5", "attempts: found '2,5'. Give a whole number"),
        ("2000", "2.500", "attempts: found 2.5. Give a whole number"),
        ("2000", "true", "attempts: found 'true'. Give a whole number"),
        ("2000", "", "attempts: has no value"),
        ("true", "maybe", "studio: found 'maybe'. Write true or false"),
        ("café", "2025", "study: found 2025. It should be text: put it in quotes"),
        ("Deep", "Deep one", "found 'Deep one'. Use only the letters"),
        ("share", "Study", "the key 'study' appears twice"),
        ("kind: mcts", "kind: mcts\n    Attempts: 5", "the key 'attempts' appears twice"),
        ("kind: mcts", "kind: mcts\n    Kind: greedy", "the key 'kind' appears twice"),
        ("kind: mcts", "kind: mcts\n    kind: greedy", "line 10: the key 'kind' appears twice"),
        ("    attempts", "\tattempts", "line 9 to 10: .*Indent with spaces alone"),
        ("share: ", "share:", "line 4 to 5: .*write `key: value`"),
        ("study: ", "study:", "line 2: .*write `key: value`"),
        (TEXT, "study = a\nshare = 1", "a colon and a space after each key"),
        (TEXT, f"```yaml\n{TEXT}```", "line 1: not valid YAML"),
        ("café", r'"C:\Users\me"', "line 1: not valid YAML"),
        ("share", "<<<<<<< HEAD\nshare", "line 4 to 5: not valid YAML"),
        ("files", "fi\x00les", "line 3: .*control characters"),
        ("share", "[share]", "line 1 to 4: not valid YAML"),
        (TEXT, "", "holds no keys and values"),
    ],
)
def test_the_message_names_the_cause(read, old, new, message):
    with pytest.raises(LevelcastError, match=rf"params\.yaml.*{message}"):
        read(TEXT.replace(old, new))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"a": 1,\n}', "line ., column .*comma"),
        ('// hard\n{"a": 1}', "line 1, column 1: .*remove any comment"),
        ('{"a": 1, "a": 2}', "the key 'a' has two values"),
        ("[1]", "holds no keys and values"),
        ("7", "holds no keys and values"),
        ("\n", "not valid JSON"),
    ],
)
def test_a_fault_in_json_is_named(tmp_path, text, message):
    (tmp_path / "a.json").write_text(text)
    with pytest.raises(LevelcastError, match=rf"a\.json.*{message}"):
        read_json(tmp_path / "a.json")


@pytest.mark.parametrize(
    ("kind", "value", "message"),
    [
        (Annotated[dict, Field(min_length=1)], {}, "is empty. Give at least 1."),
        (tuple[int, int], [1, 2, 3], "has 3 items. Give at most 2."),
        (Annotated[int, Field(le=10_000)], 10_001, "found 10001. Give at most 10,000."),
        (Annotated[float, Field(gt=0)], 0, "found 0. Give a number above 0."),
        (Annotated[int, Field(ge=2)] | Literal["auto"], 1, "found 1. Give 2 or more."),
        (dict[str, int], 3, "found 3. Give keys, each with its value."),
        (Settings, 3, "found 3. Give keys, each with its value."),
        (tuple[str, ...], "A1", "found 'A1'. Give a list, such as [a, b]."),
        (Literal["open", "solid"], "shut", "found 'shut'. Use 'open' or 'solid'."),
    ],
)
def test_a_fault_is_told_without_pythons_words(kind, value, message):
    with pytest.raises(LevelcastError) as caught:
        validate(kind, value)
    assert str(caught.value) == message

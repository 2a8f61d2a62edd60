"""The logging guide's schemas and examples agree with the reader."""

import json
import re
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator
from telemetry.faulty import faults, play_countdown, report_on
from telemetry.walk import moves_along

from levelcast.games.interface import CELL_COLUMNS
from levelcast.games.match3.elements import Kind
from levelcast.telemetry.attempts import COLUMNS, SOURCES
from levelcast.telemetry.params import QualityParams
from levelcast.telemetry.quality import KINDS

DOCS = Path(__file__).parents[2] / "docs"
ATTEMPT, MOVE = (
    Draft202012Validator(json.loads((DOCS / f"schemas/{name}.schema.json").read_text()))
    for name in ("attempt", "move")
)


def test_the_schemas_name_the_columns_that_are_read():
    for validator in (ATTEMPT, MOVE):
        validator.check_schema(validator.schema)
    assert set(ATTEMPT.schema["properties"]) == set(COLUMNS) - {"attempts", "wins"}
    assert ATTEMPT.schema["properties"]["source"]["enum"] == list(SOURCES)
    assert set(MOVE.schema["properties"]) == {"attempt", "step", "move", *CELL_COLUMNS}


def test_logs_that_follow_the_schemas_are_read_without_fault(tmp_path):
    attempts, moves = play_countdown(6)
    for name, validator, rows in (("attempts", ATTEMPT, attempts), ("moves", MOVE, moves)):
        assert all(map(validator.is_valid, rows))
        (tmp_path / f"{name}.jsonl").write_text("\n".join(map(json.dumps, rows)))
    report = report_on(tmp_path)
    assert (faults(report), report["usable"]["moves"]) == ({}, len(moves))


@pytest.mark.parametrize("change", [{"step": -1}, {"move": 1}, {"layer_token": [256]}, {"x": 1}])
def test_the_schema_refuses_a_bad_move(change):
    move = moves_along("a", [0, 1])[0] | {"layer_token": [1, 0, 0, 0]}
    assert MOVE.is_valid(move)
    assert not MOVE.is_valid(move | change)


def test_the_guides_examples_follow_the_schemas():
    lines = re.findall(r"(?m)^\{.*\}$", (DOCS / "data.md").read_text("utf-8"))
    attempt, *moves = map(json.loads, lines)
    assert ATTEMPT.is_valid(attempt)
    assert [MOVE.is_valid(move) for move in moves] == [True, True]


def test_the_guide_numbers_match3s_pieces_as_the_game_does():
    kinds = ", ".join(f"{kind.value} {kind.name.lower().replace('_', ' ')}" for kind in Kind)
    assert f"| `layer_kind` | {kinds} |" in (DOCS / "data.md").read_text("utf-8")


def test_the_manual_gives_each_kinds_limit():
    reference = (DOCS / "parameters.md").read_text("utf-8")
    listed = re.findall(r"(?m)^(\w+): (\S+)  #", reference)
    assert {(name, json.dumps(value)) for name, value in QualityParams()} <= set(listed)
    unlimited = set(KINDS) - set(QualityParams.model_fields)
    assert all(f"`{kind}`" in (DOCS / "data.md").read_text("utf-8") for kind in unlimited)

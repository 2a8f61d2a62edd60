"""Each limit admits what lies on it, refuses what lies beyond, and stands in the manual."""

import os

import pytest
from studies import REPOSITORY

from levelcast.core import files
from levelcast.core.documents import parse_yaml, read_json, read_yaml
from levelcast.core.errors import LevelcastError
from levelcast.games.match3.elements import MAX_SIDE


@pytest.fixture(params=[read_yaml, read_json])
def read(request, tmp_path):
    def read(value):
        (tmp_path / "file").write_text(f'{{"a": {value}}}')
        return request.param(tmp_path / "file")

    return read


def nested(depth, inside=""):
    return "[" * depth + inside + "]" * depth


def test_nesting(read):
    assert "a" in read(nested(31))
    with pytest.raises(LevelcastError, match=r"file.*nested more than 32 deep"):
        read(nested(32))
    with pytest.raises(LevelcastError, match=r"file.*nest(ed|ing)"):  # libyaml may notice first
        read(nested(400_000))


def test_aliases_add_to_the_nesting():
    assert parse_yaml(f"a: &a {nested(20)}\nb: {nested(11, '*a')}")
    with pytest.raises(LevelcastError, match="is nested more than 32"):
        parse_yaml(f"a: &a {nested(20)}\nb: {nested(12, '*a')}")


@pytest.mark.parametrize("form", ["[{}]", "{{<<: [{}]}}"])
def test_aliases_are_counted_without_being_written_out(form):
    lines = [f"a{n + 1}: &a{n + 1} " + form.format(f"*a{n}, " * 10) for n in range(12)]
    lines.insert(0, "a0: &a0 {x: 1}")
    assert parse_yaml("\n".join(lines[:4]))
    with pytest.raises(LevelcastError, match="holds more than 100,000 values"):
        parse_yaml("\n".join(lines))


def test_aliases_cannot_multiply_a_long_text():
    with pytest.raises(LevelcastError, match="more than 100,000 values"):
        parse_yaml(f"a: &a {'x' * 100_000}\nb: [{'*a, ' * 1000}]")


def test_an_alias_cannot_hold_itself():
    with pytest.raises(LevelcastError, match="line 1: is nested more than 32"):
        parse_yaml("a: &a [*a]")


@pytest.mark.parametrize(("reader", "mebibytes"), [(read_yaml, 1), (read_json, 64)])
def test_a_large_file_is_refused_by_its_size(tmp_path, reader, mebibytes):
    with (tmp_path / "big").open("wb") as file:
        file.truncate(mebibytes * 2**20 + 1)
    with pytest.raises(LevelcastError, match=f"big: is larger than the limit of {mebibytes} MiB"):
        reader(tmp_path / "big")


def test_text_that_came_from_no_file_has_the_same_limit():
    text = "a: 1 #".ljust(2**20, "x")
    assert parse_yaml(text) == {"a": 1}
    with pytest.raises(LevelcastError, match="limit of 1 MiB"):
        parse_yaml(text + "x")


def test_an_endless_number_is_never_converted(tmp_path):
    assert parse_yaml("a: " + "9" * 5000) == {"a": "9" * 5000}
    (tmp_path / "a.json").write_text(f'{{"a": {"9" * 41}}}')
    with pytest.raises(LevelcastError, match="more than 40 digits"):
        read_json(tmp_path / "a.json")


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="this system has no named pipes")
def test_a_pipe_is_not_waited_for(tmp_path):
    os.mkfifo(tmp_path / "level.yaml")
    with pytest.raises(LevelcastError, match="not a plain file"):
        read_yaml(tmp_path / "level.yaml")


def test_the_manual_gives_each_limit():
    manual = (REPOSITORY / "docs/levels.md").read_text("utf-8")
    for name, value in vars(files).items():
        if name.startswith("MOST_"):
            assert f"| {f'{value >> 20:,} MiB' if 'BYTES' in name else f'{value:,}'} " in manual
    assert f"| {MAX_SIDE}×{MAX_SIDE} " in manual

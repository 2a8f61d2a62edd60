"""Which edits to levelcast's source make an output stale."""

import re

import pytest

from levelcast.pipeline import reruns

SOURCE = {
    "steps/train.py": '''"""Trains."""
from levelcast.lib import tables
from levelcast.lib.maths import scale as grow

def train(job):
    """Fits."""
    from levelcast.lib.late import finish
    return finish(grow(tables.read(job)))  # a comment

def report(job):
    return tables.draw("page.html.j2")
''',
    "steps/page.html.j2": "<p>",
    "lib/maths.py": "from math import exp\nRATE = 2\ndef scale(x):\n    return exp(RATE * x)\n",
    "lib/tables.py": "print('loaded')\ndef read(x):\n    return 7\ndef draw(x):\n    return 8\n",
    "lib/late.py": "def finish(x):\n    return -x\ndef unused():\n    return 3\n",
}


def forget():
    for cached in (reruns.digest_code, reruns._statements, reruns._definition):
        cached.cache_clear()


@pytest.fixture
def digest(tmp_path, monkeypatch):
    monkeypatch.setattr(reruns, "PACKAGE", tmp_path)

    def digest(function, old="", new=""):
        assert not old or sum(text.count(old) for text in SOURCE.values()) == 1
        for name, text in SOURCE.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_text(text.replace(old, new))
        forget()
        return reruns.digest_code(f"levelcast.steps.train:{function}")

    yield digest
    forget()


@pytest.mark.parametrize(
    ("old", "new", "changed"),
    [
        ("# a comment", "# another", []),
        ("Trains.", "Learns.", []),
        ("Fits.", "Learns.", []),
        ("RATE = 2", "\n\nRATE = (\n    2\n)", []),
        ("return 3", "return 4", []),
        ("return 8", "return 9", []),
        ("<p>", "<b>", []),
        ("RATE = 2", "RATE = 3", ["lib/maths.py"]),
        ("from math import", "from cmath import", ["lib/maths.py"]),
        ("return -x", "return +x", ["lib/late.py"]),
        ("return 7", "return None", ["lib/tables.py"]),
        ("'loaded'", "'ready'", ["lib/tables.py"]),
        ("grow(tables.read(job))", "tables.read(grow(job))", ["steps/train.py"]),
    ],
)
def test_only_code_that_a_function_can_reach_counts(digest, old, new, changed):
    before, after = digest("train"), digest("train", old, new)
    assert [name for name in before if before[name] != after[name]] == changed


def test_a_page_depends_on_its_templates(digest):
    assert digest("report") != digest("report", "<p>", "<b>")


def test_training_depends_on_neither_reading_nor_reporting():
    files = " ".join(reruns.digest_code("levelcast.pipeline.train:by_imitation"))
    assert "training/imitation.py" in files
    assert not re.search(r"reading/|reports/|cli/|rush_hour|training/dqn|\.j2", files)


def test_a_game_depends_on_its_constants_and_its_engine():
    files = reruns.digest_code("levelcast.games.match3.game:Match3")
    engine = (reruns.PACKAGE / "games/match3/engine").glob("[!_]*.py")
    assert {
        "games/match3/elements.py",
        *(f"games/match3/engine/{it.name}" for it in engine),
    } <= set(files)

import json
import re
from pathlib import Path

from levelcast import SkillHelp, SkillModel

PAGE = (Path(__file__).parents[3] / "docs/adapt.md").read_text("utf-8")


def blocks(language):
    return re.findall(rf"(?s)```{language}\n(.*?)```", PAGE)


def test_the_example_runs_and_names_its_player(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec("".join(blocks("python")), names := {})
    assert names["helper"].tier == names["model"].tiers[int(3 * names["skills"][0])]
    assert names["piece"] in (1, 3, 4)


def test_the_json_shown_is_what_a_game_writes():
    model, state = map(json.loads, blocks("json")[:2])
    helper = SkillHelp(SkillModel.from_json(model), seed=7)
    helper.observe([5, 2])
    assert (helper.model.to_json(), helper.to_json()) == (model, state)

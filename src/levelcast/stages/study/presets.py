"""Laying a preset over params.yaml: in memory for Snakemake, and in the file for DVC."""

import io
import re
from collections.abc import Mapping, MutableMapping
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from levelcast.core.documents import read_yaml, suggest, validate
from levelcast.core.errors import LevelcastError
from levelcast.core.files import read_text, write_text
from levelcast.core.yaml_text import plain_yaml
from levelcast.stages.study.params import Params

PARAMS = Path("params.yaml")
PRESETS = Path("workflow/presets")
_HEADED_KEY = re.compile(r"^((?:#.*\n|\n)*)(\w+:)", re.MULTILINE)


def read_params(overrides: Mapping[str, Any], label: str, study: Path = Path()) -> Params:
    """params.yaml under `overrides`. Errors name the two together as `label`."""
    document = read_yaml(study / PARAMS)
    _merge(document, overrides)
    return validate(Params, document, file=label)


def write_preset(name: str) -> None:
    """Merge a preset into params.yaml, whose comments stay."""
    write_text(PARAMS, params_with_preset(name))


def params_with_preset(name: str, study: Path = Path()) -> str:
    known = sorted(path.stem for path in (study / PRESETS).glob("*.yaml"))
    if name not in known:
        remedy = suggest(name, known) if known else "Run this in the folder of a study"
        raise LevelcastError(f"no preset {name!r}", file=PRESETS, remedy=remedy)
    preset = PRESETS / f"{name}.yaml"
    overrides = read_yaml(study / preset)
    read_params(overrides, f"{PARAMS} with {preset}", study)
    return _edited(plain_yaml(read_text(study / PARAMS)), overrides)


def _edited(text: str, overrides: Mapping[str, Any]) -> str:
    # ruamel ties a comment to the entry before it, which may go: keep sections' headings aside.
    headings = {key: heading for heading, key in _HEADED_KEY.findall(text)}
    editor, edited = YAML(), io.StringIO()
    editor.representer.add_representer(
        type(None), lambda dumper, _: dumper.represent_scalar("tag:yaml.org,2002:null", "null")
    )
    editor.representer.add_multi_representer(  # our reader's floats remember their spelling
        float,
        lambda dumper, number: dumper.represent_scalar("tag:yaml.org,2002:float", str(number)),
    )
    document = editor.load(_HEADED_KEY.sub(r"\2", text))
    _merge(document, overrides)
    editor.dump(document, edited)
    return _HEADED_KEY.sub(lambda found: headings.get(found[2], "") + found[2], edited.getvalue())


def _merge(document: MutableMapping[str, Any], overrides: Mapping[str, Any]) -> None:
    for key, value in overrides.items():
        if isinstance(value, Mapping) and isinstance(document.get(key), MutableMapping):
            _merge(document[key], value)
        else:
            document[key] = value

"""Laying a preset over params.yaml: in memory for Snakemake, and in the file for DVC."""

import io
import sys
from collections.abc import Mapping, MutableMapping
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from levelcast.core.documents import read_yaml, suggest, validate
from levelcast.core.errors import LevelcastError
from levelcast.core.files import read_text, write_text
from levelcast.stages.study.params import Params

PARAMS = Path("params.yaml")
PRESETS = Path("workflow/presets")


def read_params(overrides: Mapping[str, Any], label: str) -> Params:
    """params.yaml under `overrides`. Errors name the two together as `label`."""
    document = read_yaml(PARAMS)
    _merge(document, overrides)
    return validate(Params, document, file=label)


def write_preset(name: str) -> None:
    """Merge a preset into params.yaml, whose comments stay."""
    known = sorted(path.stem for path in PRESETS.glob("*.yaml"))
    if name not in known:
        raise LevelcastError(f"no preset {name!r}", file=PRESETS, remedy=suggest(name, known))
    preset = PRESETS / f"{name}.yaml"
    overrides = read_yaml(preset)
    read_params(overrides, f"{PARAMS} with {preset}")
    editor, text = YAML(), io.StringIO()
    editor.width = 100
    document = editor.load(read_text(PARAMS))
    _merge(document, overrides)
    editor.dump(document, text)
    write_text(PARAMS, text.getvalue())


def _merge(document: MutableMapping[str, Any], overrides: Mapping[str, Any]) -> None:
    for key, value in overrides.items():
        if isinstance(value, Mapping) and isinstance(document.get(key), MutableMapping):
            _merge(document[key], value)
        else:
            document[key] = value


if __name__ == "__main__":
    try:
        write_preset(sys.argv[1])
    except LevelcastError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)

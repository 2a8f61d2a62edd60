"""Keeping a designer's comments when a level's file is written anew."""

import itertools

import yaml


def comments_of(text: str) -> tuple[str, list[str]]:
    """The comments that open a file, which are kept, and a warning if it has any others."""
    lines = text.splitlines()
    heading = list(itertools.takewhile(lambda line: line.lstrip()[:1] in ("", "#"), lines))
    rest = "\n".join(lines[len(heading) :])
    try:  # a # inside a value, such as a hole in a grid, is no comment
        values = [token.value for token in yaml.scan(rest) if isinstance(token, yaml.ScalarToken)]
    except yaml.YAMLError:
        values = []
    has_more = rest.count("#") > "".join(values).count("#")
    warnings = ["only the comments at the top of the file were kept"] if has_more else []
    return "".join(f"{line}\n" for line in heading), warnings

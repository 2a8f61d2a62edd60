"""The folder of Numba's cache, which must move whenever the compiled code could change."""

import ast
from pathlib import Path

import grimp
import numba
import pytest

from levelcast.core import compiled

PACKAGE = {
    "engine/turn.py": (
        "import levelcast.plain\n"
        "from levelcast.engine import (\n    LIMIT,\n    hits as renamed,\n)\n"
        "if True:\n    from levelcast.core.files import SIZE\n"
    ),
    "engine/__init__.py": "LIMIT = 1\n",
    "engine/hits.py": "from levelcast.elements import Kind\nfrom levelcast.engine import turn\n",
    "elements.py": "Kind = 1\n",
    "plain.py": "",
    "core/files.py": "SIZE = 1\n",
    "unused.py": "",
}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(compiled, "_PACKAGE", tmp_path)
    for name, text in PACKAGE.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    return lambda: compiled.cache_folder.__wrapped__(tmp_path / "engine/turn.py")


@pytest.mark.parametrize("edited", PACKAGE)
def test_it_moves_with_any_imported_module_and_no_other(folder, tmp_path, edited):
    before = folder()
    (tmp_path / edited).write_text(PACKAGE[edited] + "EDITED = True\n")
    assert (folder() == before) == (edited == "unused.py")


def test_it_moves_with_bounds_checking(folder, monkeypatch):
    before = folder()
    monkeypatch.setattr(numba.config, "BOUNDSCHECK", not numba.config.BOUNDSCHECK)
    assert folder() != before


def test_the_pattern_misses_no_import_that_a_parser_finds():
    def file_of(module):
        path = compiled._PACKAGE.joinpath(*module.split(".")[1:])
        return path / "__init__.py" if path.is_dir() else path.with_suffix(".py")

    graph = grimp.build_graph("levelcast", cache_dir=None)
    for module in graph.find_modules_that_directly_import(compiled.__name__):
        imported = set(map(file_of, graph.find_upstream_modules(module)))
        assert imported <= compiled._sources(file_of(module)).keys(), module
    turn = file_of("levelcast.games.match3.engine.turn")
    assert file_of("levelcast.games.match3.elements") in compiled._sources(turn)


def test_compiled_code_makes_no_array_of_records():
    """Numba frees such an array after its last use, though a record of it may still be written."""
    made = []
    for path in Path(compiled.__file__).parents[1].rglob("*.py"):
        for function in ast.walk(ast.parse(path.read_text())):
            decorators = set(map(ast.unparse, getattr(function, "decorator_list", [])))
            if decorators & {"entry_point", "helper", "inlined"}:
                made += [
                    (path.name, ast.unparse(call.args[-1]))
                    for call in ast.walk(function)
                    if isinstance(call, ast.Call)
                    and ast.unparse(call.func) in ("np.empty", "np.zeros")
                    and len(call.args) == 2
                ]
    assert len(made) > 20
    assert [array for array in made if not array[1].startswith("np.")] == []

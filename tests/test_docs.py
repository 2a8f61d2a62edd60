"""The manual's links lead somewhere, its reference is current, and it leaves nothing out."""

import re
import runpy
from pathlib import Path

import pytest

import levelcast

REPOSITORY = Path(__file__).parents[1]
README, DOCS = REPOSITORY / "README.md", REPOSITORY / "docs"
PAGES = [README, *sorted(DOCS.glob("*.md"))]


def prose(page):
    return re.sub(r"(?s)```.*?```", "", page.read_text("utf-8"))


def anchors(page):
    """As GitHub names them."""
    headings = re.findall(r"(?m)^#+ (.*)$", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    for target in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose(page)):
        path, _, anchor = target.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


def test_every_link_leads_to_a_file_and_a_heading():
    broken = [
        f"{page.name}: {file.name}#{anchor}"
        for page in [*PAGES, REPOSITORY / "CHANGELOG.md"]
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]
    assert broken == []


def test_code_and_settings_name_only_pages_that_exist():
    folders = ["src", "workflow", "profiles", "examples", "benchmarks", "scripts"]
    files = [
        *REPOSITORY.iterdir(),
        *(f for name in folders for f in (REPOSITORY / name).rglob("*")),
    ]
    named = {
        (file.name, page.decode())
        for file in files
        if file.is_file() and file.suffix != ".pyc"
        for page in re.findall(rb"\bdocs/([\w-]+\.md)", file.read_bytes())
    }
    assert ("Snakefile", "workflow.md") in named
    assert {(file, page) for file, page in named if not (DOCS / page).exists()} == set()


def test_the_readme_links_to_every_page():
    linked = {file for file, _ in links(README)}
    assert [page.name for page in PAGES[1:] if page.resolve() not in linked] == []


@pytest.mark.parametrize(
    "page",
    ["commands.md", "parameters.md", pytest.param("workflow.md", marks=pytest.mark.acceptance)],
)
def test_the_generated_pages_are_current(page):
    generate = runpy.run_path(str(REPOSITORY / "scripts/reference.py"))["PAGES"][page]
    assert (DOCS / page).read_text("utf-8") == generate(), "Run `make docs`"


def unmentioned(names, page):
    return [
        name for name in names if not re.search(rf"`(levelcast\.)?{name}\b", prose(DOCS / page))
    ]


def test_every_preset_is_in_the_workflows_page():
    presets = [file.stem for file in (REPOSITORY / "workflow/presets").glob("*.yaml")]
    assert unmentioned(presets, "workflow.md") == []


def test_every_package_is_in_the_architecture():
    packages = [file.parent.name for file in (REPOSITORY / "src/levelcast").glob("*/__init__.py")]
    assert unmentioned(packages, "architecture.md") == []


def test_every_public_name_is_in_the_manual():
    page = (DOCS / "design.md").read_text("utf-8")
    assert set(levelcast.__all__) - set(re.findall(r"\w+", page)) == set()

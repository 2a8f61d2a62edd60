"""The manual's links lead somewhere, and it leaves out no page, option, preset or package."""

import re
from pathlib import Path

import typer

import levelcast
from levelcast.cli.app import app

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
        for page in PAGES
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


def test_every_command_and_option_is_in_the_manual():
    manual = "".join(page.read_text("utf-8") for page in PAGES)
    commands = typer.main.get_command(app).commands
    shown = {name: command for name, command in commands.items() if not command.hidden}
    assert set(re.findall(r"(?m)^\| \[`([\w-]+)", prose(DOCS / "commands.md"))) == set(shown)
    names = {name for command in shown.values() for each in command.params for name in each.opts}
    options = {name for name in names if name.startswith("--")}
    assert options - set(re.findall(r"--[\w-]+", manual)) == set()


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


def test_every_public_name_is_in_the_python_page():
    page = (DOCS / "python.md").read_text("utf-8")
    assert set(levelcast.__all__) - set(re.findall(r"\w+", page)) == set()

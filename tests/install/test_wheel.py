"""From a built wheel to a forecast, outside the checkout, as docs/workflow.md tells it."""

import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
import zipfile
from contextlib import contextmanager, suppress

import httpx
import pytest
from designer import made_up_forecaster
from installs import Install, InstalledStudy
from studies import REPOSITORY, SMOKE, Study

pytestmark = [pytest.mark.acceptance, pytest.mark.xdist_group("wheel")]

LEVEL = "levels/01-first-bite.yaml"


@pytest.fixture(scope="module")
def dist(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    command = [sys.executable, "-m", "hatchling", "build", "--directory", folder]
    subprocess.run(command, cwd=REPOSITORY, check=True)
    return folder


@pytest.fixture(scope="module")
def install(dist, tmp_path_factory):
    install = Install.create(tmp_path_factory.mktemp("environment"), *dist.glob("*.whl"))
    install.borrow("workflow")
    return install


@pytest.fixture(scope="module")
def built(install, tmp_path_factory):
    """The smoke study, built by Snakemake, then recorded by DVC and pushed. Read only."""
    home = InstalledStudy(tmp_path_factory.mktemp("studio"), install=install)
    home.run("levelcast", "init", "our study")
    study = InstalledStudy(home.folder / "our study", install=install)
    study.run("snakemake", "--cores", "all", *SMOKE)
    study.use_preset("smoke")
    assert jobs_in(study.run("dvc", "repro")) == set()
    study.run("dvc", "remote", "add", "--default", "store", home.folder / "store")
    study.commit()
    study.run("dvc", "push")
    return study


@pytest.fixture
def clone(built, tmp_path):
    built.run("git", "clone", ".", tmp_path / "clone")
    study = InstalledStudy(tmp_path / "clone", install=built.install)
    study.run("dvc", "pull")
    return study


@pytest.fixture
def designer(install, tmp_path):
    """Has the base install, some levels, and a forecaster that plays with a network."""
    made_up_forecaster(tmp_path)
    shutil.copytree(REPOSITORY / "levels", tmp_path / "levels")
    install.borrow()
    yield InstalledStudy(tmp_path, install=install)
    install.borrow("workflow")


def jobs_in(output):
    return set(re.findall(r"^(?:local)?rule (\w+):", output, re.MULTILINE))


def stages_in(output):
    return set(re.findall(r"^Running stage '(\w+)'", output, re.MULTILINE))


def results_of(study):
    """All that DVC holds."""
    files = (path.relative_to(study.results) for path in study.snapshot())
    return {
        path: (study.results / path).read_bytes()
        for path in files
        if path.parts[0] not in ("logs", "benchmarks") and path.name != ".snakemake_timestamp"
    }


def contents_of(wheel):
    with zipfile.ZipFile(wheel) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def answers(client):
    try:
        return client.get("/").is_success
    except httpx.ConnectError:
        time.sleep(0.5)
        return False


@contextmanager
def serving(study, *command):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    process = study.start(*command, "--port", str(port))
    try:
        with httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=300) as client:
            assert any(answers(client) for _ in range(600) if process.poll() is None)
            yield client
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        print(process.communicate()[0])


def test_the_sdist_and_a_git_url_give_the_same_wheel(dist, tmp_path):
    shutil.unpack_archive(*dist.glob("*.tar.gz"), tmp_path)
    (source,) = map(Study, tmp_path.iterdir())
    assert not (source.folder / "data/raw").exists()
    source.run("git", "init")
    source.commit()
    pip = [sys.executable, "-m", "pip", "wheel", "--no-index", "--no-deps", "--no-build-isolation"]
    source.run(*pip, "--wheel-dir", tmp_path, f"git+{source.folder.as_uri()}")
    ours = contents_of(*dist.glob("*.whl"))
    assert contents_of(*tmp_path.glob("*.whl")) == ours
    assert ours["levelcast/pipeline/new_study/Snakefile"] == (REPOSITORY / "Snakefile").read_bytes()


def test_the_smoke_study_runs_on_the_wheel_alone(built):
    where = built.run("python", "-c", "import levelcast; print(levelcast.__file__)")
    assert where.startswith(str(built.install.packages))
    shown = json.loads(built.run("dvc", "metrics", "show", "--json"))
    assert 0 < shown[""]["data"]["results/smoke/summary/headline.json"]["data"]["mae"] < 1
    assert built.run("git", "status", "--porcelain") == ""


def test_a_clone_pulls_the_results_and_neither_tool_makes_them_again(built, clone):
    assert results_of(clone) == results_of(built)
    assert any(path.suffix == ".safetensors" for path in results_of(clone))
    before = clone.snapshot()
    assert stages_in(clone.run("dvc", "repro")) == {"identify"}
    assert "Nothing to be done" in clone.run("snakemake", "--cores", "all")
    assert clone.snapshot() == before
    assert clone.run("git", "status", "--porcelain") == ""


def test_raw_data_travels_through_dvc_and_not_through_git(install, tmp_path):
    home = InstalledStudy(tmp_path, install=install)
    ours, theirs = (InstalledStudy(tmp_path / name, install=install) for name in ("a", "b"))
    home.run("levelcast", "init", "a")
    raw = {"data/raw/attempts.csv": "level,won\n1,0\n", "data/raw/levels/1.yaml": "moves: 9\n"}
    for name, text in raw.items():
        (ours.folder / name).write_text(text)
    ours.run("dvc", "add", "data/raw/attempts.csv", "data/raw/levels")
    ours.run("dvc", "remote", "add", "--default", "store", tmp_path / "store")
    ours.commit()
    ours.run("dvc", "push")
    home.run("git", "clone", "a", "b")
    assert not any((theirs.folder / name).exists() for name in raw)
    theirs.run("dvc", "pull", "data/raw/attempts.csv", "data/raw/levels")  # nothing is built yet
    assert {name: (theirs.folder / name).read_text() for name in raw} == raw


def test_dvc_notices_an_upgrade_and_reruns_only_what_it_touches(clone):
    module = clone.install.packages / "levelcast/pipeline/report.py"
    text = module.read_text()
    try:
        later = "def publish_metrics(job, earlier=publish_metrics):\n    earlier(job)\n"
        module.write_text(f"{text}\n{later}")
        assert jobs_in(clone.run("dvc", "repro")) == {"publish_metrics", "all"}
    finally:
        module.write_text(text)


def test_dvc_notices_an_edit_in_the_games_folder(clone):
    assert list(json.loads(clone.run("dvc", "status", "--json"))) == ["identify"]
    (clone.folder / "game/rules.py").write_text("GRAVITY = 1\n")
    assert {"prepare", "simulate"} <= set(json.loads(clone.run("dvc", "status", "--json")))


def test_mlflows_pages_have_the_studys_runs(built):
    with serving(built, "levelcast", "mlflow") as client:
        path = "/api/2.0/mlflow/experiments/get-by-name"
        assert client.get(path, params={"experiment_name": "smoke"}).status_code == 200


def test_a_designer_needs_only_the_base_install(designer):
    for module in ("torch", "snakemake", "dvc", "mlflow", "statsmodels", "filelock"):
        designer.run("python", "-c", f"import {module}", fails=True)

    def answer(*arguments):
        # Windows has no UTF-8 by default, so no file may be opened without an encoding.
        program = (
            "import warnings; from levelcast.cli.app import main; warnings.simplefilter('ignore'); "
            "warnings.filterwarnings('error', '', EncodingWarning, 'levelcast'); main()"
        )
        python = ("python", "-X", "warn_default_encoding", "-c", program)
        return json.loads(designer.run(*python, *arguments, "--json"))

    assert all(row["ok"] for row in answer("check", "levels"))
    forecaster = ("--forecaster", "forecaster")
    (row,) = answer("forecast", LEVEL, *forecaster, "--csv", "a.csv", "--html", "a.html")
    assert 0 <= row["low"] <= row["rate"] <= row["high"] <= 1
    assert answer("tune", LEVEL, *forecaster, "--target", "30%", "--out", "a.yaml")["moves"] > 0
    with serving(designer, "levelcast", "studio", *forecaster, "--no-browser") as client:
        assert "main.js" in client.get("/").text
        served = client.get("/api/v1/levels/01-first-bite/forecast").json()
    assert served["low"] <= served["rate"] <= served["high"]


def test_the_base_install_forecasts_and_tunes_outside_any_study(designer):
    shutil.rmtree(designer.folder / "forecaster")
    (row,) = json.loads(designer.run("levelcast", "forecast", LEVEL, "--json"))
    assert (row["agent"], row["calibrated"]) == ("typical", False)
    assert 0 <= row["low"] <= row["rate"] <= row["high"] <= 1
    output = designer.run("levelcast", "tune", LEVEL, "--target", "30%")
    assert "The target of 30% is within reach" in output
    assert "not a calibrated forecast" in output


def test_the_studys_forecaster_gives_the_designer_a_forecast(built, designer):
    shutil.copytree(built.results / "forecaster", designer.folder / "received")
    output = designer.run("levelcast", "forecast", LEVEL, "--forecaster", "received", "--json")
    assert 0 < json.loads(output)[0]["rate"] < 1

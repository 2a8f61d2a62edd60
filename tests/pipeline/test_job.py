"""One job: what it may read, what it leaves, and how it fails."""

import errno
import os
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from levelcast.core.files import write_json
from levelcast.pipeline.job import STATE, digest_path, main, own_gpus, read_receipt

OUTPUT = Path("out")


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def run(monkeypatch):
    """Runs a function by the command of every rule."""

    def run(function, *resources):
        monkeypatch.setitem(sys.modules, "made_up", SimpleNamespace(function=function))
        spec = {"output": str(OUTPUT), "wildcards": {}, "inputs": {}, "params": {"a.b": {"c": 1}}}
        write_json(STATE / "job", {"outputs": [spec], "settings": {"seed": 5}})
        main("made_up:function", str(STATE / "job"), *resources)

    return run


def test_threads_and_gpus_reach_the_function_and_not_its_receipt(run, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0,1")
    run(lambda job: job.draft.write_text(repr((job.threads, job.gpus))), "8", "2")
    assert OUTPUT.read_text() == "(8, 2)"
    assert read_receipt(OUTPUT).params == {"a.b": {"c": 1}}


@pytest.mark.parametrize("key", ["seed", "a", "a.bc"])
def test_a_job_may_depend_only_on_its_rules_params(run, capsys, key):
    run(lambda job: job.draft.write_text(f"{job.param('a.b.c', int)} {job.setting('seed', int)}"))
    assert OUTPUT.read_text() == "1 5"
    with pytest.raises(SystemExit):
        run(lambda job: job.param(key, int))
    assert f"params lack {key}" in capsys.readouterr().err


def test_a_bundle_shares_work_and_resumes_after_its_finished_splits(monkeypatch):
    made, loaded, broken = [], [], {"b"}

    def load(job):
        loaded.append(job.wildcards["split"])

    def function(job):
        job.once(load, job)
        assert job.wildcards["split"] not in broken
        made.append(job.wildcards["split"])
        job.draft.touch()

    monkeypatch.setitem(sys.modules, "made_up", SimpleNamespace(function=function))
    common = {"inputs": {}, "params": {}, "may_reuse": True}
    specs = [{"output": split, "wildcards": {"split": split}, **common} for split in "abc"]
    write_json(STATE / "job", {"outputs": specs, "settings": {}})
    with pytest.raises(SystemExit):
        main("made_up:function", str(STATE / "job"))
    broken.clear()
    main("made_up:function", str(STATE / "job"))
    assert (made, loaded) == (["a", "b", "c"], ["a", "b"])


def test_an_outputs_empty_folders_survive_a_tool_that_keeps_only_files(run):
    run(lambda job: (job.draft / "unseen").mkdir(parents=True))
    assert any(path.is_file() for path in (OUTPUT / "unseen").iterdir())


def test_a_folders_digest_follows_its_data_and_not_dvcs_pointers():
    Path("raw").mkdir()
    Path("raw/attempts.csv").write_text("1")
    before = digest_path(Path("raw"))
    Path("raw/attempts.csv.dvc").write_text("outs: []")
    shutil.move("raw", "moved")
    assert digest_path(Path("moved")) == before
    Path("moved/attempts.csv").write_text("2")
    assert digest_path(Path("moved")) != before


def test_local_jobs_take_the_least_busy_cards(monkeypatch):
    def claim(wanted):
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "4,5,6")
        (claimed := own_gpus(wanted)).__enter__()
        return claimed, os.environ["CUDA_VISIBLE_DEVICES"]

    jobs = [claim(1), claim(1), claim(2)]
    assert [cards for _, cards in jobs] == ["4", "5", "6,4"]
    jobs[1][0].__exit__(None, None, None)
    assert claim(1)[1] == "5"


@pytest.mark.parametrize(
    ("error", "status", "message"),
    [
        (OSError(errno.ENOSPC, "No space"), 2, "Error: the disk is full"),
        (MemoryError(), 3, "Error: ran out of memory"),
        (KeyError("x"), 3, "Traceback"),
        (SystemExit(), 3, "Error: the job was stopped"),  # as Lightning raises on SIGTERM
    ],
)
def test_a_job_that_fails_says_why_and_keeps_its_old_output(run, capsys, error, status, message):
    def function(job):
        job.draft.write_text("half of the n")
        raise error

    OUTPUT.write_text("old")
    with pytest.raises(SystemExit, match=str(status)):
        run(function)
    assert capsys.readouterr().err.startswith(message)
    assert OUTPUT.read_text() == "old"

import json
import os
import re
import signal
import time

from filelock import FileLock

EPOCHS = 60


def test_a_killed_training_resumes_by_the_same_command(study):
    study.set("networks.fast.max_epochs", EPOCHS)
    study.set("networks.fast.patience", EPOCHS)
    command = ("snakemake", "networks")
    network = study.results / "networks/main/fast"
    before = (network / "curves.json").read_text()
    process = study.start(*command)
    while not list(study.results.glob("checkpoints/*/*/*/checkpoint-*")):
        assert process.poll() is None, process.communicate()[0]
        time.sleep(0.01)
    os.killpg(process.pid, signal.SIGKILL)
    process.communicate()
    assert (network / "curves.json").read_text() == before
    assert list(study.results.rglob(".partial-*"))

    output = study.run(*command)
    curves = json.loads((network / "curves.json").read_text())
    assert [point["epoch"] for point in curves] == list(range(1, EPOCHS + 1))
    assert min(map(int, re.findall(r"Epoch (\d+)", output))) > 1
    assert not list(study.results.rglob(".partial-*"))
    assert not list(study.results.rglob("checkpoint-*"))


def test_a_second_run_of_the_same_study_is_turned_away(study):
    study.set("agents.random.attempts", 21)
    before = study.snapshot()
    with FileLock(study.folder / ".snakemake/levelcast/study-smoke.lock"):
        assert "another run is building" in study.run("snakemake", fails=True)
    assert study.snapshot() == before

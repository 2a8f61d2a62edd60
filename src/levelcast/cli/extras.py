"""Telling a user of the base install that something needs the `workflow` extra."""

from importlib.util import find_spec

from levelcast.core.errors import LevelcastError

WORKFLOW_MODULES = (
    "dvc",
    "filelock",
    "lightning",
    "matplotlib",
    "mlflow",
    "ruamel",
    "snakemake",
    "statsmodels",
    "torch",
    "torchmetrics",
)
INSTALL_WORKFLOW = 'Add it with `pip install "levelcast[workflow]"`'


def missing_extra(module: str) -> LevelcastError:
    problem = f"this needs {module}, which comes with levelcast's `workflow` extra"
    return LevelcastError(problem, remedy=INSTALL_WORKFLOW)


def is_installed(module: str) -> bool:
    return find_spec(module) is not None

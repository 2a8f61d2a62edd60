"""`levelcast mlflow`."""

import os
import subprocess
import sys
from pathlib import Path

from levelcast.cli.extras import is_installed, missing_extra
from levelcast.cli.output import complain
from levelcast.core.errors import LevelcastError


def serve(port: int) -> int:
    """Serve until interrupted, and return MLflow's exit status."""
    if not is_installed("mlflow"):
        raise missing_extra("mlflow")
    if not Path("Snakefile").is_file():
        raise LevelcastError("there is no study here", remedy="Run this beside its Snakefile")
    if os.environ.get("MLFLOW_TRACKING_URI"):
        complain("warning", "MLFLOW_TRACKING_URI is set, so new runs go there and not here")
    Path("mlflow").mkdir(exist_ok=True)
    store = ["--backend-store-uri", "sqlite:///mlflow/mlflow.db"]
    address = ["--host", "127.0.0.1", "--port", str(port)]
    # -P keeps the study's folder, with its own mlflow/, off the path of imports.
    command = [sys.executable, "-P", "-m", "mlflow", "ui", *store, *address, "--workers", "1"]
    os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
    print(f"MLflow's pages will be at http://127.0.0.1:{port} (Ctrl+C stops them)", flush=True)
    return subprocess.call(command)

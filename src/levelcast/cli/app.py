"""The `levelcast` command: its subcommands, and the exit status of any failure.

Every module of this package is loaded at each start. So each command imports what it needs only
when it runs, which keeps all of them quick and lets them work without the `workflow` extra.
"""

import io
import os
import sys
from contextlib import suppress
from typing import NoReturn

import typer

from levelcast.cli import check_data, forecast, levels, orders, show, study, tables, tune
from levelcast.cli.output import WORKFLOW_MODULES, complain, missing_extra
from levelcast.core.errors import CRASHED, OUTSIDE_BAND, describe_failure
from levelcast.core.process import collect_rarely

app = typer.Typer(
    help="Forecast how many players will pass a puzzle level.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (
    levels.check,
    show.show,
    levels.convert,
    levels.simulate,
    forecast.forecast,
    forecast.compare,
    tune.tune,
    orders.generate,
    study.studio,
    tables.rates,
    tables.cohorts,
    tables.calibrate,
    check_data.check_data,
    levels.check_game,
    study.init,
    study.preset,
    study.mlflow,
):
    app.command()(command)
app.command(hidden=True)(study.identify)


def main() -> None:
    collect_rarely()
    # Windows encodes piped output in a code page that may lack the letters of a level's name.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        _run()
    except KeyboardInterrupt:
        raise
    except SystemExit as stop:
        # Typer and Rich exit with 1 at a closed pipe, and a game's own code may do so too.
        reads_as_one = stop.code == OUTSIDE_BAND or not isinstance(stop.code, int | None)
        if isinstance(stop.__context__, typer.Exit) or not reads_as_one:
            raise
        if isinstance(stop.code, str):
            complain("error", stop.code)
        raise SystemExit(CRASHED) from None
    except BaseException as error:  # a panic in a Rust library is no Exception
        _stop(error)


def _run() -> None:
    try:
        app()
    except ModuleNotFoundError as error:
        module = (error.name or "").partition(".")[0]
        if module not in WORKFLOW_MODULES:
            raise
        raise missing_extra(module) from None
    finally:
        _flush_output()


def _flush_output() -> None:
    """Now, since a failure as Python exits could not be explained."""
    try:
        if sys.stdout:
            sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or it would try again
        raise


def _stop(error: BaseException) -> NoReturn:
    status = CRASHED
    with suppress(OSError):  # standard error may be on the full disk too
        if not isinstance(error, BrokenPipeError):
            message, status = describe_failure(error)
            complain("error", message)
    raise SystemExit(status) from None

"""The studio as an application, served to this machine alone."""

import contextlib
import mimetypes
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from levelcast.agents.simulation import usual_threads
from levelcast.core.documents import read_yaml
from levelcast.core.errors import LevelcastError
from levelcast.forecast.forecaster import Forecaster
from levelcast.games.capabilities import Generative
from levelcast.studio.advisor import Advisor, Turns
from levelcast.studio.arcade import load_model
from levelcast.studio.arcade_routes import arcade_routes
from levelcast.studio.guards import Guard, error_response
from levelcast.studio.levels import Draft, LevelStore, inside
from levelcast.studio.plays import Plays
from levelcast.studio.routes import draft_routes, level_routes, play_routes

# Loading the compiled code before the first request needs it.


def warm_up(shelf: LevelStore, advisor: Advisor) -> None:
    for draft in _samples(shelf, advisor):
        with contextlib.suppress(LevelcastError):  # a request will be told what is wrong
            draft.findings()
            if advisor.forecaster:
                advisor.forecast(draft, lambda: None, attempts=4)
            return


def _samples(shelf: LevelStore, advisor: Advisor) -> Iterator[Draft]:
    for path in shelf.files().values():
        with contextlib.suppress(LevelcastError):
            yield shelf.read(path).draft
    if advisor.forecaster and isinstance(game := advisor.forecaster.game, Generative):
        yield Draft(game, game.generate("sample", np.random.default_rng(0)))


# The studio as an application: its API, its page and its errors.


API = "/api/v1"


def create_app(
    study: Path,
    folder: Path | None = None,
    forecaster: Path | None = None,
    skill_model: Path | None = None,
) -> FastAPI:
    """`folder` holds the levels, somewhere inside `study`."""
    folder = folder or levels_folder(study)
    inside(folder, study)
    tetris_model = load_model(skill_model) if skill_model else None
    loaded = Forecaster.load(forecaster, threads=usual_threads()) if forecaster else None
    shelf = LevelStore(study, folder, loaded.game if loaded else None)
    advisor, turns = Advisor(loaded), Turns()
    warm_up(shelf, advisor)

    # FastAPI's own pages of documentation load their scripts from the network.
    app = FastAPI(
        title="levelcast studio",
        version="1",
        docs_url=None,
        redoc_url=None,
        openapi_url=f"{API}/openapi.json",
    )
    app.include_router(level_routes(shelf, advisor, turns), prefix=API)
    app.include_router(draft_routes(advisor, turns), prefix=API)
    app.include_router(play_routes(Plays(study), advisor, turns), prefix=API)
    app.include_router(arcade_routes(study, tetris_model), prefix=API)
    # The registry of Windows may call these plain text, which a browser refuses to run.
    mimetypes.add_type("text/javascript", ".js")
    mimetypes.add_type("text/css", ".css")
    app.mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True))
    app.add_middleware(Guard)
    for kind in (LevelcastError, RequestValidationError, HTTPException, OSError, Exception):
        app.add_exception_handler(kind, _answer_error)
    return app


def levels_folder(study: Path) -> Path:
    params = study / "params.yaml"
    data = read_yaml(params).get("data") if params.is_file() else None
    folder = data.get("folder") if isinstance(data, dict) else None
    own = study / str(folder or "data/raw") / "levels"
    return own if any(own.glob("[!.]*")) else study / "levels"


def _answer_error(request: Request, error: Exception) -> Response:
    if isinstance(error, LevelcastError):
        return error_response(error)
    if isinstance(error, RequestValidationError):
        return error_response(_bad_body(error))
    if isinstance(error, HTTPException):
        problem = f"cannot {request.method} {request.url.path} ({error.detail})"
        remedy = f"{API}/openapi.json lists the routes"
        return error_response(LevelcastError(problem, remedy=remedy), error.status_code)
    if isinstance(error, OSError):
        problem = f"a file could not be read or written ({error.strerror})"
        remedy = "Check the folder's permissions and the free space"
        return error_response(LevelcastError(problem, remedy=remedy), 500)
    return error_response(LevelcastError("the studio failed", remedy="Its terminal says why"), 500)


def _bad_body(error: RequestValidationError) -> LevelcastError:
    fault = error.errors()[0]
    place = ".".join(str(part) for part in fault["loc"][1:])
    if fault["type"] == "value_error":
        return LevelcastError(str(fault["ctx"]["error"]), place=place)
    if fault["type"] == "json_invalid" or not place:
        remedy = "Send one, with Content-Type: application/json"
        return LevelcastError("the request is not a JSON object", remedy=remedy)
    return LevelcastError(fault["msg"].replace("Input should", "it should"), place=place)


# Serving the studio to this machine alone.


LOOPBACK = "127.0.0.1"


@contextmanager
def running(app: FastAPI, port: int = 0) -> Iterator[str]:
    """Serve from a thread, and yield the address. Port 0 takes any free one."""
    try:
        listener = socket.create_server((LOOPBACK, port))
    except (OSError, OverflowError) as error:
        raise LevelcastError(
            f"cannot listen on port {port} ({error})", place="--port", remedy="Choose another"
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    config = uvicorn.Config(
        app, log_level="warning", ws="none", proxy_headers=False, timeout_graceful_shutdown=1
    )
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
    with listener:  # which already queues requests, so nobody need wait for the thread
        thread.start()
        try:
            yield f"http://{LOOPBACK}:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()

"""The studio as an application, served to this machine alone."""

import mimetypes
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from levelcast.agents.reference import has_reference_players
from levelcast.core.documents import explain, read_yaml
from levelcast.core.errors import LevelcastError
from levelcast.core.workers import usual_threads
from levelcast.design.api import game_among
from levelcast.forecast.forecaster import Forecaster
from levelcast.forecast.reference_rate import USUAL_PLAYER
from levelcast.games.capabilities import Generative
from levelcast.studio.advisor import Advisor, Turns
from levelcast.studio.arcade import load_model
from levelcast.studio.arcade_routes import arcade_routes
from levelcast.studio.guards import Guard, error_response
from levelcast.studio.levels import Draft, inside
from levelcast.studio.order_routes import order_routes
from levelcast.studio.pack_routes import pack_routes
from levelcast.studio.play_routes import play_routes
from levelcast.studio.plays import Plays
from levelcast.studio.routes import design_routes
from levelcast.studio.store import LevelStore

API = "/api/v1"
LOOPBACK = "127.0.0.1"


def create_app(
    study: Path,
    folder: Path | None = None,
    forecaster: Path | None = None,
    skill_model: Path | None = None,
    player: str | None = None,
) -> FastAPI:
    """The studio's API and its pages.

    Args:
        study: Nothing outside this folder is written.
        folder: Holds the levels. By default, `levels_folder(study)`.
        forecaster: Its folder. Without one, the game's reference players stand in, if it has any.
        skill_model: For help in Tetris, in place of the one that ships.
        player: The reference player whose rate then leads.
    """
    folder = folder or levels_folder(study)
    inside(folder, study)
    tetris_model = load_model(skill_model) if skill_model else None
    loaded, threads = None, usual_threads()
    if forecaster:
        loaded = Forecaster.load(forecaster, threads=threads)
    elif has_reference_players(game := game_among([folder])) or player:
        loaded = Forecaster.of_reference_players(game, player or USUAL_PLAYER, threads=threads)
    store = LevelStore(study, folder, loaded.game if loaded else None)
    advisor, turns = Advisor(loaded), Turns()
    _warm_up(store, advisor)

    # FastAPI's own pages of documentation load their scripts from the network.
    app = FastAPI(
        title="levelcast studio",
        version="1",
        docs_url=None,
        redoc_url=None,
        openapi_url=f"{API}/openapi.json",
    )
    app.state.turns = turns
    app.include_router(design_routes(store, advisor, turns), prefix=API)
    app.include_router(play_routes(Plays(study), advisor, turns), prefix=API)
    app.include_router(pack_routes(store, advisor, turns), prefix=API)
    app.include_router(order_routes(store, advisor, turns), prefix=API)
    app.include_router(arcade_routes(study, tetris_model), prefix=API)
    # The registry of Windows may call these plain text, which a browser refuses to run.
    mimetypes.add_type("text/javascript", ".js")
    mimetypes.add_type("text/css", ".css")
    app.mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True))
    app.add_middleware(Guard)
    for kind in (LevelcastError, RequestValidationError, HTTPException, OSError, Exception):
        app.add_exception_handler(kind, _answer_error)
    return app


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
    # Requests are waited for, since one that takes no turn may be inside the compiler.
    config = uvicorn.Config(
        app, log_level="warning", ws="none", proxy_headers=False, timeout_graceful_shutdown=60
    )
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
    with listener:  # which already queues requests, so nobody need wait for the thread
        thread.start()
        try:
            yield f"http://{LOOPBACK}:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            app.state.turns.close()
            thread.join()


def levels_folder(study: Path) -> Path:
    params = study / "params.yaml"
    data = read_yaml(params).get("data") if params.is_file() else None
    folder = data.get("folder") if isinstance(data, dict) else None
    own = study / str(folder or "data/raw") / "levels"
    return own if any(own.glob("[!.]*")) else study / "levels"


def _warm_up(store: LevelStore, advisor: Advisor) -> None:
    """Loads the compiled code before the first request needs it."""
    for draft in _samples(store, advisor):
        with suppress(LevelcastError):  # a request will be told what is wrong
            draft.findings()
            if advisor.forecaster:
                advisor.warm_up(draft)
            return


def _samples(store: LevelStore, advisor: Advisor) -> Iterator[Draft]:
    for path in store.files().values():
        with suppress(LevelcastError):
            yield store.read(path).draft
    if advisor.forecaster and isinstance(game := advisor.forecaster.game, Generative):
        yield Draft(game, game.generate("sample", np.random.default_rng(0)))


def _answer_error(request: Request, error: Exception) -> Response:
    if isinstance(error, LevelcastError):
        return error_response(error)
    if isinstance(error, RequestValidationError):
        return error_response(_bad_body(error))
    problem, remedy, status = "the studio failed", "Its terminal says why", 500
    if isinstance(error, HTTPException):
        problem = f"cannot {request.method} {request.url.path} ({error.detail})"
        remedy, status = f"{API}/openapi.json lists the routes", error.status_code
    elif isinstance(error, OSError):
        problem = f"a file could not be read or written ({error.strerror})"
        remedy = "Check the folder's permissions and the free space"
    return error_response(LevelcastError(problem, remedy=remedy), status)


def _bad_body(error: RequestValidationError) -> LevelcastError:
    fault = error.errors()[0]
    if fault["type"] == "value_error" or (fault["type"] != "json_invalid" and fault["loc"][1:]):
        return explain(fault | {"loc": fault["loc"][1:]})
    remedy = "Send one, with Content-Type: application/json"
    return LevelcastError("the request is not a JSON object", remedy=remedy)

"""Fitting a pack and generating levels, which take long, so the page asks how far they have got.

Neither writes a file. The page saves the results that the designer accepts.
"""

import logging
import threading
import uuid
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Annotated

from fastapi import APIRouter
from pydantic import Field

from levelcast.core.documents import Model, Share
from levelcast.core.errors import LevelcastError
from levelcast.core.files import read_text
from levelcast.design.api import require_game
from levelcast.design.curves import Stop, Stopped
from levelcast.design.orders import Fit, fit_pack, generate_levels
from levelcast.forecast.forecaster import Forecaster
from levelcast.studio.advisor import Advisor, Turns, Work
from levelcast.studio.guards import NotFoundError
from levelcast.studio.levels import MOST_MOVES, Draft
from levelcast.studio.routes import MOST_GENERATED, Json, Whole
from levelcast.studio.store import LevelStore

Job = Callable[[Forecaster, Stop], Iterator[Json]]


class FitBody(Model):
    targets: dict[str, Share]  # by level


class GenerateBody(Model):
    target: Share
    count: Annotated[int, Field(ge=1, le=MOST_GENERATED)]
    name: str
    elements: tuple[str, ...] = ()
    like: str | None = None
    seed: Whole = 0


@dataclass
class _Order:
    results: list[Json] = field(default_factory=list)
    error: str | None = None
    is_done: bool = False
    is_stopped: bool = False


def order_routes(store: LevelStore, advisor: Advisor, turns: Turns) -> APIRouter:
    router, orders = APIRouter(), dict[str, _Order]()

    def start(work: Job) -> Json:
        """One order runs at a time, and a new one replaces it."""
        for older in orders.values():
            older.is_stopped = True
        orders.clear()
        orders[key := uuid.uuid4().hex] = order = _Order()
        threading.Thread(target=run, args=(order, work), daemon=True).start()
        return {"key": key}

    def run(order: _Order, work: Job) -> None:
        def stop() -> bool:
            return order.is_stopped or turns.is_closed

        try:
            with suppress(Stopped), turns.take(Work.ORDER) as pause:
                for result in work(advisor.pausing(pause), stop):
                    if stop():  # a level whose search was cut short has no result
                        break
                    order.results.append(result)
        except LevelcastError as error:
            order.error = str(error)
        except Exception:
            logging.exception("an order failed")
            order.error = "The studio failed. Its terminal says why."
        order.is_done = True

    @router.post("/orders/fit")
    def fit(body: FitBody) -> Json:
        def work(forecaster: Forecaster, stop: Stop) -> Iterator[Json]:
            files, opened, texts = store.files(), [], []
            for name in body.targets:
                opened.append(it := store.read(files.get(name) or store.path(name)))
                require_game(forecaster, it.draft.game)
                texts.append(read_text(it.path))
            levels, targets = [it.draft.level for it in opened], list(body.targets.values())
            fits = fit_pack(forecaster, levels, targets, most_moves=MOST_MOVES, stop=stop)
            for it, text, found in zip(opened, texts, fits, strict=True):
                yield _described(forecaster, found) | {"stamp": it.stamp, "original": text}

        return start(work)

    @router.post("/orders/generate")
    def generate(body: GenerateBody) -> Json:
        names = store.free_names(store.require_name(body.name), body.count)
        like = store.read(store.path(body.like)).draft.level if body.like else None

        def work(forecaster: Forecaster, stop: Stop) -> Iterator[Json]:
            for found in generate_levels(
                forecaster,
                body.target,
                names,
                elements=body.elements,
                like=like,
                seed=body.seed,
                most_moves=MOST_MOVES,
                stop=stop,
            ):
                yield _described(forecaster, found)

        return start(work)

    @router.get("/orders/{key}")
    def progress(key: str, since: int = 0) -> Json:
        if (order := orders.get(key)) is None:
            raise NotFoundError("a later order replaced this one")
        # Whether it is done is read first, so that no result is missed.
        return {"done": order.is_done, "error": order.error, "results": order.results[since:]}

    @router.delete("/orders/{key}")
    def stop_order(key: str) -> Json:
        orders.get(key, _Order()).is_stopped = True
        return {}

    return router


def _described(forecaster: Forecaster, fit: Fit) -> Json:
    facts = {key: value for key, value in vars(fit).items() if key != "level"}
    return facts | {"name": fit.level.id, "document": Draft(forecaster.game, fit.level).document}

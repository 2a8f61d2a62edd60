"""Serving the studio to this machine alone."""

import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn
from fastapi import FastAPI

from levelcast.core.errors import LevelcastError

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

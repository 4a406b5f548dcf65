"""`passdown ui`: a local page on which people see and correct what their agents know."""

import os
import secrets
import socket
from collections.abc import Callable

import uvicorn
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.routing import Mount
from starlette.staticfiles import StaticFiles

from passdown.web.guard import Guard
from passdown.web.site import routes


def serve(folder: str, port: int, ready: Callable[[str], None]) -> None:
    """Listen on loopback until interrupted. `ready` is given the address, with this launch's token."""
    token = secrets.token_urlsafe(24)
    with socket.create_server(("127.0.0.1", port)) as listener:
        port = listener.getsockname()[1]
        static = Mount("/static", StaticFiles(directory=os.path.join(os.path.dirname(__file__), "static")))
        app = Starlette(routes=[static, *routes(folder)], middleware=[Middleware(Guard, token=token, port=port)])
        ready(f"http://127.0.0.1:{port}/?token={token}")
        uvicorn.Server(uvicorn.Config(app, log_level="warning", lifespan="off", timeout_graceful_shutdown=2)).run(
            [listener]
        )

"""Stands between the transport and the SDK's server, for what the SDK leaves unanswered."""

import json
from collections.abc import AsyncIterable, Awaitable, Callable
from contextlib import suppress
from typing import Any

import anyio
import mcp_types as types
from anyio.streams.memory import MemoryObjectReceiveStream
from mcp.server.lowlevel import Server
from mcp.shared.message import SessionMessage
from pydantic import ValidationError

_GRACE = 10  # seconds for the calls that are under way when the input ends

Incoming = SessionMessage | Exception


def _refusal(error: Exception) -> types.ErrorData | None:
    """For a line that is no message at all. The SDK answers only what it can recognise as a request."""
    if not isinstance(error, ValidationError):
        return None
    first = error.errors()[0]
    if first["type"] == "model_type" and len(first["loc"]) == 1:
        return types.ErrorData(code=types.INVALID_REQUEST, message="Invalid request: send one JSON object a line")
    if first["type"] == "json_invalid" and first["input"].strip():
        with suppress(ValueError, RecursionError):
            try:
                json.loads(first["input"])
            except json.JSONDecodeError:
                return types.ErrorData(code=types.PARSE_ERROR, message="Parse error")
    return None


class Connection:
    def __init__(self, server: Server[Any], send: Callable[[SessionMessage], Awaitable[None]]) -> None:
        self._server, self._send = server, send
        self._unanswered: set[object] = set()

    async def serve(self, incoming: AsyncIterable[Incoming]) -> None:
        to_server, requests = anyio.create_memory_object_stream[Incoming]()
        answers, from_server = anyio.create_memory_object_stream[SessionMessage]()
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(self._server.run, requests, answers, self._server.create_initialization_options())
            tasks.start_soon(self._pass_on, from_server)
            with to_server:
                async for item in incoming:
                    if isinstance(item, Exception):
                        if error := _refusal(item):
                            await self._send(SessionMessage(types.JSONRPCError(jsonrpc="2.0", id=None, error=error)))
                    elif isinstance(item.message, types.JSONRPCRequest) and item.message.method == "server/discover":
                        await self._discover(item)
                    else:
                        self._track(item.message)
                        await to_server.send(item)
                with anyio.move_on_after(_GRACE):  # the SDK would cancel them
                    while self._unanswered:
                        await anyio.sleep(0.01)

    def _track(self, message: types.JSONRPCMessage) -> None:
        if isinstance(message, types.JSONRPCRequest) and message.method.startswith("tools/"):
            self._unanswered.add(str(message.id))
        elif isinstance(message, types.JSONRPCNotification) and message.method == "notifications/cancelled":
            self._unanswered.discard(str((message.params or {}).get("requestId")))

    async def _pass_on(self, from_server: MemoryObjectReceiveStream[SessionMessage]) -> None:
        with from_server:
            async for item in from_server:
                await self._send(item)
                if isinstance(item.message, types.JSONRPCResponse | types.JSONRPCError):
                    self._unanswered.discard(str(item.message.id))

    async def _discover(self, request: SessionMessage) -> None:
        """On a connection of its own. The SDK keeps to the protocol of the first request that it sees, but a client
        that tires of waiting for this answer goes on with the older one."""
        to_server, requests = anyio.create_memory_object_stream[Incoming]()
        answers, from_server = anyio.create_memory_object_stream[SessionMessage]()
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(self._server.run, requests, answers, self._server.create_initialization_options())
            with to_server, from_server:
                await to_server.send(request)
                await self._send(await from_server.receive())

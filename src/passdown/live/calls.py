"""The call in progress. It belongs to one thread or asyncio task, so that callers who share a memory stay apart."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from passdown.live.callers import Origin, resolve
from passdown.memory.workspace import Caller, Workspace

_MAX_NOTICES = 100


class _Call:
    def __init__(self, origin: Origin, notices: list[str]) -> None:
        self.origin, self.notices = origin, notices
        self.caller: Caller | None = None


class Calls:
    def __init__(self) -> None:
        self._unnamed = _Call(Origin(), [])
        self._running: ContextVar[_Call] = ContextVar("passdown_call")

    @property
    def _current(self) -> _Call:
        return self._running.get(self._unnamed)

    @property
    def notices(self) -> list[str]:
        return self._current.notices

    @contextmanager
    def of(self, origin: Origin, notices: list[str] | None = None) -> Iterator[None]:
        token = self._running.set(_Call(origin, self.notices if notices is None else notices))
        try:
            yield
        finally:
            self._running.reset(token)
            self._current.caller = None  # the inner call may have given the conversation a role

    def caller(self, workspace: Workspace) -> Caller:
        call = self._current
        call.caller = caller = call.caller or resolve(workspace, call.origin)
        return caller

    def tell(self, notice: str) -> None:
        if notice not in (notices := self.notices):
            notices.append(notice)
            del notices[:-_MAX_NOTICES]

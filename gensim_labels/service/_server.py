"""Run the application in uvicorn, so that idle and stalled connections keep nobody out."""

import asyncio
import signal
import socket
import sys
import threading
from contextlib import suppress
from typing import Any

import uvicorn
from fastapi import FastAPI
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

MAX_CONNECTIONS = 512
HEADER_SECONDS = 10
MAX_HEADER_BYTES = 1 << 20
UPLOAD_SECONDS_AT_SHUTDOWN = 2
SHUTDOWN_SECONDS = 60
# By default a thread that scores a long text keeps the GIL for 5 ms at a time, and a short
# request has to win it back some hundred times.
SWITCH_SECONDS = 0.0002

_BUSY = b"HTTP/1.1 503 Service Unavailable\r\ncontent-length: 0\r\nconnection: close\r\n\r\n"


class Connection(HttpToolsProtocol):
    """Adds to uvicorn's connection a limit on how long its client may keep it waiting."""

    _last_heard = 0.0
    _header_bytes = 0
    _header_timer: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._last_heard = self.loop.time()
        self._expect_header()
        if len(self.connections) > MAX_CONNECTIONS:
            self._make_room()

    def connection_lost(self, exc: Exception | None) -> None:
        self._stop_header_timer()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        self._last_heard = self.loop.time()
        if self._is_between_requests():
            self._expect_header()
            self._header_bytes += len(data)
        super().data_received(data)
        if self._header_bytes > MAX_HEADER_BYTES:
            self._drop()

    def on_headers_complete(self) -> None:
        self._stop_header_timer()
        self._header_bytes = 0
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._header_bytes = 0  # the rest of a request that was refused early
        super().on_body(body)

    def shutdown(self) -> None:
        super().shutdown()
        self.loop.call_later(UPLOAD_SECONDS_AT_SHUTDOWN, self._drop_if_receiving)

    def _is_between_requests(self) -> bool:
        return self.cycle is None or self.cycle.response_complete

    def _waits_for_client(self) -> bool:
        return self._is_between_requests() or self.cycle.more_body

    def _make_room(self) -> None:
        """Drop the connection that has been silent for longest, unless all await an answer."""
        others = [x for x in self.connections if isinstance(x, Connection) and x is not self]
        waiting = [other for other in others if other._waits_for_client()]
        if waiting:
            min(waiting, key=lambda other: other._last_heard)._drop()
        else:
            self.transport.write(_BUSY)
            self.transport.close()

    def _expect_header(self) -> None:
        if self._header_timer is None:
            self._header_timer = self.loop.call_later(HEADER_SECONDS, self._drop)

    def _stop_header_timer(self) -> None:
        if self._header_timer is not None:
            self._header_timer.cancel()
            self._header_timer = None

    def _drop_if_receiving(self) -> None:
        if not self._is_between_requests() and self.cycle.more_body:
            self._drop()

    def _drop(self) -> None:
        self.connections.discard(self)  # now, since many may arrive before the next turn
        self.transport.abort()


def new_server(app: FastAPI, **options: Any) -> uvicorn.Server:
    """`options` are those of `uvicorn.Config`."""
    config = uvicorn.Config(
        app,
        http=Connection,
        ws="none",
        access_log=False,  # it would have each query, and so what people search for
        timeout_graceful_shutdown=SHUTDOWN_SECONDS,
        **options,
    )
    return uvicorn.Server(config)


def serve(app: FastAPI, listener: socket.socket, **options: Any) -> None:
    """Serve until SIGTERM or SIGINT. This takes over the process."""
    sys.setswitchinterval(SWITCH_SECONDS)
    new_server(app, **options).run([listener])


def reload_on_hangup(app: FastAPI) -> None:
    """Let SIGHUP load each model again, even if its file looks unchanged."""

    def reload() -> None:
        for project in app.state.projects.values():
            project.reload_soon()

    def on_signal(*_: object) -> None:
        # The signal may interrupt code that holds a lock which `reload` needs.
        with suppress(RuntimeError):  # before the loop runs, the models have just been loaded
            asyncio.get_running_loop().call_soon_threadsafe(reload)

    if hasattr(signal, "SIGHUP") and threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGHUP, on_signal)

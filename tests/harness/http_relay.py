"""A loopback HTTP relay that records requests, and fails those that a test chooses."""

import socket
import threading
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from enum import Enum, auto
from http.client import HTTPMessage, parse_headers
from io import BufferedReader
from typing import Self
from urllib.parse import unquote

BLOCK_BYTES = 1 << 18


@dataclass(frozen=True)
class Request:
    method: str
    target: str
    headers: HTTPMessage
    """What the server will get: a rule may change them."""

    @property
    def path(self) -> str:
        return unquote(self.target.partition("?")[0])


class Cut(Enum):
    """When the client's connection closes, unanswered."""

    BEFORE = auto()
    """The server never sees the request."""
    AFTER = auto()
    """The server has acted on it."""


@dataclass(frozen=True)
class Answer:
    """Sent in the server's stead."""

    status: int
    body: str = ""
    headers: tuple[str, ...] = ()

    def encode(self) -> bytes:
        body = self.body.encode()
        head = [f"HTTP/1.1 {self.status} Relayed", f"Content-Length: {len(body)}", *self.headers]
        return "\r\n".join([*head, "", ""]).encode() + body


type Rule = Callable[[Request], Cut | Answer | None]


def _blocks(stream: BufferedReader, count: int) -> Iterator[bytes]:
    while count:
        block = stream.read1(min(count, BLOCK_BYTES))
        if not block:
            raise ConnectionError("The message ends early.")
        count -= len(block)
        yield block


def _body(stream: BufferedReader, headers: HTTPMessage) -> Iterator[bytes]:
    """As it is on the wire."""
    if headers["Transfer-Encoding"] != "chunked":
        yield from _blocks(stream, int(headers.get("Content-Length", 0)))
        return
    size = None
    while size != 0:
        line = stream.readline()
        if not line:
            raise ConnectionError("The message ends early.")
        size = int(line, 16)
        yield line
        yield from _blocks(stream, size + 2)


def _send(to: socket.socket, line: bytes, headers: HTTPMessage, body: Iterable[bytes]) -> None:
    fields = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
    to.sendall(line + fields.encode("latin-1") + b"\r\n")
    for block in body:
        to.sendall(block)


class HttpRelay:
    def __init__(self, server_port: int) -> None:
        self.requests: list[Request] = []
        self._server_port = server_port
        self._rule: Rule = lambda _: None
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port: int = self._listener.getsockname()[1]
        self._thread = threading.Thread(target=self._accept)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._listener.shutdown(socket.SHUT_RDWR)
        self._thread.join()
        self._listener.close()

    def counts(self) -> Counter[str]:
        """Of the requests so far, by method."""
        return Counter(request.method for request in list(self.requests))

    @contextmanager
    def following(self, rule: Rule) -> Iterator[None]:
        """Meanwhile `rule` sees each request, on its connection's thread. None lets it through."""
        previous, self._rule = self._rule, rule
        try:
            yield
        finally:
            self._rule = previous

    @contextmanager
    def outage_from(self, is_first: Callable[[Request], bool], cut: Cut) -> Iterator[list[Request]]:
        """Cuts the first request that matches, and from then on lets nothing through.

        Yields the requests that have been cut.
        """
        failed: list[Request] = []
        lock = threading.Lock()

        def rule(request: Request) -> Cut | None:
            with lock:
                if not failed and not is_first(request):
                    return None
                failed.append(request)
                return cut if len(failed) == 1 else Cut.BEFORE

        with self.following(rule):
            yield failed

    def _accept(self) -> None:
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                threading.Thread(target=self._serve, args=[client], daemon=True).start()

    def _serve(self, client: socket.socket) -> None:
        with (
            suppress(OSError),
            client,
            socket.create_connection(("127.0.0.1", self._server_port)) as server,
            client.makefile("rb") as questions,
            server.makefile("rb") as answers,
        ):
            for each in (client, server):
                each.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while line := questions.readline():
                method, target, _ = line.decode().split()
                request = Request(method, target, parse_headers(questions))
                self.requests.append(request)
                fate = self._rule(request)
                if fate is Cut.BEFORE:
                    return
                body = _body(questions, request.headers)
                if isinstance(fate, Answer):
                    deque(body, maxlen=0)
                    client.sendall(fate.encode())
                    continue
                _send(server, line, request.headers, body)
                status, headers = answers.readline(), parse_headers(answers)
                if fate is Cut.AFTER or not status:
                    return
                _send(client, status, headers, [] if method == "HEAD" else _body(answers, headers))

"""A local HTTP server for a fake to answer through."""

import contextlib
import json
import socket
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def wait_until(check, seconds=60, what=None):
    """Poll until `check` returns something true, and return it."""
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, f"timed out waiting for {what or check}"
        time.sleep(0.05)
    return result


class Exchange(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        length = int(self.headers.get("content-length", 0))
        self.body = self.rfile.read(length)
        with contextlib.suppress(ConnectionError):
            if len(self.body) == length:  # or else the client was killed while sending
                self.server.fake.handle(self)

    do_GET = do_POST  # noqa: N815

    def reply(self, status, body, headers=None):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        given = {"Content-Type": "application/json", "Content-Length": len(data)}
        for name, value in (given | (headers or {})).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def stream(self, pieces):
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        for piece in pieces:
            self.wfile.write(b"%x\r\n%s\r\n" % (len(piece), piece))
        self.wfile.write(b"0\r\n\r\n")

    def log_message(self, *arguments):
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 128

    def handle_error(self, request, address):
        with contextlib.suppress(ConnectionError):
            raise  # called from socketserver's own `except`


class FakeService:
    """Subclasses define `handle(exchange)`. Use it as a context manager."""

    def __enter__(self):
        self._server = _Server(("127.0.0.1", 0), Exchange)
        self._server.fake = self
        self.origin = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *error):
        self._server.shutdown()
        self._server.server_close()


class Sink(FakeService):
    """Records what it is sent. `answers` are used first, each a status and a body."""

    def __init__(self):
        self.received = []
        self.answers = []

    def handle(self, exchange):
        self.received.append((exchange.path, dict(exchange.headers), exchange.body))
        exchange.reply(*(self.answers.pop(0) if self.answers else (200, {})))

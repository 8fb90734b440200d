"""The program behind `OcrProcess`. Arguments: the connection's descriptor and the idle seconds."""

import os
import signal
import sys
import threading
from contextlib import suppress
from multiprocessing.connection import Connection

from lifeloom.captures.images import decode
from lifeloom.captures.ocr import read_lines
from lifeloom.core.errors import LifeloomError


def _exit_with_parent() -> None:
    """The parent holds our standard input open, so it closes however the parent ends."""
    os.read(0, 1)
    os._exit(0)


def _serve(connection: Connection, idle_seconds: float) -> None:
    while connection.poll(idle_seconds):
        try:
            connection.send(read_lines(decode(connection.recv_bytes())))
        except LifeloomError as error:
            connection.send((type(error), error.template, error.values))


if __name__ == "__main__":
    os.nice(10)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    with suppress(EOFError, ConnectionError):
        _serve(Connection(int(sys.argv[1])), float(sys.argv[2]))

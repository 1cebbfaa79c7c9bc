"""One listening socket: cheroot, mended where it serves TLS badly."""

import socket
import ssl
import threading
from pathlib import Path
from typing import Any

from cheroot import errors, wsgi
from cheroot.server import HTTPConnection
from cheroot.ssl.builtin import BuiltinSSLAdapter

from cutis.errors import CutisError, UsageError
from cutis.records.photos import MAX_BYTES

_PIECE_BYTES = 2**18


class _LateHandshake(BuiltinSSLAdapter):
    """cheroot shakes hands on the one thread that accepts, where a phone that went quiet would stall everyone."""

    def wrap(self, sock: socket.socket) -> tuple[ssl.SSLSocket, dict[str, str]]:
        try:
            return self.context.wrap_socket(sock, server_side=True, do_handshake_on_connect=False), {"HTTPS": "on"}
        except OSError as error:
            raise errors.FatalSSLAlert(*error.args) from error


class _Connection(HTTPConnection):
    def communicate(self) -> bool:
        try:
            if isinstance(self.socket, ssl.SSLSocket):
                self.socket.do_handshake()  # does nothing the second time
        except OSError:  # such as a phone that drops a certificate that it does not know yet
            return False
        return bool(super().communicate())  # type: ignore[no-untyped-call]


class _Gateway(wsgi.Gateway_10):
    def write(self, chunk: bytes) -> None:
        """Over TLS the timeout is for a whole write, so a large file would never get through a slow line."""
        for start in range(0, len(chunk), _PIECE_BYTES):
            super().write(chunk[start : start + _PIECE_BYTES])


class Listener(wsgi.Server):
    ConnectionClass = _Connection
    max_request_body_size = MAX_BYTES + 1_000_000
    max_request_header_size = 64_000

    def error_log(self, msg: str = "", level: int = 20, traceback: bool = False) -> None:
        if traceback:  # the rest is clients hanging up
            super().error_log(msg, level, traceback)


def listen(app: Any, host: str, port: int, certificate: Path | None) -> Listener:
    server = Listener(
        (host, port), app, numthreads=12, server_name="Cutis", request_queue_size=256, timeout=60, shutdown_timeout=2
    )
    server.gateway = _Gateway
    if certificate:
        try:
            server.ssl_adapter = _LateHandshake(str(certificate), str(certificate))
        except ssl.SSLError:
            raise UsageError(f"{certificate} must hold a private key and its certificate, both in PEM.") from None
    try:
        server.prepare()
    except OSError:
        raise CutisError(f"Cutis cannot listen on {host}, port {port}. Is it in use? Choose another --port.") from None
    threading.Thread(target=server.serve, daemon=True).start()
    return server

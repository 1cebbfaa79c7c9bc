"""Run the app: the pages on loopback, HTTPS for a phone once that is chosen, and the background loops."""

import signal
import threading
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from importlib import import_module
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.core.handlers.wsgi import WSGIHandler

from cutis.errors import CutisError, UsageError
from cutis.home import background
from cutis.records import accounts, site
from cutis.records.loops import Loop
from cutis.records.models import Setting
from cutis.web import phone
from cutis.web.listener import Listener, listen

_LOOPBACK = ("127.0.0.1", "localhost", "::1")


class _PhoneListener:
    def __init__(self, app: Any, port: int) -> None:
        self._app, self._port, self._address, self._server = app, port, "", list[Listener]()

    def __call__(self) -> None:
        """Follows the setting, and the router's changes of address."""
        wanted = Setting.read("phone")
        if (address := (wanted and phone.home_address()) or "") != self._address:
            self._address = ""
            phone.serving.clear()
            while self._server:
                self._server.pop().stop()
            if address:
                certificate, fingerprint = phone.certificate_for(address)
                self._server.append(listen(self._app, address, self._port, certificate))
                self._address = address
                settings.ALLOWED_HOSTS.append(address)
                phone.serving.update(url=f"https://{address}:{self._port}", fingerprint=fingerprint)
        if wanted and not address:
            raise CutisError("This computer is on no home network, so a phone cannot reach it.")


@site.alone()
def serve(host: str, port: int, certificate: Path | None, ready: Callable[[str, str | None], None]) -> None:
    """Until interrupted. `ready` hears the address, and the link for the first account if there is none."""
    if host not in _LOOPBACK and not settings.ORIGIN.startswith("https://"):
        raise UsageError("Beyond loopback Cutis serves only HTTPS. Set CUTIS_ORIGIN to its address, https://NAME:PORT.")
    if host not in _LOOPBACK and certificate is None:
        certificate, _ = phone.certificate_for(urlsplit(settings.ORIGIN).hostname or host)
    import_module("cutis.web.urls")  # before any thread can, since imports at the same time can fail
    app = WSGIHandler()
    server = listen(app, host, port, certificate)
    port = int(server.bind_addr[1])
    address = settings.ORIGIN or f"{'https' if certificate else 'http'}://{'[::1]' if host == '::1' else host}:{port}"
    background.start(settings.IS_HUB)
    Loop("Phone", _PhoneListener(app, port + 1), timedelta(seconds=1)).start()
    link = accounts.first_link()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        ready(address, link and address + link)
        with suppress(KeyboardInterrupt):
            while True:
                threading.Event().wait(1)  # with no timeout, Windows would not pass Ctrl-C on
    finally:
        server.stop()

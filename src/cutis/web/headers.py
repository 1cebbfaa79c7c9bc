"""What every response says about itself."""

from collections.abc import Callable

from django.conf import settings
from django.http import HttpRequest, HttpResponse

_POLICY = "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"


def guard(respond: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    def guarded(request: HttpRequest) -> HttpResponse:
        host = request.get_host()  # refuses a foreign name, which is how a web page would reach loopback
        response = respond(request)
        response["Content-Security-Policy"] = _POLICY
        # A phone is lent and lost, so it keeps no photo and no page.
        response.headers.setdefault("Cache-Control", "no-store")
        for cookie in response.cookies.values():
            cookie["secure"] = request.is_secure() or f"https://{host}" == settings.ORIGIN
        return response

    return guarded

"""Django's settings for serving."""

import hashlib
import os
import re
from pathlib import Path
from typing import Any

from cutis.errors import UsageError

HERE = Path(__file__).parent


def _origin() -> tuple[str, str]:
    """With its host, both spelled as a browser sends them, since Django compares text."""
    if not (given := os.environ.get("CUTIS_ORIGIN", "").strip().rstrip("/").lower()):
        return "", ""
    if not (parts := re.fullmatch(r"(https?)://(\[[0-9a-f:]+\]|[a-z0-9.-]+)(:\d{1,5})?", given)):
        raise UsageError("CUTIS_ORIGIN is written https://NAME:PORT, with no path.")
    return given.removesuffix(":443" if parts[1] == "https" else ":80"), parts[2]


def for_serving(folder: Path, is_hub: bool = False, is_demo: bool = False) -> dict[str, Any]:
    """`CUTIS_ORIGIN` is the address that others use, such as a hub's or a reverse proxy's."""
    origin, host = _origin()
    # Cookies ignore ports, so the demo and the real app need their own.
    own = hashlib.sha256(str(folder).encode()).hexdigest()[:8]
    return {
        "IS_HUB": is_hub,
        "IS_DEMO": is_demo,
        "ORIGIN": origin,
        "ROOT_URLCONF": "cutis.web.urls",
        "ALLOWED_HOSTS": ["localhost", "127.0.0.1", "[::1]", *filter(None, [host])],
        "CSRF_TRUSTED_ORIGINS": [origin] if origin else [],
        "CSRF_COOKIE_NAME": f"cutis-csrf-{own}",
        "CSRF_COOKIE_HTTPONLY": True,
        "CSRF_FAILURE_VIEW": "cutis.web.errors.stale_form",
        "SESSION_COOKIE_NAME": f"cutis-{own}",
        "SESSION_COOKIE_AGE": 45 * 86400,
        "DATA_UPLOAD_MAX_MEMORY_SIZE": 20_000_000,
        "DATA_UPLOAD_MAX_NUMBER_FILES": 1,
        "STATIC_URL": "/static/",
        "STATIC_ROOT": HERE / "static",
        "MIDDLEWARE": [
            "cutis.web.headers.guard",
            "django.middleware.security.SecurityMiddleware",
            "whitenoise.middleware.WhiteNoiseMiddleware",
            "django.contrib.sessions.middleware.SessionMiddleware",
            "django.middleware.csrf.CsrfViewMiddleware",
            "django.contrib.auth.middleware.AuthenticationMiddleware",
        ],
        "TEMPLATES": [
            {
                "BACKEND": "django.template.backends.jinja2.Jinja2",
                "DIRS": [HERE / "templates"],
                "OPTIONS": {"environment": "cutis.web.templating.environment"},
            }
        ],
        "LOGGING": {
            "version": 1,
            "disable_existing_loggers": False,
            "handlers": {"stderr": {"class": "logging.StreamHandler"}},
            "loggers": {
                "django.request": {"handlers": ["stderr"], "level": "ERROR"},
                "cutis": {"handlers": ["stderr"], "level": "WARNING"},
                "apprise": {"level": "CRITICAL"},
            },
        },
    }

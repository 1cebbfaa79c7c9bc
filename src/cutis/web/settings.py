"""Django's settings for serving."""

import hashlib
import os
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

HERE = Path(__file__).parent


def for_serving(folder: Path, is_hub: bool = False, is_demo: bool = False) -> dict[str, Any]:
    """`CUTIS_ORIGIN` is the address that others use, such as a hub's or a reverse proxy's."""
    origin = os.environ.get("CUTIS_ORIGIN", "").rstrip("/")
    # Cookies ignore ports, so the demo and the real app need their own.
    own = hashlib.sha256(str(folder).encode()).hexdigest()[:8]
    return {
        "IS_HUB": is_hub,
        "IS_DEMO": is_demo,
        "ORIGIN": origin,
        "ROOT_URLCONF": "cutis.web.urls",
        "ALLOWED_HOSTS": ["localhost", "127.0.0.1", "[::1]", *filter(None, [urlsplit(origin).hostname])],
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

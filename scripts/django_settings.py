"""For mypy, and for `django-admin makemigrations records --pythonpath scripts --settings django_settings`."""

from pathlib import Path

from cutis.records.site import APPS

INSTALLED_APPS = APPS
AUTH_USER_MODEL = "records.Account"
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
DATA_FOLDER = Path()
IS_HUB = IS_DEMO = OWN_STORES = False
ORIGIN = ""

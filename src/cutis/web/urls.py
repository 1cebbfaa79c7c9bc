from importlib import import_module

from django.urls import path

from cutis.web.api import api
from cutis.web.routing import ROUTES

for _name in "accounts people photos moles pictures visits studies rating tools house".split():
    import_module(f"cutis.web.views.{_name}")

urlpatterns = [*ROUTES, path("api/", api.urls)]
handler400, handler404, handler500 = (f"cutis.web.errors.{name}" for name in ("bad_request", "not_found", "failed"))

from importlib import import_module
from pkgutil import iter_modules

from django.urls import path

from cutis.web import views
from cutis.web.api import api
from cutis.web.routing import ROUTES

for _module in iter_modules(views.__path__, f"{views.__name__}."):
    import_module(_module.name)

urlpatterns = [*ROUTES, path("api/", api.urls)]
handler400, handler404, handler500 = (f"cutis.web.errors.{name}" for name in ("bad_request", "not_found", "failed"))

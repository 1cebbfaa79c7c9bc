"""Logging in, one's own account, and the admin's list of accounts."""

from typing import Any

from django import forms
from django.conf import settings
from django.contrib import auth
from django.http import Http404, HttpResponse

from cutis.errors import InputError
from cutis.records import access, accounts, alerts
from cutis.records.models import Account, Event, Link, Person, Token
from cutis.web import phone
from cutis.web.inputs import choice, field, fields, text
from cutis.web.routing import ADMIN, ANY_ACCOUNT, PUBLIC, Request, get, go, paged, post, say, show


def _password() -> forms.Field:
    return forms.CharField(max_length=200, strip=False)


def link_text(request: Request, path: str) -> str:
    origin = settings.ORIGIN or phone.serving.get("url") or request.build_absolute_uri("/").rstrip("/")
    return f"This link works once, for a week: {origin}{path}"


@get("login", PUBLIC)
def login(request: Request) -> HttpResponse:
    return show(request, "login", no_accounts=not Account.objects.exists())


@post("login/submit", PUBLIC)
def log_in(request: Request) -> HttpResponse:
    given = fields(request, name=text(60), password=_password())
    if (account := accounts.check_login(**given, address=request.META.get("REMOTE_ADDR", ""))) is None:
        raise InputError("The name or the password is wrong.")
    auth.login(request, account)
    return go(request, "start")


@post("logout", ANY_ACCOUNT, logged=False)
def log_out(request: Request) -> HttpResponse:
    auth.logout(request)
    return go(request, "login")


def _link(secret: str) -> Link:
    if (link := accounts.open_link(secret)) is None:
        raise Http404
    return link


@get("welcome/<slug:secret>", PUBLIC)
def welcome(request: Request, secret: str) -> HttpResponse:
    link = _link(secret)
    if settings.IS_DEMO and link.account:  # it holds only drawings
        auth.login(request, link.account)
        link.delete()
        return go(request, "start")
    return show(request, "welcome", link=link, secret=secret)


@post("welcome/<slug:secret>/submit", PUBLIC)
def join(request: Request, secret: str) -> HttpResponse:
    link = _link(secret)
    auth.login(
        request, accounts.use_link(link, **fields(request, name=text(60, not link.account), password=_password()))
    )
    return go(request, "start")


@get("account", ANY_ACCOUNT)
def account(request: Request) -> HttpResponse:
    return show(request, "account", undelivered=request.user.deliveries.filter(tries__gt=0).count())


@post("account/password", ANY_ACCOUNT)
def change_password(request: Request) -> HttpResponse:
    given = fields(request, old=_password(), new=_password())
    if not accounts.check_login(request.user.name, given["old"], request.META.get("REMOTE_ADDR", "")):
        raise InputError("The old password is wrong.")
    accounts.set_password(request.user, given["new"])
    request.user.save()
    auth.update_session_auth_hash(request, request.user)
    return say(request, "Changed. Your other devices are logged out.")


@post("account/alerts")
def set_alert_addresses(request: Request) -> HttpResponse:
    alerts.set_urls(request.user, field(request, "urls", text(2000, required=False)))
    failed = [
        str(n) for n, url in enumerate(request.user.alert_urls.split(), 1) if not alerts.send(url, "This is a test.")
    ]
    return say(
        request, f"Saved, but a test did not reach address {', '.join(failed)}." if failed else "Saved and tested."
    )


@post("account/tokens", ANY_ACCOUNT)
def make_token(request: Request) -> HttpResponse:
    return say(
        request,
        f"Copy it now; it is shown only once:\n{accounts.make_token(request.user, field(request, 'name', text(60)))}",
    )


@post("account/tokens/<uuid:token>/revoke", ANY_ACCOUNT)
def revoke_token(request: Request, token: Token) -> HttpResponse:
    token.delete()
    return go(request, "account")


@post("accounts/invite", ADMIN)
def invite(request: Request) -> HttpResponse:
    return say(request, link_text(request, accounts.make_link(field(request, "role", choice(["member", "admin"])))))


@post("accounts/<uuid:other>/switch", ADMIN)
def switch_account(request: Request, other: Account) -> HttpResponse:
    if other == request.user:
        raise InputError("You cannot turn your own account off.")
    other.is_active = not other.is_active
    other.save()
    return go(request, "house")


@get("audit")
def audit(request: Request) -> HttpResponse:
    events = paged(request, access.visible(request.user, Event).order_by("-pk"), 100)
    named: Any = access.visible(request.user, Person).filter(pk__in={event.person for event in events})
    return show(request, "audit", events=events, names=dict(named.values_list("pk", "name")))

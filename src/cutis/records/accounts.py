"""Accounts, one-time links, tokens and the limit on login attempts. Secrets are kept only as digests."""

import hashlib
import secrets
from datetime import timedelta

from django.contrib.auth.hashers import make_password
from django.contrib.auth.password_validation import CommonPasswordValidator, MinimumLengthValidator, validate_password
from django.db import transaction
from django.utils import timezone

from cutis.errors import CutisError, InputError
from cutis.records.access import log
from cutis.records.models import Account, Attempt, Link, Person, Study, Token

TRIES_A_NAME, TRIES_AN_ADDRESS, WINDOW = 5, 30, timedelta(minutes=15)


class TooManyAttempts(CutisError):
    pass


def digest_of(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def new_secret() -> tuple[str, str]:
    return (secret := secrets.token_urlsafe(32)), digest_of(secret)


def make_link(role: str, account: Account | None = None, study: Study | None = None) -> str:
    """The link's path."""
    secret, digest = new_secret()
    Link.objects.create(digest=digest, role=role, account=account, study=study, expires=timezone.now() + timedelta(7))
    return f"/welcome/{secret}"


def first_link() -> str | None:
    """While there is no account. Each start makes a new one, and the one before stops working."""
    if Account.objects.exists():
        return None
    Link.objects.all().delete()
    return make_link("admin")


def open_link(secret: str) -> Link | None:
    return Link.objects.filter(digest=digest_of(secret), expires__gt=timezone.now()).first()


def named(name: str) -> Account | None:
    """A phone's keyboard adds a capital and a space by itself."""
    return Account.objects.filter(name=Account.normalize_username(name).strip().casefold()).first()


def set_password(account: Account, password: str) -> None:
    validate_password(password, password_validators=[MinimumLengthValidator(10), CommonPasswordValidator()])
    account.set_password(password)


def use_link(link: Link, name: str, password: str) -> Account:
    account = link.account or Account(name=Account.normalize_username(name).strip().casefold(), role=link.role)
    set_password(account, password)
    with transaction.atomic():
        if not Link.objects.filter(pk=link.pk).delete()[0]:
            raise InputError("This link has been used.")
        account.full_clean()
        first = not Account.objects.exists()
        account.save()
        if first:  # as after a restore from a hub, which keeps no accounts
            account.people.add(*Person.objects.filter(members=None))
        if link.study:
            link.study.raters.add(account)
        log(account, "set password" if link.account else "joined", link.study)
    return account


def check_login(name: str, password: str, address: str) -> Account | None:
    keys = digest_of(f"name {name.strip().casefold()}"), digest_of(f"address {address}")
    # Counted before the slow hash, so that guesses sent all at once are limited too.
    with transaction.atomic():
        Attempt.objects.filter(at__lt=timezone.now() - WINDOW).delete()
        counted = [Attempt.objects.create(key=key).pk for key in keys]
    by_name, by_address = (Attempt.objects.filter(key=key).count() for key in keys)
    if by_name > TRIES_A_NAME or by_address > TRIES_AN_ADDRESS:
        Attempt.objects.filter(pk__in=counted).delete()
        raise TooManyAttempts(f"Too many attempts. Try again in {WINDOW.seconds // 60} minutes.")
    if (account := named(name)) is None:
        make_password(password)  # takes as long, so that timing gives no name away
    elif account.check_password(password) and account.is_active:
        (Attempt.objects.filter(key=keys[0]) | Attempt.objects.filter(pk__in=counted)).delete()
        log(account, "logged in")
        return account
    log(account or "", "failed to log in")
    return None


def make_token(account: Account, name: str) -> str:
    secret, digest = new_secret()
    Token.objects.create(account=account, name=name, digest=digest)
    return secret


def owner_of(token: str) -> Account | None:
    return Account.objects.filter(tokens__digest=digest_of(token), is_active=True).first()

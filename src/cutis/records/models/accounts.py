"""Who may do what, and what they did."""

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.db import models
from django.utils import timezone

from cutis.records.models.base import Record, one_of

ROLES = one_of("member", "admin", "rater")


class Account(Record, AbstractBaseUser):
    name = models.CharField(max_length=60, unique=True)
    role = models.CharField(max_length=10, choices=ROLES, default="member")
    is_active = models.BooleanField(default=True)
    alert_urls = models.TextField(blank=True, max_length=2000)

    USERNAME_FIELD = "name"
    objects = BaseUserManager()


class Link(Record):
    """Works once. It makes an account, or with `account` sets that one's password."""

    digest = models.CharField(max_length=64, unique=True)
    role = models.CharField(max_length=10, choices=ROLES)
    account = models.ForeignKey(Account, models.CASCADE, null=True)
    study = models.ForeignKey("Study", models.CASCADE, null=True)
    expires = models.DateTimeField()


class Token(Record):
    account = models.ForeignKey(Account, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=60)
    digest = models.CharField(max_length=64, unique=True)


class Attempt(models.Model):
    key = models.CharField(max_length=64, db_index=True)
    at = models.DateTimeField(default=timezone.now, db_index=True)


class Event(models.Model):
    """A line of the audit log. It holds ids and no person's name, so it can outlive a deletion."""

    at = models.DateTimeField(default=timezone.now)
    account = models.CharField(max_length=60)
    action = models.CharField(max_length=60)
    person = models.UUIDField(null=True, db_index=True)
    study = models.UUIDField(null=True, db_index=True)
    detail = models.TextField(blank=True)
    reason = models.TextField(blank=True)

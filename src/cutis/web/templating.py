"""Jinja's environment. Everything is escaped."""

from datetime import date, datetime
from typing import Any

from django.conf import settings
from django.utils import timezone
from jinja2 import Environment, StrictUndefined

from cutis.records.poses import POSES
from cutis.reports.pages import in_words, percent
from cutis.web.routing import url


def _day(moment: date) -> str:
    return (timezone.localdate(moment) if isinstance(moment, datetime) else moment).isoformat()


def environment(**options: Any) -> Environment:
    options.update(undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    made = Environment(**options)
    made.globals.update(
        url=url, POSES=POSES, is_hub=settings.IS_HUB, is_demo=settings.IS_DEMO, today=timezone.localdate
    )
    made.filters.update(
        day=_day, words=in_words, percent=percent, minute=lambda at: f"{timezone.localtime(at):%Y-%m-%d %H:%M}"
    )
    return made

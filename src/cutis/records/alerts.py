"""Turn findings into alerts, once each, and deliver them."""

from collections.abc import Collection
from datetime import timedelta
from typing import Any

from django.utils import timezone

from cutis.errors import InputError
from cutis.records.accounts import digest_of
from cutis.records.models import Account, Delivery, Finding, Mole

OPEN = ("pending", "confirmed")
MESSAGE = "Cutis has something for you to look at. Open its inbox."
"""It passes through other people's servers, so it holds no name, photo or finding."""
_MOST_URLS = 5


def note(mole: Mole, kind: str, text: str, state: str = "pending", **fields: Any) -> None:
    """Record a finding, unless the mole has an open one of that kind or this photo has given it before."""
    same = mole.findings.filter(kind=kind)
    if same.filter(state__in=OPEN).exists() or (fields.get("photo") and same.filter(photo=fields["photo"]).exists()):
        return
    settle(Finding(person_id=mole.person_id, mole=mole, kind=kind, text=text, **fields), state)


def settle(finding: Finding, state: str) -> None:
    finding.state = state
    finding.save()
    if state == "confirmed":
        for account in finding.person.members.filter(is_active=True):
            for url in account.alert_urls.split():
                Delivery.objects.create(finding=finding, account=account, address=digest_of(url))


def close(mole: Mole, state: str = "closed", kinds: Collection[str] | None = None, **only: Any) -> None:
    for finding in mole.findings.filter(state__in=OPEN, **only, **({"kind__in": kinds} if kinds else {})):
        settle(finding, state)


def set_urls(account: Account, text: str) -> None:
    """Alerts that are still on their way go to the new addresses."""
    from apprise import Apprise

    urls = list(dict.fromkeys(text.split()))
    for number, url in enumerate(urls, 1):
        if number > _MOST_URLS or not Apprise().add(url):
            raise InputError(f"Address {number} is not an Apprise URL, or there are more than {_MOST_URLS}.")
    added = set(urls) - set(account.alert_urls.split())
    account.alert_urls = "\n".join(urls)
    account.save()
    for finding in set(account.deliveries.values_list("finding", flat=True)):
        for url in added:
            Delivery.objects.create(finding_id=finding, account=account, address=digest_of(url))
    account.deliveries.exclude(address__in=list(map(digest_of, urls))).delete()


def send(url: str, message: str = MESSAGE) -> bool:
    from apprise import Apprise

    return bool(Apprise(url).notify(message, "Cutis"))


def deliver_due() -> None:
    """One message to an address carries all that are due for it. Failures wait twice as long, up to an hour."""
    due = Delivery.objects.filter(due__lte=timezone.now()).select_related("account")
    batches: dict[tuple[Account, str], list[Delivery]] = {}
    for delivery in due[:2000]:
        batches.setdefault((delivery.account, delivery.address), []).append(delivery)
    for (account, address), deliveries in batches.items():
        rows, tries = Delivery.objects.filter(pk__in=[d.pk for d in deliveries]), deliveries[0].tries
        urls = [url for url in account.alert_urls.split() if digest_of(url) == address and account.is_active]
        if all(map(send, urls)):
            rows.delete()
        else:
            rows.update(tries=tries + 1, due=timezone.now() + timedelta(seconds=min(5 * 2 ** min(tries, 12), 3600)))

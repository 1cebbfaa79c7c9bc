"""Many people upload at once to a real server, which analyses meanwhile. Any error fails the case."""

from concurrent.futures import ThreadPoolExecutor

from benchmarks import app
from benchmarks.cases import WEB, Call, Trial, case, timed
from benchmarks.inputs import distinct_jpegs, megapixels, real_skin


def _at_once(folder, pixels, count):
    """Each run has a server of its own, which starts with no photo waiting."""
    import httpx

    from cutis.records import accounts
    from cutis.records.models import Account, Photo

    Photo.objects.all().delete()
    users = [Account.objects.get_or_create(name=f"user {number}")[0] for number in range(count)]
    sent = [
        (accounts.make_token(user, "benchmark"), user.people.create(name="benchmark").pk, content)
        for user, content in zip(users, distinct_jpegs(pixels, count), strict=True)
    ]

    def upload(token, person, content):
        options = {"headers": {"Authorization": f"Bearer {token}"}, "timeout": 120, "verify": False, "trust_env": False}
        files = {"file": ("photo.jpg", content)}
        httpx.post(
            f"{url}/api/people/{person}/photos", data={"pose": "chest"}, files=files, **options
        ).raise_for_status()

    with app.served(folder) as url, ThreadPoolExecutor(count) as pool:
        return timed(lambda: list(pool.map(lambda one: upload(*one), sent)))._replace(note="no error")


@case("at once, until all are stored", WEB, inline=True)
def at_once(given):
    pixels, count = real_skin(given.usual, *given.size(1600, 1250)), given.count(20)
    return Trial(f"{count} users, {megapixels(pixels)} each", Call(_at_once, app.data_folder(given), pixels, count))

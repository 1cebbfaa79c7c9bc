"""The app's tests run on SQLite, or on PostgreSQL with CUTIS_TEST_DATABASE=postgres."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace
from uuid import uuid4

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import sync_playwright

from cutis.records import site
from cutis.web.settings import for_serving

PASSWORD = "correct horse battery"
ON_POSTGRES = os.environ.get("CUTIS_TEST_DATABASE") == "postgres"
SIZES = {"phone": {"width": 390, "height": 800}, "desktop": {"width": 1280, "height": 900}}
EVALUATOR = """
import json, sys
from cutis.records import site
site.open_data(sys.argv[1])
from datetime import timedelta
from django.utils import timezone
from cutis.home import background, hub, sync
from cutis.records import outbox, people, schema, storage, versions
from cutis.records.models import *
for line in sys.stdin:
    print(json.dumps(eval(line), default=str), flush=True)
"""


def new_database(on_postgres=ON_POSTGRES):
    """The environment of a new, empty site."""
    if not on_postgres:
        return {"CUTIS_DATABASE_URL": ""}
    import psycopg

    server, name = os.environ["CUTIS_TEST_POSTGRES"], f"cutis_{uuid4().hex}"
    with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    return {"CUTIS_DATABASE_URL": f"{server}/{name}"}


# Models cannot be imported before Django is set up, so this process's own site opens as the tests are collected.
SCRATCH = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
FOLDER = Path(SCRATCH.name, "data").resolve()
os.environ.update(new_database(), CUTIS_S3_BUCKET="", CUTIS_BACKUPS="", CUTIS_DATA=str(FOLDER))
os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "yes"  # Playwright keeps an event loop running
site.open_data(FOLDER, **for_serving(FOLDER))


@pytest.fixture(autouse=True)
def data():
    """This process's data folder, emptied."""
    from django.core.management import call_command

    call_command("flush", interactive=False, verbosity=0)
    for name in ("files", "previews", "backups"):
        shutil.rmtree(FOLDER / name, ignore_errors=True)
    return FOLDER


@pytest.fixture
def database():
    return new_database


@pytest.fixture
def service():
    def address(name):
        return os.environ.get(f"CUTIS_TEST_{name}") or pytest.skip(f"needs CUTIS_TEST_{name}; see .ci/services")

    return address


@pytest.fixture
def member():
    """Makes an account, and a client that is logged in to it."""
    from django.test import Client

    from cutis.records.models import Account

    def make(name, role="member"):
        client = Client(headers={"host": "localhost", "accept": "application/json"}, raise_request_exception=False)
        client.account = Account.objects.create(name=name, role=role)
        client.force_login(client.account)
        return client

    return make


@pytest.fixture
def serve():
    """Starts `cutis serve`, by default on this process's data. The process gets `url` and `link`."""
    started = []

    def start(*options, folder=FOLDER, env=None, port=0):
        command = [sys.executable, "-m", "cutis", "serve", "--json", "--data", folder, "--port", port, *options]
        process = subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, env=os.environ | (env or {}))
        started.append(process)
        vars(process).update(json.loads(process.stdout.readline()))
        return process

    yield start
    for process in started:
        process.kill()
        process.communicate()


@pytest.fixture
def inside():
    """Opens another data folder in another process. Gives a function that evaluates an expression there."""
    started = []

    def start(folder, env):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        started.append(process := subprocess.Popen([sys.executable, "-c", EVALUATOR, folder], env=env, **pipes))

        def ask(expression):
            print(expression, file=process.stdin, flush=True)
            return json.loads(process.stdout.readline())

        return ask

    yield start
    for process in started:
        process.kill()
        process.communicate()


@pytest.fixture
def new_hub(serve, service, database, inside, tmp_path):
    s3 = {"AWS_ENDPOINT_URL": service("S3"), "AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "test"}
    s3 |= {"AWS_DEFAULT_REGION": "us-east-1", "AWS_EC2_METADATA_DISABLED": "true"}
    boto3 = pytest.importorskip("boto3", reason="needs the extra `hub`")
    store = boto3.Session("test", "test", region_name="us-east-1").resource("s3", endpoint_url=service("S3"))
    buckets = []

    def make():
        service("POSTGRES")
        buckets.append(bucket := store.create_bucket(Bucket=f"cutis-{uuid4().hex}"))
        hub = SimpleNamespace(bucket=bucket)
        env = os.environ | database(True) | s3 | {"CUTIS_S3_BUCKET": bucket.name}

        def start():
            hub.process = serve("--hub", folder=tmp_path / bucket.name, env=env)
            hub.url = hub.process.url

        hub.start, hub.ask = start, inside(tmp_path / bucket.name, env)
        hub.add_home = lambda name: hub.ask(f"hub.add_home({name!r})")
        start()
        return hub

    yield make
    for bucket in buckets:
        bucket.objects.all().delete()
        bucket.delete()


@pytest.fixture
def other_home(cli, inside, tmp_path):
    """Runs `cutis sync` on a new folder."""

    def make(hub, token, *options):
        folder, env = tmp_path / uuid4().hex, os.environ | {"CUTIS_DATABASE_URL": ""}
        done = cli("sync", "--data", folder, "--hub", hub.url, f"--token={token}", "--json", *options, env=env)
        return json.loads(done.stdout), inside(folder, env)

    return make


@pytest.fixture
def browser():
    """Opens pages that share no cookies. Any console error fails the test; `page.check()` runs axe."""
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("needs Chromium or Chrome on the PATH")
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=chromium, args=["--disable-background-networking"])
        troubles = []

        def open_page(size):
            page = launched.new_context(viewport=SIZES[size], has_touch=size == "phone").new_page()
            page.set_default_timeout(float(os.environ.get("CUTIS_TEST_PATIENCE_S", 180)) * 1000)
            page.on("console", lambda message: message.type == "error" and troubles.append(message.text))
            page.on("pageerror", troubles.append)
            page.on("dialog", lambda dialog: dialog.accept() if dialog.type == "confirm" else troubles.append(dialog))

            def check():
                # A page that waits for an analysis reloads itself when that ends.
                page.wait_for_function(
                    "() => document.readyState == 'complete' && !document.querySelector('[data-poll]')"
                )
                found = Axe().run(page, options={"resultTypes": ["violations"], "preload": False}).response
                serious = [v for v in found["violations"] if v["impact"] in ("serious", "critical")]
                assert [(v["id"], v["nodes"][0]["html"]) for v in serious] == [], page.url
                assert page.evaluate("document.documentElement.scrollWidth") <= SIZES[size]["width"], page.url
                if folder := os.environ.get("CUTIS_TEST_SCREENSHOTS"):
                    name = "".join(filter(str.isalnum, page.title()))
                    page.screenshot(path=Path(folder, f"{size}-{name}.png"), full_page=True)

            page.check = check
            return page

        yield open_page
        assert troubles == []

"""The app for the web cases: in this process through Django's test client, or as a real server."""

import io
import json
import os
import subprocess
from contextlib import contextmanager
from functools import cache

from benchmarks.cases import CUTIS, Took, timed


@cache
def opened(folder):
    """An administrator's client. A process can open only one data folder, and needs one for Django's models."""
    from cutis.records import site
    from cutis.web.settings import for_serving

    site.open_data(folder, own_stores=True, **for_serving(folder))
    from django.test import Client

    from cutis.records.models import Account

    client = Client(headers={"host": "localhost"})
    client.account, _ = Account.objects.get_or_create(name="benchmark", role="admin")
    client.force_login(client.account)
    return client


def data_folder(given):
    opened(folder := given.folder / "data")
    return folder


def url(name, *about):
    from cutis.web import routing

    return routing.url(name, *about)


def new_person(folder, **fields):
    return opened(folder).account.people.create(name="benchmark", **fields)


def counting_queries(function):
    from django.db import connection

    queries = []

    def counted(execute, *arguments):
        queries.append(None)
        return execute(*arguments)

    with connection.execute_wrapper(counted):
        return Took(timed(function).seconds, f"{len(queries)} queries")


def get(folder, address):
    client = opened(folder)

    def read():
        reply = client.get(address)
        assert reply.status_code == 200 and sum(map(len, reply)), f"{address} answered {reply.status_code}"

    return counting_queries(read)


def post(folder, address, data, **options):
    reply = opened(folder).post(address, data, headers={"accept": "application/json"}, **options)
    assert reply.status_code == 200, f"{address} answered {reply.status_code}: {reply.content[:300]}"


def upload(folder, address, path, **fields):
    post(folder, address, {"file": io.BytesIO(path.read_bytes()), **fields})


def upload_to_result(folder, person, address, path, **fields):
    from cutis.records import worker

    upload(folder, address, path, **fields)
    worker.analyse_waiting()
    refused = person.photos.exclude(state="ok").first()
    assert not refused, refused.reason


@contextmanager
def served(folder, *options, **environment):
    """The address of `cutis serve`, on a free port of loopback."""
    command = [CUTIS, "serve", "--json", "--port", "0", "--data", folder, *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=os.environ | environment) as process:
        try:
            yield json.loads(process.stdout.readline())["url"]
        finally:
            process.kill()

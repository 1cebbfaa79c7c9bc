"""A Dask scheduler and two worker processes on loopback, and S3, against runs on this machine."""

import csv
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import uuid
from contextlib import contextmanager
from pathlib import Path

import pytest

import cutis
from cutis import cores
from cutis.batch import Outcome, find_items, joining, run_batch

NEEDS = 'needs the extra `cluster`: pip install ".[cluster]"'
distributed = pytest.importorskip("distributed", reason=NEEDS)
boto3 = pytest.importorskip("boto3", reason=NEEDS)

GUEST = """
import numpy as np
from sklearn.neighbors import KNeighborsClassifier

def rows(photos):
    return [photo[::16, ::16].ravel() for photo in photos]

class Pixels:
    def fit(self, photos, labels):
        self.knn = KNeighborsClassifier(1).fit(rows(photos), labels)
    def predict(self, photos):
        return self.knn.predict(rows(photos))
"""


@pytest.fixture(scope="module", autouse=True)
def only_loopback():
    s3 = {"AWS_ENDPOINT_URL": os.environ.get("CUTIS_TEST_S3", "http://127.0.0.1:1"), "AWS_DEFAULT_REGION": "us-east-1"}
    s3 |= {"AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "test", "AWS_EC2_METADATA_DISABLED": "true"}
    with pytest.MonkeyPatch.context() as patch:
        for name, value in s3.items():
            patch.setenv(name, value)
        yield


@contextmanager
def dask(role, folder, *options):
    command = [sys.executable, "-m", "dask", role, "--scheduler-file", "scheduler.json", *options]
    command += ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    env = os.environ | {"DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES": "1", "DASK_TEMPORARY_DIRECTORY": str(folder)}
    process = subprocess.Popen(command, cwd=folder, env=env, start_new_session=True)
    try:
        yield process
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()


@contextmanager
def scheduler(folder):
    file = str(folder / "scheduler.json")
    with (
        dask("scheduler", folder, "--port", "0") as process,
        distributed.Client(scheduler_file=file, timeout=120, set_as_default=False) as client,
    ):
        yield client, process


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    folder = tmp_path_factory.mktemp("elsewhere")
    with scheduler(folder) as (client, _), dask("worker", folder, "--nworkers=2", "--nthreads=1", "--memory-limit=0"):
        yield client


@pytest.fixture
def address(client):
    client.wait_for_workers(2, timeout=120)
    return client.scheduler.address


@contextmanager
def a_worker_is_killed(client, marker):
    class Killer(distributed.WorkerPlugin):
        """The first worker to start a second task dies."""

        started = 0

        def transition(self, key, start, finish, **_):
            self.started += finish == "executing"
            if self.started > 1 and not marker.exists():
                marker.touch(exist_ok=False)
                os.kill(os.getpid(), signal.SIGKILL)

    client.register_plugin(Killer(), name="killer")
    yield
    assert marker.exists()
    client.wait_for_workers(2, timeout=120)
    client.unregister_worker_plugin("killer")


@pytest.fixture
def photos(tmp_path, monkeypatch, drawn_set):
    """Relative to a working directory that is not the workers'."""
    monkeypatch.chdir(tmp_path)
    Path("in/sub").mkdir(parents=True)
    for index, name in enumerate(["a.png", "b.png", "c d+é.png", "sub/a.png", "sub/e.png"]):
        shutil.copy(drawn_set / f"images/{index}.png", f"in/{name}")
    Path("in/empty.jpg").touch()
    return "in"


@pytest.fixture
def bucket():
    if "CUTIS_TEST_S3" not in os.environ:
        pytest.skip("needs an S3 server; see .ci/services")
    bucket = boto3.Session().resource("s3").create_bucket(Bucket=f"batch-{uuid.uuid4().hex}")
    yield bucket
    bucket.objects.delete()
    bucket.delete()


def files_in(folder):
    """Without the reports, which hold dates and times, and without Cutis's own state."""
    found = {path.relative_to(folder).as_posix(): path for path in Path(folder).rglob("*") if path.is_file()}
    assert found
    shown = [name for name in found if "/." not in f"/{name}" and name != "report.html"]
    return {name: untimed(found[name].read_bytes(), name) for name in shown}


def untimed(content, name):
    return json.loads(content, object_hook=lambda part: part | {"seconds": 0}) if name == "metrics.json" else content


def upload(bucket, folder, prefix):
    for name, content in files_in(folder).items():
        bucket.put_object(Key=f"{prefix}/{name}", Body=content)
    return f"s3://{bucket.name}/{prefix}"


def download(bucket, prefix, folder):
    for entry in bucket.objects.filter(Prefix=f"{prefix}/"):
        (path := Path(folder, entry.key.removeprefix(f"{prefix}/"))).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(entry.get()["Body"].read())
    assert Path(folder, "report.html").stat().st_size > 10_000
    return files_in(folder)


def test_analyze_survives_a_killed_worker_and_resumes(cli, client, address, photos, tmp_path):
    Path("m.csv").write_text("image,age,bleeding\nb.png,41,yes")
    local = cutis.analyze_files([photos], "local", mm_per_px=0.05, metadata="m.csv")
    with a_worker_is_killed(client, tmp_path / "killed"):
        options = ["--mm-per-px", 0.05, "--metadata", "m.csv", "--cluster", address, "--json"]
        assert json.loads(cli("analyze", photos, "--out", "spread", *options, status=1).stdout) == local.rows
    assert files_in("spread") == files_in("local")
    assert len(files_in("local")) == 6

    Path("local/masks/b.png").unlink()
    kept = Path("local/masks/e.png").stat().st_ino
    assert cutis.analyze_files([photos], "local", "auto", 0.05, "m.csv", cluster=address).rows == local.rows
    assert Path("local/masks/e.png").stat().st_ino == kept
    assert files_in("spread") == files_in("local")


def test_eczema_and_predict(address, photos, drawn_hands):
    hands = [drawn_hands / "images/0.png", drawn_hands / "images/1.png"]
    shutil.copy(Path(cutis.__file__).with_name("bundled") / "outline.cutis", "own.cutis")
    for out, cluster in (("local", None), ("spread", address)):
        cutis.eczema_files(hands, f"{out}/eczema", cluster=cluster)
        cutis.predict_files("own.cutis", [photos], f"{out}/predict", cluster=cluster)
    assert files_in("spread") == files_in("local")
    assert {"eczema/skin_masks/1.png", "predict/masks/e.png"} < set(files_in("local"))


def test_folds_survive_a_killed_worker(client, address, drawn_set, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(drawn_set, "data")
    Path("only_here.py").write_text(GUEST)
    methods, protocol = ["photo-head", "only_here:Pixels"], cutis.Protocol(folds=2, repeats=2)
    cutis.evaluate(methods, "data", "local", protocol)
    with a_worker_is_killed(client, tmp_path / "killed"):
        cutis.evaluate(methods, "data", "spread", protocol, cluster=address)
    assert files_in("spread") == files_in("local")
    assert set(files_in("local")) == {"folds.csv", "metrics.json", "predictions.csv"}


@pytest.mark.parametrize("spread", [False, True])
def test_photos_and_results_on_s3(cli, bucket, photos, spread, request):
    source, out = upload(bucket, photos, "in"), f"s3://{bucket.name}/in/out"
    bucket.put_object(Key="in/.hidden/a.png", Body=b"")
    bucket.put_object(Key="inner/a.png", Body=b"")
    cutis.analyze_files([photos], "local")
    cluster = request.getfixturevalue("address") if spread else None
    done = cli("analyze", source, "--out", out, *["--cluster", cluster] * spread, status=1)
    assert f"{source}/empty.jpg: the file is empty" in done.stderr
    assert f"{out}/report.html" in done.stdout
    found = download(bucket, "in/out", "fetched")
    found["results.csv"] = found["results.csv"].replace(source.encode(), b"in")
    assert found == files_in("local")

    record = next(iter(bucket.objects.filter(Prefix="in/out/masks/b.png")))
    bucket.put_object(Key=record.key, Body=record.get()["Body"].read(), Metadata={"untouched": "yes"})
    bucket.Object("in/out/masks/e.png").delete()
    rows = cutis.analyze_files([source, f"{source}/missing.jpg"], out, cluster=cluster).rows
    assert [row["status"] == "error" for row in rows] == [False, False, False, True, False, False, True]
    assert bucket.Object(record.key).metadata == {"untouched": "yes"}
    assert bucket.Object("in/out/masks/e.png").get()["Body"].read() == found["masks/e.png"]


def test_folds_of_a_data_set_on_s3(address, bucket, drawn_hands, tmp_path):
    source, protocol = upload(bucket, drawn_hands, f"sets/{drawn_hands.name}"), cutis.Protocol(folds=2)
    cutis.evaluate("all-eczema", drawn_hands, tmp_path / "local", protocol)
    cutis.evaluate("all-eczema", source, f"s3://{bucket.name}/out", protocol, cluster=address)
    assert download(bucket, "out", tmp_path / "fetched") == files_in(tmp_path / "local")
    with pytest.raises(cutis.UsageError, match="did not write"):
        cutis.analyze_files([f"{source}/images"], source)
    with pytest.raises(cutis.CutisError, match="NoSuchBucket"):
        cutis.analyze_files([drawn_hands], f"s3://{bucket.name}-not/out")


def test_work_is_sent_once_and_few_tasks_fly(client, address):
    class Arrival:
        def __reduce__(self):
            return uuid.uuid4, ()

    arrival = Arrival()
    known = []

    def count(result):
        known.append(client.run_on_scheduler(lambda dask_scheduler: len(dask_scheduler.tasks)))
        return result

    with joining(address) as cluster:
        found = cluster.map(lambda n: (n, arrival, cores.available()), range(60), "", None, kept=count)
    numbers, arrivals, shares = zip(*found, strict=True)
    assert (numbers, set(shares)) == (tuple(range(60)), {1})
    assert len(set(arrivals)) <= 2
    assert max(known) < 20
    assert not client.run_on_scheduler(
        lambda dask_scheduler: [n for n in dask_scheduler.worker_plugins if "cutis" in n]
    )


@pytest.mark.parametrize("unseen", ["in", "out"])
def test_a_worker_that_sees_other_files_is_refused(address, photos, unseen):
    # Each process has its own working directory under this name.
    paths = {"in": photos, "out": "out"} | {unseen: f"/proc/self/cwd/{unseen}"}
    with pytest.raises(cutis.CutisError, match=f"is refused: it finds nothing to read at /proc/self/cwd/{unseen}"):
        cutis.analyze_files([paths["in"]], paths["out"], cluster=address)
    assert not list(Path("out").rglob("*.json"))


def test_a_worker_with_another_cutis_is_refused(client, address, photos, tmp_path):
    from cutis.learn.bundled import FOLDER

    def install(version, folder):
        from cutis.learn import bundled

        sys.modules["cutis"].__version__, bundled.FOLDER = version, folder
        bundled.model_file.cache_clear()

    other = shutil.copytree(FOLDER, tmp_path / "models")
    shutil.copy(other / "closeup.cutis", other / "dermoscopy.cutis")
    try:
        for version, folder, cause in [
            ("0.0.1", FOLDER, "Cutis 0.0.1"),
            (cutis.__version__, other, "dermoscopy model"),
        ]:
            client.run(install, version, folder)
            with pytest.raises(cutis.CutisError, match=f"is refused: it has .*{cause}"):
                cutis.analyze_files([photos], "out", cluster=address)
    finally:
        client.run(install, cutis.__version__, FOLDER)


def test_only_the_photo_that_kills_workers_gets_an_error(address, photos):
    def work(item, photo):
        if item.image == "b.png":
            os.kill(os.getpid(), signal.SIGKILL)
        return Outcome({"status": "ok", "reason": ""})

    with joining(address) as cluster:
        rows = run_batch(find_items([photos], Path("out")), Path("out"), work, lambda item: None, cluster).rows
    assert [row["image"] for row in rows if row["status"] == "error"] == ["b.png", "empty.jpg"]
    assert rows[1]["reason"].startswith("in/b.png: every worker that tried it died")


def test_a_cluster_that_is_not_there(cli, photos, tmp_path, monkeypatch):
    monkeypatch.setattr("cutis.cluster.client.CONNECT_SECONDS", 2)
    assert "missing port" in cli("analyze", photos, "--out", "out", "--cluster", "127.0.0.1", status=2).stderr
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(cutis.CutisError, match="No Dask scheduler answers"):
            cutis.analyze_files([photos], "out", cluster=f"tcp://127.0.0.1:{closed.getsockname()[1]}")
    with scheduler(tmp_path) as (client, _):
        from cutis.cluster.client import Cluster

        with pytest.raises(cutis.CutisError, match="has no workers"):
            Cluster(client, "there").threads(patience=0)


def test_only_a_cluster_needs_the_extra(cli, photos):
    for name in ("dask", "distributed", "boto3", "botocore"):
        Path(f"{name}.py").write_text(f"open('imported', 'w')\nraise ModuleNotFoundError('{name}')")
    cli("analyze", "in/a.png", "--out", "out")
    assert not Path("imported").exists()
    for options in (["--out", "out", "--cluster", "tcp://127.0.0.1:1"], ["--out", "s3://bucket/out"]):
        assert ".[cluster]" in cli("analyze", "in/a.png", *options, status=2).stderr
    with Path("out/results.csv").open() as file:
        assert [row["image"] for row in csv.DictReader(file)] == ["a.png"]

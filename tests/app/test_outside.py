"""Where a library or a service does something other than one would assume."""

import hashlib
import os
import socket
import ssl
import struct
import threading
import time
from contextlib import closing, suppress
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit
from uuid import uuid4

import cv2
import httpx
import numpy as np
import pytest
from django.core.files.base import ContentFile
from paho.mqtt import subscribe

from cutis.errors import CutisError, InputError, UsageError
from cutis.home import mqtt, sources, sync
from cutis.home.messages import State
from cutis.learn.bundled import model_file
from cutis.photo.drawing import encode
from cutis.records import storage, versions
from cutis.records.models import Person, Setting, StoredModel
from cutis.web import phone
from cutis.web.listener import listen
from cutis.web.settings import for_serving

PICTURE = encode(np.zeros((48, 64, 3), np.uint8), ".jpg")


@pytest.fixture
def answering():
    """Starts a server that gives each request to a function, which returns a status, headers and a body."""
    started = []

    def start(answer):
        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                self.rfile.read(int(self.headers["Content-Length"] or 0))
                status, headers, body = answer(self)
                self.send_response_only(status)
                for name, value in [*headers, ("Content-Length", len(body))]:
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(body * (self.command != "HEAD"))

            do_HEAD = do_PUT = do_POST = do_DELETE = do_GET

        started.append(server := ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        return f"http://127.0.0.1:{server.server_port}"

    yield start
    for server in started:
        server.shutdown()
        server.server_close()


def test_a_home_follows_its_hubs_rollbacks_and_keeps_its_own(answering, tmp_path):
    file, contents, published = model_file("closeup"), {}, [None]
    for seed, name in enumerate("ab"):
        replace(file, card=replace(file.card, seed=1000 + seed)).save(tmp_path / name)
        contents[name] = (tmp_path / name).read_bytes()
    digests = {name: hashlib.sha256(content).hexdigest() for name, content in contents.items()}

    def hub(request):
        state = State(installation=None, batches=1, last_batch=None, model=digests.get(published[0]))
        if request.path.endswith("batch"):
            return 503, [], b""
        return 200, [], contents[published[0]] if request.path.endswith("model") else state.model_dump_json().encode()

    def in_use_after(name):
        published[0] = name
        sync.sync()
        stored = versions.adopted("closeup")
        return stored and next(key for key, digest in digests.items() if digest == stored.digest)

    sync.Connection(answering(hub), "token", batches=1).save()
    assert [in_use_after(name) for name in ("b", "a", "b", "a", None, "b")] == ["b", "a", "b", "a", None, "b"]
    versions.set_adopted(StoredModel.objects.get(digest=digests["b"]), False)
    assert [in_use_after(name) for name in ("b", "a", "b", "a")] == [None, "a", None, "a"]
    Person.objects.create(name="Ann", backed_up=True)
    with pytest.raises(CutisError, match="503"):
        in_use_after(None)
    assert versions.adopted("closeup") is None


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        ((502, [], b"<html><body>nginx</body></html>"), "answers 502 Bad Gateway. Nothing is lost"),
        ((429, [], b""), "answers 429 Too Many Requests"),
        ((413, [], b"<html>"), "nothing this large"),
        ((308, [("Location", "/elsewhere")], b""), "moved to /elsewhere"),
        ((400, [], b'{"detail": "It is full."}'), r"refused: It is full\.$"),
        ((200, [], b"<html>Log in to the Wi-Fi</html>"), "makes no sense"),
        ((200, [], b""), "makes no sense"),
    ],
)
def test_what_a_proxy_answers_for_a_hub_is_put_in_words(answering, reply, words):
    with pytest.raises(CutisError, match=words):
        sync.connect(answering(lambda _: reply), "token")
    assert Setting.read("hub") is None


def test_a_silent_client_stalls_no_one_and_large_replies_arrive_whole():
    content, (key, _) = np.random.default_rng(0).bytes(1_000_001), phone.certificate_for("127.0.0.1")
    public = key.with_name("127.0.0.1.pem")

    def app(environ, start):
        start("200 OK", [("Scheme", environ["wsgi.url_scheme"])])
        return [content]

    with pytest.raises(UsageError, match="private key"):
        listen(app, "127.0.0.1", 0, public)
    server = listen(app, "127.0.0.1", 0, key)
    address = f"https://127.0.0.1:{server.bind_addr[1]}"
    try:
        with socket.create_connection(server.bind_addr) as silent:
            with httpx.Client(verify=ssl.create_default_context(cafile=public), trust_env=False, timeout=120) as client:
                for reply in (client.get(address), client.get(address)):
                    assert (reply.content, reply.headers["Scheme"]) == (content, "https")
            silent.setblocking(False)
            with pytest.raises(BlockingIOError):  # so the server did not wait until it gave up on this one
                silent.recv(1)
        with pytest.raises(CutisError, match="makes no sense"):  # past the handshake, with Notepad's mark in front
            sync.connect(address, "token", "\ufeff" + public.read_text())
        with pytest.raises(UsageError, match="PEM"):
            sync.connect(address, "token", "AB CD EF")
    finally:
        server.stop()


@pytest.mark.parametrize(
    ("given", "origin", "host"),
    [
        ("https://Hub.Example:443/", "https://hub.example", "hub.example"),
        ("https://[fd00::1]:8570", "https://[fd00::1]:8570", "[fd00::1]"),
    ],
)
def test_the_origin_is_spelled_as_a_browser_sends_it(monkeypatch, given, origin, host):
    monkeypatch.setenv("CUTIS_ORIGIN", given)
    settings = for_serving(Path())
    assert settings["CSRF_TRUSTED_ORIGINS"] == [origin] and host in settings["ALLOWED_HOSTS"]
    monkeypatch.setenv("CUTIS_ORIGIN", f"{origin}/cutis")
    with pytest.raises(UsageError, match="no path"):
        for_serving(Path())


def test_a_missing_file_in_s3_is_not_found_and_an_outage_is_a_passing_fault(answering, monkeypatch):
    pytest.importorskip("boto3", reason="needs the extra `hub`")
    from cutis.records.bucket import Bucket

    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
    endpoint = answering(lambda request: (404 if "missing" in request.path else 503, [], b""))
    bucket = Bucket(bucket_name="b", endpoint_url=endpoint, access_key="x", secret_key="x", region_name="us-east-1")
    with pytest.raises(FileNotFoundError):
        bucket.open("missing")
    for use in (bucket.open, bucket.exists, bucket.delete, lambda name: bucket.save(name, ContentFile(b"x"))):
        with pytest.raises(OSError, match="S3 bucket cannot be used"):
            use("photo")


def test_a_preview_is_shown_even_if_it_cannot_be_kept(data):
    assert storage.preview("kept", "small", lambda: b"first") == b"first" == storage.preview("kept", "small", bytes)
    (data / "previews/blocked").touch()
    assert storage.preview("blocked", "small", lambda: b"drawn") == b"drawn"


def test_a_dead_connection_to_the_broker_leaves_the_next_one_online(service):
    broker = urlsplit(service("MQTT"))

    def online():
        bridge = mqtt.Bridge(broker.geturl())
        while not bridge._told:
            with suppress(CutisError):
                bridge.update([])
            time.sleep(0.02)
        return bridge

    def flush(bridge):
        bridge._client.publish(uuid4().hex, qos=1).wait_for_publish(120)

    flush(lost := online())
    lost._client.loop_stop()  # the broker has yet to notice that the network dropped
    with closing(online()) as bridge:
        flush(bridge)
        lost._client.socket().close()
        flush(bridge)
        status = subscribe.simple(f"{bridge.name}/status", hostname=broker.hostname, port=broker.port)
        assert status.payload == b"online"


def test_a_password_that_would_change_the_address_is_refused(cli, tmp_path):
    with pytest.raises(InputError, match="%23"):
        mqtt.broker_at("mqtt://me:12#34@127.0.0.1")
    env = os.environ | {"CUTIS_DATABASE_URL": "postgresql://me:open#sesame@127.0.0.1/cutis"}
    told = cli("serve", "--data", tmp_path, env=env, status=2).stderr
    assert "%23" in told and "open" not in told


def test_a_phones_video_comes_upright_whatever_its_name(tmp_path, monkeypatch):
    writer = cv2.VideoWriter(str(tmp_path / "a.mp4"), cv2.VideoWriter.fourcc(*"mp4v"), 10, (64, 48))
    writer.write(np.tile(np.linspace(0, 255, 64, dtype=np.uint8)[:, None], (48, 1, 3)))
    writer.release()
    content = bytearray((tmp_path / "a.mp4").read_bytes())
    struct.pack_into(">5i", content, content.find(b"tkhd") + 44, 0, 2**16, 0, -(2**16), 0)  # a quarter turn clockwise
    monkeypatch.chdir(tmp_path)
    Path(name := "10:30.mp4" if os.name == "posix" else "b.mp4").write_bytes(content)
    (frame,) = [frame.bgr() for frame in sources.Source(name).frames()]
    assert frame.shape == (64, 48, 3) and frame[0].mean() < 30 < 220 < frame[-1].mean()


def test_a_camera_that_offers_two_logins_gets_digest(answering):
    def camera(request):
        if request.headers.get("Authorization", "").startswith("Digest"):
            return 200, [("Content-Type", "Image/JPEG")], PICTURE
        return 401, [("WWW-Authenticate", way) for way in ('Basic realm="a"', 'Digest realm="a", nonce="b"')], b""

    with closing(sources.Source(answering(camera).replace("//", "//me:sesame@")).frames()) as frames:
        assert next(frames).bgr().shape == (48, 64, 3)


def test_a_password_in_a_cameras_path_is_hidden():
    assert "sesame" not in str(sources.Source("rtsp://127.0.0.1/user=admin&password=sesame&channel=1.sdp"))


def test_a_watched_folder_outlives_a_file_that_is_renamed_while_it_looks(tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "LOOK_EVERY_S", 0)
    monkeypatch.setattr(sources, "visible_files", lambda folder: [folder / "gone.jpg", *folder.iterdir()])
    next(frames := sources.Source(str(tmp_path)).frames())
    (tmp_path / "a.jpg").write_bytes(PICTURE)
    assert [next(frames).is_still for _ in range(3)] == [False, True, False]


def test_output_survives_a_code_page_that_lacks_its_letters(cli, tmp_path):
    told = cli("backup", tmp_path / "Ж.zip", env=os.environ | {"PYTHONIOENCODING": "cp1252"}).stdout
    assert r"\u0416.zip" in told

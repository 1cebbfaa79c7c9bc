import hashlib
import signal
import subprocess
import sys

import numpy as np
import pytest
from safetensors.numpy import save

import cutis
from cutis.learn import backbone
from cutis.learn.published import PublishedWeights
from cutis.photo.resample import resize

TRAINING = """
import sys, numpy as np, time, torch
from cutis.learn.nets import loop
loop.CHECKPOINT_SECONDS = 0
def draw(rng, done):
    print(done, flush=True)
    time.sleep(0.02)
    return rng.normal(size=(4, 3)).astype("f"), rng.normal(size=(4, 1)).astype("f")
build = lambda: torch.nn.Sequential(torch.nn.Dropout(0.2), torch.nn.Linear(3, 1))
loss = lambda net, x, y, done: ((net(x) - y) ** 2).mean()
network = loop.train(build, draw, loss, loop.Plan(60, 0.1, 0, [sys.argv[1]]))
print(network[1].weight.tolist())
"""


def test_the_backbone_agrees_with_timm(torch, mole):
    import timm

    reference = timm.create_model("vit_small_patch14_dinov2.lvd142m", pretrained=True, dynamic_img_size=True).eval()
    pixels = resize(mole.pixels, 280, 196)
    scaled = torch.tensor((pixels - backbone.IMAGENET_MEAN) / backbone.IMAGENET_STD).permute(2, 0, 1)[None]
    expected, found = reference.forward_features(scaled)[0].detach().numpy(), backbone.embed(pixels)
    assert np.corrcoef(found.class_tokens[1], expected[0])[0, 1] > 0.98
    assert np.corrcoef(found.patches.ravel(), expected[1:].ravel())[0, 1] > 0.97


def test_the_kept_copy_of_the_backbone_is_used_and_is_made_again_when_damaged(tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_ASSETS_CACHE", str(tmp_path))
    expected = backbone.WEIGHTS.converted(backbone.quantised, backbone.QUANTISED_CHECKSUM)
    [copy] = (tmp_path / "cutis").iterdir()
    content = copy.read_bytes()
    for stored in (content[:-9], content[:-9] + bytes([content[-9] ^ 1]) + content[-8:]):
        copy.write_bytes(stored)
        np.testing.assert_equal(backbone.WEIGHTS.converted(backbone.quantised, backbone.QUANTISED_CHECKSUM), expected)
    np.testing.assert_equal(backbone.WEIGHTS.converted(pytest.fail, backbone.QUANTISED_CHECKSUM), expected)


def test_weights_from_a_folder_are_checked(tmp_path, monkeypatch):
    monkeypatch.setenv("CUTIS_WEIGHTS", str(tmp_path))
    content = save({"w": np.ones(2)})
    weights = PublishedWeights("someone/net", hashlib.sha256(content).hexdigest(), "0" * 40)
    with pytest.raises(cutis.CutisError, match=r"net\.safetensors is missing"):
        weights.read()
    (tmp_path / "net.safetensors").write_bytes(content)
    assert weights.read()["w"].tolist() == [1, 1]
    (tmp_path / "net.safetensors").write_bytes(save({"w": np.zeros(2)}))
    with pytest.raises(cutis.CutisError, match="SHA-256"):
        weights.read()


def test_killed_training_resumes_to_the_same_weights(torch):
    def start(name):
        return subprocess.Popen([sys.executable, "-c", TRAINING, name], stdout=subprocess.PIPE, text=True)

    whole = start("whole").communicate()[0].splitlines()
    with start("killed") as killed:
        while float(killed.stdout.readline()) < 0.3:
            pass
        killed.send_signal(getattr(signal, "SIGKILL", signal.SIGTERM))
    resumed = start("killed").communicate()[0].splitlines()
    assert 1 < len(resumed) < len(whole) - 10
    assert resumed[-1] == whole[-1]


def test_outline_net_learns_from_a_folder(torch, drawn_set, tmp_path):
    cutis.train("outline-net", drawn_set, tmp_path / "m.cutis", {"epochs": "40"})
    found = cutis.evaluate(str(tmp_path / "m.cutis"), drawn_set, tmp_path / "out")
    assert found.standings[0].scores.figures["dice"].value > 0.85
    assert "trained on 24 of these 24" in found.warnings[0]


@pytest.mark.parametrize("method", ["photo-net", "photo-blend"])
def test_fine_tuning_learns_from_a_folder(torch, drawn_set, tmp_path, method):
    settings = {"epochs": "30", "backbone": "mobilenetv4_conv_small.e2400_r224_in1k"}
    cutis.train(method, drawn_set, tmp_path / "m.cutis", settings)
    found = cutis.evaluate(str(tmp_path / "m.cutis"), drawn_set, tmp_path / "out")
    assert found.standings[0].scores.figures["auc"].value > 0.9

import csv
import json

import numpy as np
import pytest
from PIL import Image

import cutis
from cutis.learn.data.raters import consensus, staple
from cutis.learn.evaluation.agreement import icc_one_way, icc_two_way

# Table 2 of Shrout and Fleiss (1979), for which they give ICC(1,1) = 0.17 and ICC(2,1) = 0.29.
JUDGES = np.array([[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]], float)


def test_icc():
    once, twice = np.ones((1, 6)), np.array([[2.0, 1, 1, 0, 1, 1]])
    assert np.r_[icc_one_way(JUDGES, once), icc_two_way(JUDGES, once)] == pytest.approx([0.17, 0.29], abs=0.005)
    for icc in (icc_one_way, icc_two_way):
        assert icc(JUDGES, twice) == pytest.approx(icc(JUDGES[[0, 0, 1, 2, 4, 5]], once))
    assert icc_one_way(np.c_[JUDGES, np.full(6, np.nan)], once) == pytest.approx(icc_one_way(JUDGES, once))


def test_shares():
    masks = [np.arange(11) > rater for rater in range(10)]  # pixel n has n votes
    assert [consensus(masks, share).argmax() for share in (0.01, 0.3, 0.5, 0.7, 0.99)] == [1, 3, 5, 7, 10]


def test_staple_recovers_the_raters_skill():
    rng = np.random.default_rng(0)
    truth = rng.random((300, 300)) < 0.3
    skills = np.array([(0.98, 0.98), (0.95, 0.95), (0.6, 0.7), (0.55, 0.6), (0.7, 0.55)])
    masks = [np.where(truth, rng.random(truth.shape) < hit, rng.random(truth.shape) > spare) for hit, spare in skills]
    found, *estimates = staple(masks)
    assert np.transpose(estimates) == pytest.approx(skills, abs=0.02)
    assert (found == truth).mean() > (consensus(masks) == truth).mean() + 0.05


def test_an_absent_rater_casts_no_vote(cli, tmp_path):
    marks = {"ann/x": 4, "bo/x": 2, "cy/x": 0, "ann/y": 6, "ann/z": 1}
    for name, rows in marks.items():
        (tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(np.mgrid[:10, :10][0] < rows).save(tmp_path / f"in/{name}.png")
    Image.new("L", (9, 9)).save(tmp_path / "in/bo/z.png")
    done = cli("consensus", tmp_path / "in", "--out", tmp_path / "out", "--json", status=1)
    assert "10×10 but z.png is 9×9" in done.stderr
    areas = {path.stem: np.count_nonzero(Image.open(path)) for path in (tmp_path / "out/masks").iterdir()}
    assert areas == {"x": 20, "y": 60}
    assert [(r["rater"], r["area_bias_points"]) for r in json.loads(done.stdout)["raters"]] == [
        ("ann", 20),
        ("bo", 0),
        ("cy", -20),
    ]


def test_dermatologists_pairwise_dice(datasets, tmp_path):
    found = cutis.consensus_files(datasets / "rater-masks", tmp_path)
    with (datasets / "rater-masks/cases.csv").open() as file:
        expected = {row["case"]: float(row["mean_pairwise_dice"]) for row in csv.DictReader(file)}
    assert {row["case"]: row["mean_pairwise_dice"] for row in found["cases"]} == pytest.approx(expected, abs=1e-4)

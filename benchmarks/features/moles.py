"""Finding and comparing moles: planted on a mosaic of real skin, and on two real photos of a back."""

from functools import cache

import cv2
import numpy as np

import cutis
from benchmarks import app
from benchmarks.cases import COMMAND, LIBRARY, OUT, WEB, Call, Peer, Trial, case, cutis_command
from benchmarks.inputs import decoding, files_in, megapixels, real_skin


@cache
def _pair(given):
    from cutis.synthetic.camera import rephotograph
    from cutis.synthetic.moles import drawn_patterns, plant, scatter

    if given.times > 1:
        return [given.enlarged(pixels) for pixels in _pair(given.usual)]
    rng, skin = given.rng(), real_skin(given, *given.size(4000, 3000))
    first = plant(skin, scatter(rng, np.ones(skin.shape[:2], bool), given.count(80, 15), (24, 72), drawn_patterns()))
    return [first, rephotograph(first, rng, 0.6).pixels]


def _find(pixels):
    assert cutis.find_moles(cutis.Photo.from_pixels(pixels)).moles


def _compare(pair):
    comparison = cutis.compare_moles(*map(cutis.Photo.from_pixels, pair))
    assert comparison.aligned, comparison.reason


def _sift_detection(pixels):
    cv2.SIFT.create().detect(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY))


def _sift_comparison(pair):
    greys = (cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY) for pixels in pair)
    (here, ours), (there, theirs) = (cv2.SIFT.create().detectAndCompute(grey, None) for grey in greys)
    matches = [a for a, b in cv2.FlannBasedMatcher().knnMatch(ours, theirs, 2) if a.distance < 0.75 * b.distance]
    points = np.float32([(here[match.queryIdx].pt, there[match.trainIdx].pt) for match in matches])
    cv2.findHomography(points[:, 0], points[:, 1], cv2.RANSAC, 5)


def _sift(given, name, job, goal):
    return [Peer(name, job, goal, warm_up=Call(_sift_detection, _pair(given.usual)[0][:200, :200].copy()))]


@case("find", LIBRARY)
def find(given):
    pixels = _pair(given)[0]
    rivals = _sift(given, "OpenCV's SIFT, detection alone", Call(_sift_detection, pixels), 5)
    return Trial(f"{megapixels(pixels)}, simulated", Call(_find, pixels), rivals)


@case("compare", LIBRARY, cold=False)
def compare(given):
    pair = _pair(given)
    rivals = _sift(given, "SIFT, FLANN and RANSAC", Call(_sift_comparison, pair), 2)
    return Trial(f"2 of {megapixels(pair[0])}, simulated", Call(_compare, pair), rivals)


@case("find, a batch", COMMAND, is_batch=True, cold=False)
def find_command(given):
    paths = files_in(folder := given.copies(given.real("back-moles/images/*"), given.count(2)))
    return Trial(f"{len(paths)} real backs", cutis_command("moles", "find", folder, "--out", OUT), [decoding(paths)])


@case("compare", COMMAND, grows=False)
def compare_command(given):
    paths = [given.jpeg(pixels) for pixels in _pair(given)]
    job = cutis_command("moles", "compare", *paths, "--out", OUT)
    return Trial(f"2 of {megapixels(_pair(given)[0])}, simulated", job, [decoding(paths)])


def _two_rounds(folder, paths):
    person = app.new_person(folder)
    for path, day in zip(paths, ("2024-01-01", "2024-02-01"), strict=True):
        address = app.url("add_to_round", person.rounds.create(day=day), "upper-back")
        app.upload_to_result(folder, person, address, path)


@case("upload to result, two rounds", WEB)
def upload(given):
    pair = [given.enlarged(cutis.read_photo(path).pixels) for path in sorted(given.real("back-moles/images/*"))]
    paths = [given.jpeg(pixels) for pixels in pair]
    job = Call(_two_rounds, app.data_folder(given), paths)
    return Trial(f"2 of {megapixels(pair[0])}, a real back", job, [decoding(paths)])

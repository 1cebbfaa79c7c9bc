import numpy as np
import pytest

from cutis.files import cache_in
from cutis.learn import embedding_cache
from cutis.learn.data.case import Case


@pytest.mark.parametrize("kept_bytes", [0, 200])
def test_an_embedding_that_was_cut_off_is_made_again(drawn_set, tmp_path, kept_bytes):
    with cache_in(tmp_path):
        first = embedding_cache.summary(Case("0.png", drawn_set / "images/0.png"))
        (file,) = tmp_path.rglob("*.npy")
        file.write_bytes(file.read_bytes()[:kept_bytes])
        assert np.array_equal(embedding_cache.summary(Case("0.png", drawn_set / "images/0.png")), first)
    assert np.array_equal(np.load(file), first)

import numpy as np
import pytest
from scipy import special

from cutis.learn import odds

LOGITS = np.array([[-1000, -40, 0], [1e-3, 3, 1000], [-np.inf, 0, 1]])


@pytest.mark.filterwarnings("error")
def test_they_equal_scipys_also_at_the_extremes():
    np.testing.assert_allclose(odds.expit(LOGITS), special.expit(LOGITS))
    np.testing.assert_allclose(odds.logit([0, 1e-12, 0.3, 1]), special.logit([0, 1e-12, 0.3, 1]))
    for axis in (None, 1):
        np.testing.assert_allclose(odds.softmax(LOGITS, axis), special.softmax(LOGITS, axis))
        np.testing.assert_allclose(odds.log_softmax(LOGITS, axis), special.log_softmax(LOGITS, axis))

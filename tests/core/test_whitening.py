import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from beyondiid.core.whitening import Frame


@given(st.integers(0, 10**6), st.booleans())
def test_whitening_in_any_units_counts_weights_as_rows(seed, centre):
    rng = np.random.default_rng(seed)
    X = (rng.normal(size=(9000, 3)) + 100) * 10.0 ** rng.integers(-30, 30, size=3)
    counts = rng.integers(0, 4, size=len(X))
    frame = Frame.of(X, counts.astype(float), "abc", centre)
    Z = frame.whiten(np.repeat(X, counts, axis=0))
    np.testing.assert_allclose(Z.T @ Z / len(Z), np.eye(3), atol=1e-8)
    np.testing.assert_allclose(frame.restore(frame.whiten(X)), X)


@given(st.integers(0, 10**6))
def test_constant_and_collinear_columns_are_named(seed):
    rng = np.random.default_rng(seed)
    a, b = rng.normal(size=(2, 1000))
    ones = np.ones(1000)
    with pytest.raises(ValueError, match="'b' of X is constant"):
        Frame.of(np.column_stack([a, ones * b[0]]), ones, "ab")
    with pytest.raises(ValueError, match="'c' of X is collinear with 'b', so"):
        Frame.of(np.column_stack([a, b, 1e6 * b + 7, a]), ones, "abcd")
    assert Frame.of(ones[:, None], ones, "a", centre=False).axes == pytest.approx(1)
    with pytest.raises(ValueError, match="1 sample"):
        Frame.of(np.ones((1, 2)), ones[:1], "ab")

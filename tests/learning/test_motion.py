import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linprog

from beyondiid import datasets
from beyondiid import learning as ln

seeds = st.integers(0, 2**32 - 1)


def test_nadine_matches_statsmodels(reference):
    track, expected = datasets.load("storm_nadine")[["lat", "long"]], reference("storm_hpfilter")
    before = track.copy()
    assert np.allclose(ln.tikhonov_track(track, 10).T, [expected["lat"], expected["long"]])
    assert track.equals(before)


@given(seeds, st.integers(2, 20), st.sampled_from([1e-3, 1, 1e3]))
def test_the_forecast_solves_the_whole_least_squares_problem(seed, n, penalty):
    y = np.random.default_rng(seed).normal(size=n)
    bends = np.diff(np.eye(n + 3), 2, axis=0) / 0.5**2
    system = np.r_[np.eye(n, n + 3), penalty**0.5 * bends]
    expected = np.linalg.lstsq(system, np.r_[y, np.zeros(n + 1)])[0]
    assert ln.tikhonov_track(y, penalty, step=0.5, ahead=3) == pytest.approx(expected, abs=1e-8)


@given(seeds, st.integers(2, 40), st.sampled_from([0.3, 1, 10]))
def test_the_reachable_set_is_that_of_linear_programming(seed, n, acceleration):
    _, y = ln.make_flight(n, random_state=seed)
    bends = np.diff(np.eye(n + 4), 2, axis=0) / 0.1**2
    box = [*zip(y - 0.1, y + 0.1, strict=True), *[(None, None)] * 4]
    limits = np.r_[bends, -bends], np.full(2 * len(bends), acceleration)
    low, high = (linprog(sign * np.eye(n + 4)[-1], *limits, bounds=box) for sign in (1, -1))
    if low.success:
        lower, upper = ln.reachable_positions(y, 0.1, acceleration, step=0.1, ahead=4)
        assert (lower[-1], upper[-1]) == pytest.approx((low.fun, -high.fun), abs=1e-6)
    else:
        with pytest.raises(ValueError, match="no track within"):
            ln.reachable_positions(y, 0.1, acceleration, step=0.1)


@pytest.mark.parametrize("noise", [0, 0.1])
def test_a_long_flight_stays_within_reach(noise):
    truth, y = ln.make_flight(5010, noise)
    lower, upper = ln.reachable_positions(y[:-10] + 1e6, noise, 1, step=0.1, ahead=10)
    assert np.all((lower <= truth[-10:] + 1e6) & (truth[-10:] + 1e6 <= upper))
    assert upper[-1] - lower[-1] < 4


@pytest.mark.parametrize(
    ("message", "call"),
    [
        (r"as far as y\[3\]", lambda: ln.reachable_positions([0, 0, 0, 9, 9], 0.1, 1)),
        ("at least two", lambda: ln.reachable_positions([0], 0.1, 1)),
        ("acceleration must be", lambda: ln.reachable_positions([0, 1], 0.1, 0)),
        ("y must have shape", lambda: ln.tikhonov_track([1], 1)),
        ("y contains NaN", lambda: ln.tikhonov_track([1, np.nan, 2], 1)),
        ("penalty must be", lambda: ln.tikhonov_track([1, 2], -1)),
        ("the limit is", lambda: ln.tikhonov_track(np.zeros(10**5), 1e20)),
    ],
)
def test_bad_input(message, call):
    with pytest.raises(ValueError, match=message):
        call()

from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.spatial import ConvexHull

from beyondiid import datasets
from beyondiid import learning as ln

seeds = st.integers(0, 2**32 - 1)


@given(seeds, st.sampled_from([1e-9, 1, 1e9]))
def test_each_estimate_is_a_density_and_follows_its_units(seed, unit):
    x = np.random.default_rng(seed).exponential(size=60)
    grid = np.linspace(-4, 20, 100_001)
    for estimate in (
        lambda scale: ln.histogram(scale * x),
        lambda scale: ln.smooth_density(scale * x, 0.1 * scale**2),
        lambda scale: ln.monotone_density(scale * (x + 0.01)),
    ):
        heights = estimate(unit).pdf(unit * grid) * unit
        assert heights.min() >= 0 and np.trapezoid(heights, grid) == pytest.approx(1, abs=0.02)
        assert estimate(unit).cdf(unit * x) == pytest.approx(estimate(1).cdf(x), abs=1e-3)


def test_old_faithful_matches_r_and_its_ties_do_not_collapse_the_width(reference):
    x, expected = datasets.load("faithful").eruptions, reference("faithful")["expected"]
    counts = ln.histogram(x, 0.5, origin=1.5).pdf(np.arange(1.75, 5.5, 0.5)) * 0.5 * len(x)
    assert counts == pytest.approx(expected["hist_left_closed_1.5_to_5.5_by_0.5"])
    assert np.argmin(ln.cross_validation_score(x, [1e-4, 0.25])) == 0
    assert 1 / 3 < ln.cross_validated_width(x) / expected["dpih"] < 3


def test_the_score_is_leave_one_out():
    x, width = np.random.default_rng(0).normal(size=30), 0.7
    held_out = [ln.histogram(np.delete(x, i), width, x.min()).pdf(x[i] + 1e-12) for i in range(30)]
    square = ln.histogram(x, width).pdf(x + 1e-12).mean()
    assert ln.cross_validation_score(x, [width]) == pytest.approx(square - 2 * np.mean(held_out))


@pytest.mark.parametrize("spoil", [np.round, lambda x: np.r_[x, 1e9], lambda x: np.r_[x, x[:9]]])
def test_rounding_an_outlier_or_a_few_repeats_leave_the_width_sensible(spoil):
    x = np.random.default_rng(0).normal(170, 10, size=5000)
    assert 0.4 < ln.cross_validated_width(spoil(x)) / (34.9 / 5000 ** (1 / 3)) < 2.5


def test_the_risk_is_known_in_closed_form_for_the_exponential():
    width, n = 0.3, 40
    squares = np.tanh(width / 2)
    expected = 0.5 - squares / width, (1 - squares) / (n * width)
    assert ln.histogram_risk(stats.expon(), n, width) == pytest.approx(expected)
    far = ln.histogram_risk(stats.expon(1e9, 1e6), n, 1e6 * width, origin=1e9)
    assert 1e6 * np.array(far) == pytest.approx(expected)


def test_the_smooth_density_is_a_laplace_kernel_estimate():
    x, grid = np.random.default_rng(0).normal(size=200), np.linspace(-3, 3, 50)
    kernel = stats.laplace(x, 0.3).cdf(grid[:, None]).mean(axis=1)
    assert ln.smooth_density(x, 0.09).cdf(grid) == pytest.approx(kernel, abs=1e-3)
    assert ln.smooth_density([0.2], 1e20, support=(0, 2)).pdf([0.1, 1.9]) == pytest.approx(0.5)


@given(seeds)
def test_the_monotone_density_is_the_slope_of_the_concave_majorant(seed):
    x = np.sort(np.random.default_rng(seed).integers(1, 30, size=40)) + 5
    points = np.r_[[[5, 0], [x[-1], 0]], np.c_[x, np.arange(1, 41) / 40]]
    hull = points[np.setdiff1d(ConvexHull(points).vertices, [1])]
    assert ln.monotone_density(x, start=5).cdf(x) == pytest.approx(np.interp(x, *hull.T))


@pytest.mark.parametrize(
    ("message", "call"),
    [
        ("constant", lambda: ln.histogram([3, 3, 3])),
        ("at least 2", lambda: ln.histogram([3])),
        ("value 0 50 times", lambda: ln.histogram(np.r_[np.zeros(50), np.sin(range(1, 300))])),
        ("width must be", lambda: ln.histogram([1, 2], 0)),
        ("too many bins", lambda: ln.histogram([1, 1e30], 1)),
        ("truth must be", lambda: ln.histogram_risk([1], 10, 1)),
        ("too rough to integrate", lambda: ln.histogram_risk(stats.beta(0.3, 1), 10, 0.1)),
        ("the limit is", lambda: ln.histogram_risk(stats.norm(), 10, 1e-9)),
        ("support must be", lambda: ln.smooth_density([1, 2], 1, support=(0, 1))),
        ("the limit is", lambda: ln.smooth_density([0, 1e9], 1)),
        ("above start", lambda: ln.monotone_density([0, 1])),
    ],
)
def test_bad_input(message, call):
    with pytest.raises(ValueError, match=message):
        call()


def test_repeated_rows_are_not_taken_for_rounding():
    x = np.random.default_rng(0).normal(size=500)
    assert ln.cross_validated_width(np.repeat(x, 3)) == ln.cross_validated_width(x)


def test_moments_far_from_zero():
    x = 60 * np.random.default_rng(0).exponential(size=1000)
    for fit in ln.histogram, partial(ln.smooth_density, penalty=100):
        near, far = fit(x), fit(x + 1.7e9)
        assert near.var() == pytest.approx(near.ppf(np.arange(0.5, 1e5) / 1e5).var(), 1e-2)
        assert (far.mean() - 1.7e9, far.std()) == pytest.approx((near.mean(), near.std()), 1e-5)


@pytest.mark.parametrize("kind", [np.float64, np.float32])
def test_a_value_on_an_edge_is_in_the_bin_above(kind):
    density = ln.histogram(np.array([0.3, 0.3, 0.3, 0.7], kind), width=0.1, origin=0)
    np.testing.assert_allclose(density.pdf([0.25, 0.3, 0.65, 0.7]), [0, 7.5, 0, 2.5])


def test_uneven_rounding_is_rounding_and_two_point_masses_are_refused():
    rng = np.random.default_rng(0)
    x = np.log(np.round(rng.lognormal(3, 0.6, 20_000)))
    assert ln.histogram(x).std() == pytest.approx(x.std(), 0.01)
    with pytest.raises(ValueError, match="point mass"):
        ln.histogram(np.r_[np.zeros(300), np.ones(300), rng.random(1000)])

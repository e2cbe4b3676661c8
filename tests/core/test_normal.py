import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, special, stats

from beyondiid.core import normal

CASES = json.loads((Path(__file__).parents[1] / "references/truncnorm_tails.json").read_text())


@pytest.mark.parametrize("case", CASES["cases"], ids=lambda case: f"{case['a']}:{case['b']}")
def test_far_tails_match_sixty_digit_arithmetic(case):
    a, b = float(case["a"]), float(case["b"])
    found = normal.moments(a, b)
    assert found.log_mass == pytest.approx(case["log_mass"], rel=1e-10)
    assert normal.log_mass(a, b) == pytest.approx(case["log_mass"], rel=1e-10)
    assert found.mean == pytest.approx(case["mean"], rel=1e-13, abs=1e-15)
    assert found.variance == pytest.approx(case["var"], rel=1e-9, abs=0)


def test_bounds_in_data_units():
    assert 170 + 10 * normal.moments(-2, 1).mean == pytest.approx(167.703628, abs=1e-6)


@pytest.mark.parametrize("a", [-60, -5, -0.3, 0, 1, 3.99, 4.01, 12, 35])
@pytest.mark.parametrize("width", [1e-5, 0.1, 0.13, 0.49, 0.51, 3, 70])
def test_every_moment_matches_adaptive_quadrature(a, width):
    mode = np.clip(0, a, a + width)
    reach = 60 / max(abs(mode), 5)
    ends = max(a - mode, -reach), min(a + width - mode, reach)

    def integral(power, about=0.0):
        def integrand(t):
            return (t - about) ** power * np.exp(-t * (mode + t / 2))

        halves = (ends[0], about), (about, ends[1])
        return sum(integrate.quad(integrand, *half, epsabs=0, epsrel=1e-11)[0] for half in halves)

    shift = integral(1) / integral(0)
    spread = np.sqrt(integral(2, shift) / integral(0))
    found = normal.moments(a, a + width)
    assert found.log_mass == pytest.approx(np.log(integral(0)) + stats.norm.logpdf(mode), abs=1e-9)
    assert found.mean == pytest.approx(mode + shift, abs=1e-8 * spread)
    for power, value in enumerate(found[2:], start=2):
        expected = integral(power, shift) / integral(0)
        assert value / spread**power == pytest.approx(expected / spread**power, abs=1e-6)


def test_points_the_whole_line_and_shapes():
    found = normal.moments([[2.0, -np.inf]], [[2.0, np.inf]])
    np.testing.assert_allclose(
        found, [[[-np.inf, 0]], [[2, 0]], [[0, 1]], [[0, 0]], [[0, 3]]], atol=1e-15
    )
    assert normal.log_mass(-50, -50) == -np.inf
    assert normal.moments([], []).mean.shape == (0,)


@given(st.floats(-1e3, 1e3))
def test_one_sided_functions_agree(x):
    assert normal.log_cdf(x) == pytest.approx(special.log_ndtr(x), rel=1e-13, abs=1e-15)
    assert normal.log_mass(-np.inf, x) == pytest.approx(special.log_ndtr(x), rel=1e-13, abs=1e-15)
    hazard = np.sqrt(2 / np.pi) / special.erfcx(x / np.sqrt(2))
    assert normal.moments(x, np.inf).mean == pytest.approx(hazard, rel=1e-12, abs=1e-15)


@given(st.floats(-200, 200), st.floats(1e-3, 50), st.floats(0.01, 0.99))
def test_quantiles_invert_the_mass(a, width, share):
    point = normal.quantile(a, a + width, share)
    below = normal.log_mass(a, point) - normal.log_mass(a, a + width)
    assert np.exp(below) == pytest.approx(share, abs=1e-6)


@pytest.mark.parametrize("ends", [(-1, 2), (10, 11), (-11, -10), (1000, np.inf), (-np.inf, -40)])
def test_draws_stay_inside_and_have_the_right_mean(ends):
    draws = normal.draw(np.full(20_000, ends[0]), ends[1], np.random.default_rng(0))
    exact = normal.moments(*ends)
    assert ends[0] <= draws.min() and draws.max() <= ends[1]
    assert abs(draws.mean() - exact.mean) < 4 * np.sqrt(exact.variance / len(draws))
    assert np.isfinite(normal.quantile(*ends, [0, 1])).all()

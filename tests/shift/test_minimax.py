"""The solver against closed forms, cvxpy, brute force and its own certificate, recomputed."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.linalg import sqrtm
from scipy.optimize import brentq, minimize

from beyondiid.shift import (
    best_ridge,
    joint_information,
    linear_risk,
    make_design,
    make_moment,
    minimax_linear,
    ridge_matrix,
)

seeds = st.integers(0, 2**32 - 1)


def gram(rng, n, d, scale=1.0):
    X = rng.normal(size=(n, d)) @ (np.eye(d) + 0.5 * rng.normal(size=(d, d))) * scale
    return X.T @ X


def worst_case(P, J, T, r):
    bias = np.eye(len(J)) - P @ J
    return r**2 * np.linalg.eigvalsh(bias.T @ T @ bias)[-1] + np.trace(T @ P @ J @ P.T)


def bayes_risk(prior, J, T):
    return np.trace(T @ prior @ np.linalg.inv(np.eye(len(J)) + J @ prior))


@pytest.mark.parametrize("r", [0.1, 1, 10])
def test_commuting_matrices_give_pinskers_filter(r):
    rng = np.random.default_rng(0)
    j, t = rng.lognormal(2, 1, 12), rng.lognormal(0, 1, 12)
    level = brentq(lambda x: np.sum(np.maximum(t**0.5 / x - 1, 0) / j) - r**2, 1e-9, 1e3)
    keep = np.maximum(1 - level / t**0.5, 0)
    Q = np.linalg.qr(rng.normal(size=(12, 12)))[0]
    best = minimax_linear(Q * j @ Q.T, Q * t @ Q.T, r, tol=1e-8)
    assert best.lower <= np.sum(t * keep / j) * (1 + 1e-12) <= best.upper * (1 + 2e-12)
    assert_allclose(Q.T @ best.matrix @ Q * j, np.diag(keep), atol=1e-5)


def test_a_large_radius_has_a_closed_form():
    rng = np.random.default_rng(1)
    J, T = gram(rng, 40, 5), gram(rng, 40, 5)
    N = np.linalg.inv(J)
    expected = np.trace(T @ N) - np.trace(sqrtm(N @ T @ N)) ** 2 / (100 + np.trace(N))
    assert minimax_linear(J, T, 10, tol=1e-8).upper == pytest.approx(expected, rel=1e-7)


@pytest.mark.parametrize("n", [3, 30])
def test_for_a_target_of_rank_one_the_best_ridge_is_minimax(n):
    rng = np.random.default_rng(n)
    J, T = gram(rng, n, 6), gram(rng, 1, 6)
    ridge = worst_case(best_ridge(J, T, 0.7), J, T, 0.7)
    assert minimax_linear(J, T, 0.7, tol=1e-7).upper == pytest.approx(ridge, rel=1e-6)


@pytest.mark.parametrize("robustness", [1, 0.1])
@pytest.mark.parametrize(("n", "m"), [(4, 30), (30, 30), (30, 3)])
def test_admm_agrees_with_cvxpy(n, m, robustness):
    rng = np.random.default_rng(n + m)
    J, T = gram(rng, n, 8), gram(rng, m, 8)
    ours, theirs = (
        minimax_linear(J, T, 0.5, 1e-4, solver, robustness=robustness)
        for solver in ("admm", "cvxpy")
    )
    assert max(ours.lower, theirs.lower) <= min(ours.upper, theirs.upper) * (1 + 1e-12)
    assert theirs.worst_case == pytest.approx(worst_case(theirs.matrix, J, T, 0.5))


@given(seeds, st.integers(1, 12), st.integers(1, 30), st.integers(1, 30), st.floats(-3, 2))
def test_the_certificate_can_be_recomputed(seed, d, n, m, log_radius):
    rng, r = np.random.default_rng(seed), 10**log_radius
    J, T = gram(rng, n, d), gram(rng, m, d)
    best = minimax_linear(J, T, r)
    assert np.trace(best.prior) <= r**2 * (1 + 1e-9) and np.linalg.eigvalsh(best.prior)[0] > 0
    assert best.lower == pytest.approx(bayes_risk(best.prior, J, T), rel=1e-6)
    assert best.upper == pytest.approx(worst_case(best.matrix, J, T, r), rel=1e-6)
    assert best.upper * (1 - 1e-4) <= best.lower <= best.upper


@pytest.mark.parametrize("without", ["admm", "barrier"])
def test_each_method_certifies_a_prior_of_low_rank_alone(monkeypatch, without):
    monkeypatch.setattr(f"beyondiid.shift.prior.{without}_priors", lambda *_: [])
    monkeypatch.setattr("beyondiid.shift.admm._TRIAL", 40)
    X, T = make_design(30, make_moment(60)), make_moment(60, rotate=True)
    best = minimax_linear(X.T @ X, T, 1, tol=1e-6)
    assert bayes_risk(best.prior, X.T @ X, T) > (1 - 1e-6) * worst_case(best.matrix, X.T @ X, T, 1)


@given(seeds, st.floats(-60, 60), st.floats(-60, 60))
def test_units_and_rotations_change_only_what_they_must(seed, log_a, log_b):
    rng, a, b = np.random.default_rng(seed), 10**log_a, 10**log_b
    J, T, Q = gram(rng, 4, 5), gram(rng, 9, 5), np.linalg.qr(rng.normal(size=(5, 5)))[0]
    moved = minimax_linear(Q @ J @ Q.T / a**2, b * Q @ T @ Q.T, a)
    assert moved.upper / (a**2 * b) == pytest.approx(minimax_linear(J, T, 1).upper, rel=1e-4)


@pytest.mark.parametrize("r", [1e-6, 1e-2, 10])
@pytest.mark.parametrize("n", [5, 100])
def test_features_six_orders_of_magnitude_apart(n, r):
    rng = np.random.default_rng(n)
    scale = rng.permutation(np.logspace(0, 6, 8))
    J, T = gram(rng, n, 8, scale), gram(rng, 50, 8, scale)
    best = minimax_linear(J, T, r)
    assert best.lower <= linear_risk(best_ridge(J, T, r), J, T, r).worst * (1 + 1e-9)


def test_no_data_no_target_and_a_huge_radius():
    T = np.diag([3.0, 1.0])
    assert minimax_linear(np.zeros((2, 2)), T, 2).upper == pytest.approx(12)
    assert minimax_linear(T, np.zeros((2, 2)), 2).upper == 0
    X = np.random.default_rng(0).normal(size=(3, 7))
    y = np.array([1.0, -2, 3])
    assert_allclose(X @ minimax_linear(X.T @ X, X.T @ X, 1e7).matrix @ X.T @ y, y, rtol=1e-6)


@given(seeds, st.floats(0.05, 0.95))
def test_the_blend_lies_between_ridge_and_minimax(seed, robustness):
    rng = np.random.default_rng(seed)
    J, T = gram(rng, 8, 6), gram(rng, 12, 6)
    ridge, blend, pure = (minimax_linear(J, T, 1, 1e-7, robustness=k) for k in (0, robustness, 1))
    assert_allclose(ridge.matrix, ridge_matrix(J, 6), atol=1e-12)
    assert pure.lower <= blend.worst_case <= ridge.worst_case * (1 + 1e-5)
    assert blend.worst_case <= pure.upper / robustness


def test_the_risk_is_what_simulation_gives():
    rng = np.random.default_rng(2)
    X, T, P = rng.normal(size=(6, 3)), gram(rng, 5, 3), rng.normal(size=(3, 3)) / 9
    risk = linear_risk(P, X.T @ X, T, 2)
    drawn = rng.normal(size=(100_000, 3)) * 2 / 3**0.5
    for truth, expected in (risk.worst_coef, risk.worst), (drawn, risk.average):
        errors = (truth @ X.T + rng.normal(size=(100_000, 6))) @ X @ P.T - truth
        losses = np.sum(errors @ T * errors, axis=1)
        assert abs(losses.mean() - expected) < 4 * losses.std() / 100_000**0.5


@pytest.mark.parametrize(("m", "shift"), [(2, 0.2), (12, 0.05), (12, 1.0), (0, 0.3)])
def test_two_balls_agree_with_cvxpy_and_a_pair_attains_the_risk(m, shift):
    rng = np.random.default_rng(m)
    J, T = joint_information(gram(rng, 40, 4), gram(rng, m, 4)), gram(rng, 9, 4)
    ours, theirs = (minimax_linear(J, T, (1, shift), solver=s) for s in ("admm", "cvxpy"))
    assert max(ours.lower, theirs.lower) <= min(ours.upper, theirs.upper) * (1 + 1e-9)
    assert np.all(np.diag(ours.prior).reshape(2, 4).sum(axis=1) <= np.array([1, shift**2]) + 1e-12)
    assert bayes_risk(ours.prior, J, np.kron([[1, 0], [0, 0]], T)) >= ours.lower * (1 - 1e-9)

    bias = (np.eye(8) - ours.matrix @ J)[:4]
    variance = np.trace(T @ ours.matrix[:4] @ J @ ours.matrix[:4].T)

    def gain(pair):
        halves = pair.reshape(2, 4)
        error = bias @ (halves * [[1], [shift]] / np.linalg.norm(halves, axis=1)[:, None]).ravel()
        return -error @ T @ error

    found = min(minimize(gain, rng.normal(size=8)).fun for _ in range(4))
    assert variance - found == pytest.approx(ours.upper, rel=1e-4)


def test_a_huge_source_beside_a_tiny_target():
    source, T = 10_000 * make_moment(40), make_moment(40, rotate=True)
    few = make_design(12, T)
    J = joint_information(source, few.T @ few)
    best = minimax_linear(J, T, (1, 0.1))
    assert bayes_risk(best.prior, J, np.kron([[1, 0], [0, 0]], T)) > (1 - 1e-4) * best.upper


def test_no_shift_is_pooling_and_a_huge_shift_ignores_the_source():
    rng = np.random.default_rng(3)
    source, target, T = gram(rng, 40, 4), gram(rng, 8, 4), gram(rng, 9, 4)
    for shift, information in (0, source + target), (1e-9, source + target), (1e4, target):
        both = minimax_linear(joint_information(source, target), T, (1, shift))
        assert both.upper == pytest.approx(minimax_linear(information, T, 1).upper, rel=2e-4)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"information": [[1, 2], [2, 1]]}, "information must be symmetric and positive"),
        ({"information": [[1, 0.5], [0, 1]]}, "information must be symmetric and positive"),
        ({"target_moment": -np.eye(2)}, "target_moment must be symmetric and positive"),
        ({"target_moment": [[1, np.nan], [0, 1]]}, "target_moment contains NaN"),
        ({"target_moment": np.ones((2, 3))}, "target_moment must be a square"),
        ({"target_moment": np.eye(3)}, "information must have size 3"),
        ({"radius": (1, 1)}, "information must have size 4"),
        ({"radius": 0}, "radius must be positive"),
        ({"radius": np.inf}, "radius must be finite"),
        ({"tol": 1}, "tol must lie strictly"),
        ({"robustness": 2}, "robustness must be"),
        ({"information": np.eye(4), "radius": (1, 1), "robustness": 0.5}, "two radii"),
        ({"solver": "newton"}, "solver must be 'admm' or"),
        (
            {"information": np.eye(201), "target_moment": np.eye(201), "solver": "cvxpy"},
            "up to 200",
        ),
    ],
)
def test_bad_input_is_named(change, message):
    with pytest.raises(ValueError, match=message):
        minimax_linear(
            **{"information": np.eye(2), "target_moment": np.eye(2), "radius": 1} | change
        )


def test_an_open_gap_is_an_error(monkeypatch):
    monkeypatch.setattr("beyondiid.shift.prior.admm_priors", lambda *_: [])
    monkeypatch.setattr("beyondiid.shift.barrier._MAX_STEPS", 3)
    rng = np.random.default_rng(4)
    with pytest.raises(ValueError, match="tol=1e-08 is out of reach"):
        minimax_linear(gram(rng, 9, 12), gram(rng, 30, 12), 1, tol=1e-8)

"""The Gaussian and the exponential with the set known, against independent computations."""

import json
from pathlib import Path

import numpy as np
import pytest
from scipy import optimize, stats
from statsmodels.tools.numdiff import approx_fprime, approx_hess

from beyondiid import datasets
from beyondiid import truncation as tr

INF = np.inf
MEAN, COVARIANCE = np.array([1.0, -2.0]), np.array([[2.0, 0.8], [0.8, 1.0]])
MACDONELL = json.loads(
    (Path(__file__).parents[1] / "references/macdonell_tmvnorm.json").read_text()
)


def test_macdonell_matches_tmvtnorm_and_truncreg():
    expected = MACDONELL["expected"]["min_64.0625"]
    men = datasets.load("macdonell").query("height_in > 64.0625")
    model = tr.TruncatedGaussian(tr.Box([64.0625, -INF]))
    model.fit(men[["height_in", "finger_cm"]], sample_weight=men["count"])
    np.testing.assert_allclose(model.mean_, expected["mean"], atol=1e-3)
    np.testing.assert_allclose(model.covariance_, expected["cov"], atol=1e-3)
    assert model.loglik_ == pytest.approx(expected["loglik"], abs=1e-5)
    height = model.summary().loc["mean[height_in]"]
    assert height.std_error == pytest.approx(expected["height_only_truncreg"]["se"]["(Intercept)"])
    assert height.naive == pytest.approx(expected["naive_mean"][0])


def row_logliks(parameters, X, log_mass):
    mean, (a, b, c) = parameters[:2], parameters[2:]
    covariance = np.array([[a, b], [b, c]])
    return stats.multivariate_normal(mean, covariance).logpdf(X) - log_mass(mean, covariance)


def halfspace_log_mass(mean, covariance):
    w = np.array([1, -2])
    return stats.norm.logsf(5.5, w @ mean, np.sqrt(w @ covariance @ w))


def box_log_mass(mean, covariance):
    nodes, weights = np.polynomial.legendre.leggauss(80)
    x, slope = 2 + 2 * nodes, covariance[0, 1] / covariance[0, 0]
    spread = np.sqrt(covariance[1, 1] - slope * covariance[0, 1])
    above = stats.norm.sf(-2, mean[1] + slope * (x - mean[0]), spread)
    return np.log(2 * weights @ (stats.norm.pdf(x, mean[0], covariance[0, 0] ** 0.5) * above))


@pytest.mark.parametrize(
    ("survival", "log_mass"),
    [(tr.Halfspace([1, -2], 5.5), halfspace_log_mass), (tr.Box([0, -2], [4, INF]), box_log_mass)],
)
def test_the_fit_and_both_covariances_match_finite_differences(survival, log_mass):
    X = tr.make_truncated_gaussian(4000, survival, MEAN, COVARIANCE)
    model = tr.TruncatedGaussian(survival).fit(X)
    estimate = model.summary().estimate.to_numpy()
    rows = row_logliks(estimate, X, log_mass)
    assert model.loglik_ == pytest.approx(rows.sum(), abs=1e-4)
    np.testing.assert_allclose(model.score_samples(X), rows, atol=1e-6)
    assert model.mass_ == pytest.approx(np.exp(log_mass(model.mean_, model.covariance_)))

    scores = approx_fprime(estimate, row_logliks, args=(X, log_mass), centered=True)
    inverse = np.linalg.inv(-approx_hess(estimate, lambda p: row_logliks(p, X, log_mass).sum()))
    assert scores.sum(axis=0) @ inverse @ scores.sum(axis=0) < 1e-6
    np.testing.assert_allclose(model.parameter_covariance(), inverse, rtol=2e-3, atol=1e-6)
    robust = tr.TruncatedGaussian(survival, cov_type="sandwich").fit(X).parameter_covariance()
    np.testing.assert_allclose(robust, inverse @ scores.T @ scores @ inverse, rtol=5e-3, atol=1e-6)


@pytest.mark.parametrize(
    "survival",
    [
        tr.Halfspace([1, 2, -1, 0], 1),
        tr.Box([0, -INF, -1, -0.5], [INF, INF, 2, INF]),
        tr.Intervals([(-INF, -1), (0, 0.5), (1, 3)]),
    ],
    ids=lambda survival: type(survival).__name__,
)
def test_a_callable_gives_the_fit_of_its_set(survival):
    X = tr.make_truncated_gaussian(3000, survival, np.zeros(survival._width))
    exact, general = (tr.TruncatedGaussian(s).fit(X) for s in (survival, survival.contains))
    table = exact.summary()
    assert (abs(general.summary().estimate - table.estimate) < 0.5 * table.std_error).all()
    np.testing.assert_allclose(general.summary().std_error, table.std_error, rtol=0.1)
    assert general.mass_ == pytest.approx(exact.mass_, rel=0.05)


def test_no_cut_gives_the_sample_moments():
    X = np.random.default_rng(0).normal(size=(50, 3))
    model = tr.TruncatedGaussian(tr.Box()).fit(X)
    np.testing.assert_allclose(model.covariance_, np.cov(X.T, bias=True))
    np.testing.assert_allclose(model.summary().std_error[:3], X.std(axis=0) / 50**0.5)
    assert model.mass_ == pytest.approx(1)


def test_sgd_ends_within_a_standard_error_or_so_of_newton():
    survival = tr.Ball([2, -2], 2) & tr.Halfspace([1, 0], 0.5)
    X = tr.make_truncated_gaussian(5000, survival, MEAN, COVARIANCE)
    newton, sgd = (tr.TruncatedGaussian(survival, solver=s).fit(X) for s in ("newton", "sgd"))
    table = newton.summary()
    gaps = abs(sgd.summary().estimate - table.estimate) / table.std_error
    assert 0 < gaps.max() < 2 and sgd.converged_ and sgd.loglik_ < newton.loglik_
    assert (sgd.summary().std_error > table.std_error).all()


def test_draws_and_densities_with_and_without_the_cut():
    survival = tr.Box([1, -INF])
    X = tr.make_truncated_gaussian(2000, survival, MEAN, COVARIANCE)
    model = tr.TruncatedGaussian(survival).fit(X)
    np.testing.assert_allclose(model.sample(20_000).mean(axis=0), X.mean(axis=0), atol=0.03)
    np.testing.assert_allclose(model.sample(20_000, False).mean(axis=0), model.mean_, atol=0.04)
    whole = stats.multivariate_normal(model.mean_, model.covariance_).logpdf([0, 0])
    assert model.score_samples([[0, 0]], truncated=False) == pytest.approx(whole)
    assert model.score_samples([[0, 0]]) == -INF


def test_a_stated_resolution_removes_the_bias_of_rounding():
    cells = np.arange(0, 13) / 2  # The population itself, as a frequency table.
    counts = 1e6 * np.diff(stats.norm.cdf(np.r_[cells, 6.5] - 0.25, 0.3, 1))
    for survival, resolution in (tr.Box(-0.25), 0.5), (tr.Box(0), 0.5), (tr.Box(0), None):
        model = tr.TruncatedGaussian(survival, resolution=resolution)
        model.fit(cells[:, None], None, counts)
        assert [*model.mean_, *model.covariance_[0]] == pytest.approx([0.3, 1], abs=0.004)
        assert model.support_[0] == (survival.lower < 0) and model.support_[1:].all()


def test_exponential_rates_match_the_closed_form_on_a_box():
    upper = np.array([1.5, 4.0])
    X = tr.make_truncated_exponential(5000, tr.Box(upper=upper), rate=[2, 0.5])

    def rows(rate):
        return (np.log(rate) - rate * X - np.log(-np.expm1(-rate * upper))).sum(axis=1)

    exact = optimize.minimize(lambda rate: -rows(rate).sum(), [1, 1], method="Nelder-Mead").x
    inverse = np.linalg.inv(-approx_hess(exact, lambda rate: rows(rate).sum()))
    scores = approx_fprime(exact, rows, centered=True)
    for kind, expected in ("hessian", inverse), ("sandwich", inverse @ scores.T @ scores @ inverse):
        model = tr.TruncatedExponential(tr.Box(upper=upper), cov_type=kind).fit(X)
        np.testing.assert_allclose(
            model.summary().std_error, expected.diagonal() ** 0.5, rtol=0.025
        )
    assert (abs(model.rate_ - exact) < 0.3 * inverse.diagonal() ** 0.5).all()
    assert model.loglik_ / 5000 == pytest.approx(rows(exact).mean(), abs=0.003)
    assert model.mass_ == pytest.approx(np.prod(-np.expm1(-model.rate_ * upper)), rel=0.003)


@pytest.mark.parametrize("rounded_first", [True, False])
@pytest.mark.parametrize(
    "survival", [tr.Halfspace([1, -2], 0.3), tr.Halfspace(np.ones(35), -0.1), tr.Ball([1, 0], 2.03)]
)
def test_a_known_set_on_rounded_rows(survival, rounded_first):
    X = np.random.default_rng(0).normal(size=(20_000, survival._width))
    recorded = np.round(5 * X) / 5
    seen = recorded[survival.contains(recorded if rounded_first else X)]
    model = tr.TruncatedGaussian(survival).fit(seen)
    means = model.summary().iloc[: X.shape[1]]
    assert (abs(means.estimate) < 4 * means.std_error).all()
    assert model.survival_ is survival and model.support_.all() == rounded_first
    assert np.isfinite(model.score(seen[survival.contains(seen)]))

"""The selection bias of the source, estimated by telling its rows from the target's."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit, log_expit

from ..core.checks import numbers
from ..core.newton import minimise
from .problem import suitable_threads

LEAST_OVERLAP = 0.1
_PENALTIES = np.logspace(-1, 7, 161)
_CHUNK = 4096


def estimate_density_ratio(X: ArrayLike, X_target: ArrayLike) -> NDArray:
    r"""Estimate :math:`p_T(x) / p_S(x)` at the rows of ``X``, scaled to have mean 1.

    By Bayes' rule the ratio is proportional to the odds that a row is the target's. We fit those
    odds by logistic regression on the standardised features and their squares, which is the right
    model when the two populations are Gaussian and differ in their means and in the diagonal of
    their precision matrices. Its ridge penalty maximises the marginal likelihood, so populations
    that look alike get weights near 1. Outliers are pulled in first. Populations that hardly
    overlap have no such ratio, and are refused.

    Parameters
    ----------
    X : array of shape (n, d)
    X_target : array of shape (m, d)

    Examples
    --------
    From :math:`N(0, 1)` to :math:`N(1, 1)` the log ratio has slope 1:

    >>> rng = np.random.default_rng(0)
    >>> X, X_target = rng.normal(0, 1, (20000, 1)), rng.normal(1, 1, (20000, 1))
    >>> np.polyfit(X[:, 0], np.log(estimate_density_ratio(X, X_target)), 1)[0].round(1)
    np.float64(1.0)
    """
    source, target = numbers("X", X, ndim=2), numbers("X_target", X_target, ndim=2)
    names = [list(rows.columns) for rows in (X, X_target) if hasattr(rows, "columns")]
    if source.shape[1] != target.shape[1] or names != names[::-1]:
        raise ValueError("X_target must have the columns of X, in the same order")
    features = _features(np.vstack([source, target]))
    with suitable_threads(features.shape[1]):
        log_odds = features[: len(source)] @ _classify(features, len(source))
    log_ratio = log_odds + np.log(len(source) / len(target))
    # This estimates the area under both densities, which is 1 less their total variation distance.
    overlap = np.exp(np.minimum(log_ratio, 0)).mean()
    if overlap < LEAST_OVERLAP:
        raise ValueError(
            f"X and X_target overlap by only about {overlap:.0%}, so no weights can make one stand "
            "for the other. Drop the features that separate them, or fit without a density ratio."
        )
    ratio = np.exp(log_ratio - log_ratio.max())
    return ratio / ratio.mean()


def _features(rows: NDArray) -> NDArray:
    """A constant, the standardised columns and their squares. ``rows`` is overwritten."""
    low, high = np.quantile(rows, [0.02, 0.98], axis=0)
    # One stray value would squeeze the others together. A rare category is left as it is.
    reach = np.where(high > low, high - low, np.inf)
    np.clip(rows, low - reach, high + reach, out=rows)
    rows -= low  # A constant column is now exactly zero.
    rows -= rows.mean(axis=0)
    rows /= np.where(spread := np.sqrt(np.einsum("ij,ij->j", rows, rows) / len(rows)), spread, 1)
    return np.hstack([np.ones((len(rows), 1)), rows, (rows**2 - (spread > 0)) / np.sqrt(2)])


def _classify(features: NDArray, sources: int) -> NDArray:
    """Logistic regression of the later rows against the first, refitted as its penalty settles."""
    signs = np.where(np.arange(len(features)) < sources, -1.0, 1.0)
    ridge = np.r_[0, np.ones(features.shape[1] - 1)]

    def objective(point: NDArray) -> tuple[float, NDArray, NDArray]:
        margins, hessian = signs * (features @ point), np.diag(ridge)
        wrong = expit(-margins)
        for rows in (slice(start, start + _CHUNK) for start in range(0, len(features), _CHUNK)):
            scaled = features[rows] * np.sqrt(wrong[rows] * (1 - wrong[rows]))[:, None]
            hessian += scaled.T @ scaled
        value = ridge @ point**2 / 2 - log_expit(margins).sum()
        return value, ridge * point - (signs * wrong) @ features, hessian

    point = np.r_[np.log(len(features) / sources - 1), 0 * ridge[1:]]
    for steps in 0, *[50] * 5:
        found = minimise(objective, point, tol=1e-2, resolution=np.inf, max_steps=steps)
        point = found.advanced().point
        pull = found.hessian @ found.point - found.gradient
        penalty = _best_penalty(found.hessian - np.diag(ridge), pull)
        if steps and 0.7 < penalty / ridge[1] < 1.4:
            break
        ridge[1:] = penalty
    return point


def _best_penalty(curvature: NDArray, pull: NDArray) -> float:
    """By Laplace's method, for the log-likelihood ``pull·w − w·curvature·w / 2`` with w[0] free."""
    absorbed = curvature[1:, 0] / curvature[0, 0]
    sizes, axes = np.linalg.eigh(curvature[1:, 1:] - np.outer(absorbed, curvature[0, 1:]))
    along, totals = (pull[1:] - absorbed * pull[0]) @ axes, np.abs(sizes) + _PENALTIES[:, None]
    evidence = (along**2 / totals - np.log(totals / _PENALTIES[:, None])).sum(axis=1)
    return _PENALTIES[evidence.argmax()]

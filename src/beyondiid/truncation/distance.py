"""The total variation distance between two Gaussians, in which the theorems measure error."""

from functools import cache

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.linalg import solve_triangular
from scipy.special import ndtri
from scipy.stats import qmc

from ..core.checks import cholesky_factor, numbers


def total_variation(
    mean: ArrayLike, covariance: ArrayLike, other_mean: ArrayLike, other_covariance: ArrayLike
) -> float:
    r"""The most by which two Gaussians disagree on the probability of an event.

    It is :math:`\mathbb{E}_p \max(0, 1 - q/p)`, averaged over 8,192 fixed quasi-random points,
    which is accurate to about 1% of its value. Shapes are (d,) and (d, d).

    Examples
    --------
    >>> round(total_variation([0], [[1]], [1], [[1]]), 3)  # 2 Φ(1/2) − 1
    0.383
    """
    shift, own = gaussian_factor(mean, covariance)
    centre, other = gaussian_factor(other_mean, other_covariance)
    if len(shift) != len(centre):
        raise ValueError("mean and other_mean must be equally long")
    mapped = solve_triangular(other, np.c_[own, shift - centre], lower=True)
    points = _normal_points(len(shift))
    theirs = points @ mapped[:, :-1].T + mapped[:, -1]
    log_ratio = (points**2 - theirs**2).sum(axis=1) / 2 + np.log(mapped.diagonal()).sum()
    return float(-np.expm1(np.minimum(log_ratio, 0)).mean())


def gaussian_factor(mean: ArrayLike, covariance: ArrayLike) -> tuple[NDArray, NDArray]:
    """A checked mean, and the Cholesky factor of a checked covariance."""
    factor = cholesky_factor("covariance", covariance)
    if len(centre := numbers("mean", mean)) != len(factor):
        raise ValueError("covariance must have a row for each entry of the mean")
    return centre, factor


@cache
def _normal_points(d: int) -> NDArray:
    return ndtri(qmc.Sobol(d, seed=0).random(8192))

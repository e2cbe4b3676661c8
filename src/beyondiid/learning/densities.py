"""Density estimates under a model: smooth, or decreasing. Both are scipy distributions."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import solveh_banded
from scipy.optimize import isotonic_regression

from ..core import checks
from .histograms import MAX_BINS
from .steps import StepDensity

_BINS_PER_SCALE, _SCALES_OF_MARGIN = 16, 12


def smooth_density(x: ArrayLike, penalty: float, support: ArrayLike | None = None) -> Any:
    r"""The density that best fits the data once its slope is penalised.

    .. math:: \min_f \; \int f^2 - \frac2n \sum_i f(x_i) + \lambda \int (f')^2

    On a fine grid this is a tridiagonal system, whose solution is never negative and integrates
    to one. The ``penalty`` :math:`\lambda` is in squared data units: each point is spread over a
    distance of about :math:`\sqrt\lambda`. No mass goes outside ``support=(low, high)``.

    Examples
    --------
    >>> density = smooth_density([0.1, 0.2, 0.9], penalty=0.01, support=(0, 1))
    >>> density.cdf([0, 0.5, 1]).round(2)
    array([0.  , 0.66, 1.  ])
    """
    values, scale = checks.numbers("x", x), checks.positive("penalty", penalty) ** 0.5
    low, high = values.min() - _SCALES_OF_MARGIN * scale, values.max() + _SCALES_OF_MARGIN * scale
    if support is not None:
        ends = checks.numbers("support", support, infinite=True)
        if ends.shape != (2,) or not (ends[0] <= values.min() and values.max() <= ends[1]):
            raise ValueError("support must be a pair (low, high) that encloses x")
        low, high = max(low, ends[0]), min(high, ends[1])
    if not 0 < (needed := _BINS_PER_SCALE * (high - low) / scale) <= MAX_BINS:
        raise ValueError(
            f"penalty={penalty:g} needs {needed:.3g} bins to span x and its support; the limit is "
            f"from 1 to {MAX_BINS:,}. Look for an outlier in x, or raise the penalty."
        )
    counts, edges = np.histogram(values, bins=int(needed) + 2, range=(low, high))
    stiffness = (scale * len(counts) / (high - low)) ** 2
    if stiffness > 1e12:  # Flat to rounding error, where the system is singular.
        return StepDensity((np.ones(len(counts)), edges), density=False)
    bands = np.outer([-stiffness, 1 + 2 * stiffness], np.ones(len(counts)))
    bands[1, [0, -1]] -= stiffness
    return StepDensity((solveh_banded(bands, counts), edges), density=False)


def monotone_density(x: ArrayLike, start: float = 0.0) -> Any:
    """Grenander's estimate: the most likely density that never rises after ``start``.

    It is the slope of the least concave function above the empirical distribution function, and
    needs no tuning. Close to ``start`` it tends to be too high.

    Examples
    --------
    >>> monotone_density([1, 3, 4, 10]).pdf([0.5, 2, 5]).round(3)
    array([0.25 , 0.167, 0.042])
    """
    values, counts = np.unique(checks.numbers("x", x), return_counts=True)
    edges = np.r_[checks.number("start", start), values]
    if values[0] <= edges[0]:
        raise ValueError(
            f"x must lie above start={start:g}; a value at start would have "
            "infinite density, so for rounded data start half a step lower"
        )
    spacings = np.diff(edges)
    fit = isotonic_regression(counts / spacings, weights=spacings, increasing=False)
    return StepDensity((fit.x[fit.blocks[:-1]], edges[fit.blocks]), density=True)

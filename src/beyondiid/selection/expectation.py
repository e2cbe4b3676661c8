"""The mean of the outcome that will be observed."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr, roots_legendre

from ..core import normal

Quadrature = tuple[NDArray, NDArray, NDArray]  # Where it starts, its levels and their weights.

_REACH = 6
_KNOTS = np.array([-7, -4, -2, 0, 2, 4, 7.0])
_NODES, _WEIGHTS = roots_legendre(5)


def expected_top(means: NDArray, scales: NDArray, correlation: float, second: bool) -> NDArray:
    """The mean of the largest, or the ``second`` largest, of normals with ``means`` (n, k).

    Examples
    --------
    >>> expected_top(np.zeros((1, 3)), np.ones(3), 0, second=False).round(5)  # 3 / (2 √π)
    array([0.84628])
    """
    if len(scales) == 2:
        spread = np.sqrt(scales @ scales - 2 * correlation * scales.prod())
        lead = (means[:, 0] - means[:, 1]) / spread
        top = means[:, 1] + spread * (lead * ndtr(lead) + np.exp(normal.log_density(lead)))
        return means.sum(axis=1) - top if second else top
    # Even steps converge fastest, unless the narrowest option makes them too many.
    steps = int(2 * _REACH * scales.max() / scales.min() * np.sqrt(np.log(len(scales)) + 2)) + 1
    rule = (
        partial(_even, steps=steps, second=second) if steps < 35 * len(scales) else _between_knots
    )
    pieces = np.array_split(means, 1 + means.size // 1000)
    means_of = (_integrate(piece.T, scales, second, rule) for piece in pieces if len(piece))
    return np.concatenate(list(means_of))


def _even(means: NDArray, scales: NDArray, steps: int, second: bool) -> Quadrature:
    start = np.sort(means - _REACH * scales[:, None], axis=0)[-1 - second]
    step = 2 * _REACH * scales.max() / steps
    return start, start + step * (np.arange(steps)[:, None] + 0.5), np.full((steps, 1), step)


def _between_knots(means: NDArray, scales: NDArray) -> Quadrature:
    """Gauss's rule, between knots that follow every option's own scale."""
    knots = np.sort(np.concatenate(means + np.outer(_KNOTS, scales)[:, :, None]), axis=0)
    half = np.diff(knots, axis=0) / 2
    levels = knots[:-1] + half * (1 + _NODES[:, None, None])
    return knots[0], np.concatenate(levels), np.concatenate(_WEIGHTS[:, None, None] * half)


def _integrate(means: NDArray, scales: NDArray, second: bool, rule: Callable) -> NDArray:
    """The integral of the survival function."""
    start, levels, weights = rule(means, scales)
    none_above, one_above = np.ones_like(levels), np.zeros_like(levels)
    for mean, scale in zip(means, scales, strict=True):
        below = ndtr((levels - mean) / scale)
        if second:
            one_above = one_above * below + none_above * (1 - below)
        none_above *= below
    return start + (weights * (1 - none_above - one_above)).sum(axis=0)

"""Comparing regressions whose labels are arbitrary."""

from numpy.typing import ArrayLike, NDArray
from scipy.optimize import linear_sum_assignment

from ..core.checks import numbers
from . import arguments


def match(estimate: ArrayLike, truth: ArrayLike) -> NDArray:
    """The order of the rows of ``estimate`` (k, d) that brings it nearest to ``truth``.

    Examples
    --------
    >>> match([[0, 0.9], [1.1, 0]], [[1, 0], [0, 1]])
    array([1, 0])
    """
    truth = numbers("truth", truth, ndim=2)
    estimate = numbers("estimate", estimate, rows=len(truth), ndim=2)
    arguments.same_width("estimate", estimate, truth)
    return linear_sum_assignment(((truth[:, None] - estimate) ** 2).sum(axis=2))[1]

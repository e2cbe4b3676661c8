"""Two learners of binary labels."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..core import checks

_LEAST_AHEAD, _MOST_AHEAD = 64, 8192


@dataclass(frozen=True)
class PerceptronFit:
    """The rule ``X @ weights + intercept > 0``, and how it was found.

    ``mistakes`` counts the updates, and ``separated`` says whether the last pass made none.
    """

    weights: NDArray
    intercept: float
    mistakes: int
    separated: bool


def perceptron(
    X: ArrayLike, labels: ArrayLike, passes: int = 1000, fit_intercept: bool = True
) -> PerceptronFit:
    r"""Rosenblatt's rule: go through the rows, adding :math:`\pm x` to the weights at each mistake.

    If the rows have length at most :math:`R`, and a hyperplane through the origin separates them
    with margin :math:`\gamma`, it makes at most :math:`(R / \gamma)^2` mistakes. An intercept
    counts as a column of ones. ``labels`` are Booleans, 0 and 1, or -1 and 1.

    Examples
    --------
    >>> perceptron(np.eye(3), [1, 0, 1], fit_intercept=False)
    PerceptronFit(weights=array([ 1., -1.,  1.]), intercept=0.0, mistakes=3, separated=True)
    """
    checks.aligned(X=X, labels=labels)
    features = checks.numbers("X", X, ndim=2)
    signs = _signs(labels, len(features))
    fit_intercept = checks.flag("fit_intercept", fit_intercept)
    signed = np.empty((len(signs), features.shape[1] + 1), order="F")
    for rows in (slice(at, at + _MOST_AHEAD) for at in range(0, len(signs), _MOST_AHEAD)):
        np.multiply(features[rows].T, signs[rows], out=signed[rows, :-1].T)
    signed[:, -1] = signs * fit_intercept
    weights, mistakes, ahead = np.zeros(signed.shape[1]), 0, _LEAST_AHEAD
    for _ in range(checks.whole_number("passes", passes, 1)):
        before, row = mistakes, 0
        while row < len(signed):  # Look for the next mistake about as far ahead as the last one.
            wrong = signed[row : row + ahead] @ weights <= 0
            if wrong[first := int(wrong.argmax())]:
                weights += signed[row + first]
                mistakes, row = mistakes + 1, row + first + 1
                ahead = min(_LEAST_AHEAD + ahead // 2 + 2 * first, _MOST_AHEAD)
            else:
                row, ahead = row + ahead, min(2 * ahead, _MOST_AHEAD)
        if mistakes == before:
            break
    return PerceptronFit(weights[:-1], float(weights[-1]), mistakes, mistakes == before)


def learn_threshold(x: ArrayLike, labels: ArrayLike) -> float:
    """The ``t`` for which "positive if ``x > t``" mislabels the fewest examples.

    It lies midway between two neighbouring values, in the lowest best gap, or is infinite if
    giving all the same label is best. ``labels`` are Booleans, 0 and 1, or -1 and 1.

    Examples
    --------
    >>> learn_threshold([1, 2, 3, 4, 5, 6], [0, 0, 1, 1, 0, 1])
    2.5
    """
    checks.aligned(x=x, labels=labels)
    values = checks.numbers("x", x)
    signs = _signs(labels, len(values))
    distinct, position = np.unique(values, return_inverse=True)
    extra_errors = np.r_[0, np.cumsum(np.bincount(position, signs))]
    midpoints = np.r_[-np.inf, distinct[:-1] / 2 + distinct[1:] / 2, np.inf]
    return float(midpoints[extra_errors.argmin()])


def _signs(labels: Any, rows: int) -> NDArray:
    values = checks.numbers("labels", labels, rows=rows)
    positive = values == 1
    if not any((positive | (values == other)).all() for other in (0, -1)):
        raise ValueError("labels must be Booleans, or 0 and 1, or -1 and 1")
    return 2.0 * positive - 1

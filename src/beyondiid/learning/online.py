"""Least squares, one example at a time."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.linalg import lapack

from ..core import checks

_BLOCK_ENTRIES = 200_000
_LOST = 1e-9  # A pivot this small, relative to its diagonal entry, has too few digits left.


def recursive_least_squares(
    X: ArrayLike, y: ArrayLike, forgetting: float = 1.0, penalty: float = 1.0
) -> NDArray:
    r"""The coefficients after each example, shape (n, d). Add a column of ones for an intercept.

    With ``forgetting`` :math:`\gamma` and ``penalty`` :math:`\lambda`, row :math:`t` minimises

    .. math:: \lambda \|w\|^2 + \sum_{s \le t} \gamma^{t-s} (y_s - w^\top x_s)^2,

    so it remembers about :math:`1 / (1 - \gamma)` examples, and at :math:`\gamma = 1` it is ridge
    regression. The textbook recursion forgets the penalty too, and then overflows when a feature
    stays quiet for long. This one does not. As in ridge regression, the penalty is in the units
    of ``X`` squared.

    Examples
    --------
    >>> recursive_least_squares([[1], [1], [1]], [2, 4, 6]).ravel().round(9)
    array([1., 2., 3.])
    """
    from scipy.signal import lfilter  # Slow to import.

    checks.aligned(X=X, y=y)
    features = checks.numbers("X", X, ndim=2)
    outcomes = checks.numbers("y", y, rows=len(features))
    if not 0 < (forgetting := checks.number("forgetting", forgetting)) <= 1:
        raise ValueError(f"forgetting must be above 0 and at most 1, not {forgetting!r}")
    penalty, (n, d) = checks.positive("penalty", penalty), features.shape

    rows, path = np.column_stack([features, outcomes]), np.empty((n, d))
    memory, size = np.zeros((1, d, d + 1)), 1 + _BLOCK_ENTRIES // d**2
    for block in (slice(start, start + size) for start in range(0, n, size)):
        products = rows[block, :d, None] * rows[block, None, :]
        sums, memory = lfilter([1], [1, -forgetting], products, axis=0, zi=memory)
        diagonal = np.einsum("tii->ti", sums[:, :, :d])
        diagonal += penalty
        if _LOST * diagonal.max() > penalty and _ill_conditioned(sums[:, :, :d], diagonal):
            return _by_rotations(rows, forgetting, penalty)
        path[block] = np.linalg.solve(sums[:, :, :d], sums[:, :, d:])[:, :, 0]
    return path


def _ill_conditioned(matrices: NDArray, diagonals: NDArray) -> bool:
    try:
        pivots = np.einsum("tii->ti", np.linalg.cholesky(matrices)) ** 2
    except np.linalg.LinAlgError:
        return True
    return bool((pivots < _LOST * diagonals).any())


def _by_rotations(rows: NDArray, forgetting: float, penalty: float) -> NDArray:
    """The slow way, on a triangular root of the sums, which keeps twice as many digits."""
    n, d = len(rows), rows.shape[1] - 1
    ridge, path = np.diag(np.r_[np.full(d, penalty**0.5), 0]), np.empty((n, d))
    root = np.zeros_like(ridge)
    for time, row in enumerate(rows):
        root = lapack.dtpqrt(0, 1, forgetting**0.5 * root, row[None])[0]
        whole = lapack.dtpqrt(0, 1, root, ridge)[0]
        path[time] = lapack.dtrtrs(whole[:d, :d], whole[:d, d])[0]
    return path

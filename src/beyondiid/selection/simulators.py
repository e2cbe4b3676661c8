"""Synthetic self-selected and coarse data."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..core.checks import RandomState, generator, numbers, whole_number
from . import arguments


def make_self_selection(
    n: int,
    coef: ArrayLike,
    intercept: ArrayLike = 0.0,
    scale: ArrayLike = 1.0,
    rule: str = "max",
    correlation: float = 0.0,
    random_state: RandomState = 0,
) -> tuple[NDArray, NDArray, NDArray]:
    r"""Rows :math:`x \sim N(0, I)`, the one outcome that ``rule`` reveals, and the winner.

    The outcomes are :math:`b_j + w_j^\top x + \sigma_j \xi_j`, for the rows :math:`w_j` of
    ``coef`` (k, d). Two options' noise may have a ``correlation``.

    Returns
    -------
    X : array of shape (n, d)
    y : array of shape (n,)
    winner : int array of shape (n,)

    Examples
    --------
    >>> X, y, winner = make_self_selection(1000, np.eye(2, 5))
    >>> X.shape, np.unique(winner)
    ((1000, 5), array([0, 1]))
    """
    n = whole_number("n", n, 1)
    coef, sign = numbers("coef", coef, ndim=2), arguments.sign_of(rule)
    k, rng = len(coef), generator(random_state)
    scales, rho = arguments.scales(scale, k), arguments.correlation(correlation, k)
    if scales is None or np.isnan(rho or 0) or (rule == "second_price" and k < 2):
        raise ValueError("scale and correlation must be numbers, and a second price needs two rows")
    X, outcomes = rng.standard_normal((n, coef.shape[1])), rng.standard_normal((n, k))
    if rho:
        outcomes[:, 1] = rho * outcomes[:, 0] + np.sqrt(1 - rho**2) * outcomes[:, 1]
    outcomes *= scales
    outcomes += X @ coef.T + arguments.one_each("intercept", intercept, k)
    winner = (sign * outcomes).argmax(axis=1)
    y = (
        np.sort(outcomes)[:, -2].copy()
        if rule == "second_price"
        else outcomes[np.arange(n), winner]
    )
    return X, y, winner


def make_polytopes(
    n: int, mean: ArrayLike, planes: int = 8, random_state: RandomState = 0
) -> tuple[list[tuple[NDArray, NDArray]], NDArray]:
    r"""Draws of :math:`N(\mu, I)`, each hidden in its cell of one arrangement of random planes.

    Returns
    -------
    cells : list of n pairs (A, b)
        Each draw z has ``A @ z <= b``.
    draws : array of shape (n, d)

    Examples
    --------
    >>> cells, draws = make_polytopes(10, [0, 1, 2])
    >>> all((A @ z <= b).all() for (A, b), z in zip(cells, draws))
    True
    """
    n, planes = whole_number("n", n, 1), whole_number("planes", planes, 1)
    mean, rng = numbers("mean", mean), generator(random_state)
    normals, offsets = rng.standard_normal((planes, len(mean))), rng.standard_normal(planes)
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    draws = mean + rng.standard_normal((n, len(mean)))
    sides = np.where(draws @ normals.T <= offsets, 1.0, -1.0)
    return list(zip(sides[:, :, None] * normals, sides * offsets, strict=True)), draws

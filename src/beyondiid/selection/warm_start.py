"""A start for the local algorithm: moments find a small subspace, and a net searches it."""

from itertools import product

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import gammaln

from ..core import normal
from ..core.checks import RandomState, aligned, generator, numbers, positive, whole_number
from . import arguments

MOST_TABLE_ENTRIES = 50_000_000


def moment_subspace(X: ArrayLike, y: ArrayLike, n_options: int) -> tuple[NDArray, NDArray]:
    r"""An affine subspace that holds all the regressors of a maximum, if :math:`x \sim N(0, I)`.

    Let :math:`f(x) = \mathbb{E}[y \mid x]`. By Stein's lemma the least-squares slope is
    :math:`\mathbb{E}[\nabla f]`, an average of the regressors, and
    :math:`\mathbb{E}[y (x x^\top - I)]` is :math:`\mathbb{E}[\nabla^2 f]`, whose range their
    differences span.

    Returns
    -------
    centre : array of shape (d,)
    directions : array of shape (min(k - 1, d), d)
        Orthonormal rows.

    Examples
    --------
    >>> from beyondiid.selection import make_self_selection
    >>> X, y, _ = make_self_selection(100_000, np.eye(2, 3))
    >>> centre, directions = moment_subspace(X, y, 2)
    >>> abs(centre).round(1), abs(directions).round(1)
    (array([0.5, 0.5, 0. ]), array([[0.7, 0.7, 0. ]]))
    """
    aligned(X=X, y=y)
    X = numbers("X", X, ndim=2)
    y = numbers("y", y, rows=len(X))
    n_options = whole_number("n_options", n_options, 1)
    centre = np.linalg.lstsq(X.T @ X, X.T @ y)[0]
    residual = y - X @ centre
    axes = np.linalg.eigh((X.T * (residual - residual.mean())) @ X)[1].T[::-1][: n_options - 1]
    # Fixing the signs makes the search the same on every machine.
    return centre, axes * np.sign(axes[np.arange(len(axes)), np.abs(axes).argmax(axis=1), None])


def net(centre: ArrayLike, directions: ArrayLike, radius: float, spacing: float) -> NDArray:
    """The points (N, d) of a square lattice along ``directions``, within ``radius`` of ``centre``.

    Examples
    --------
    >>> net([5, 0], [[0, 1]], radius=1, spacing=0.75).tolist()
    [[5.0, -0.75], [5.0, 0.0], [5.0, 0.75]]
    """
    directions = numbers("directions", directions, ndim=2)
    radius, spacing = positive("radius", radius), positive("spacing", spacing)
    steps = int(radius / spacing)
    if (2 * steps + 1) ** len(directions) > 2_000_000:
        raise ValueError("spacing is too fine: the limit is a cube of 2,000,000 points")
    lattice = spacing * np.array(list(product(range(-steps, steps + 1), repeat=len(directions))))
    inside = np.linalg.norm(lattice, axis=1) <= radius
    return numbers("centre", centre, rows=directions.shape[1]) + lattice[inside] @ directions


def ball_volume(dimension: ArrayLike) -> NDArray:
    """The unit ball's. A net has about this many points, times (radius / spacing)^dimension."""
    half = np.asarray(dimension) / 2
    return np.exp(half * np.log(np.pi) - gammaln(half + 1))


def net_search(
    X: ArrayLike, y: ArrayLike, n_options: int, points: ArrayLike, random_state: RandomState = 0
) -> NDArray:
    r"""The ``n_options`` of the ``points`` (N, d) that make the observed maxima most likely.

    The density of the maximum is :math:`\prod_j \Phi(u_j) \sum_j \varphi(u_j) / \Phi(u_j)`, so one
    table of both factors, by point and row, scores any choice. From each of five random choices,
    one point at a time is exchanged for the best, until none gains.

    Examples
    --------
    >>> from beyondiid.selection import make_self_selection
    >>> X, y, _ = make_self_selection(2000, [[-1], [2]])
    >>> np.sort(net_search(X, y, 2, net([0], [[1]], radius=3, spacing=1)), axis=0).tolist()
    [[-1.0], [2.0]]
    """
    aligned(X=X, y=y)
    X, points = numbers("X", X, ndim=2), numbers("points", points, ndim=2)
    y, rng = numbers("y", y, rows=len(X)), generator(random_state)
    arguments.same_width("points", points, X)
    n_options = whole_number("n_options", n_options, 1)
    if len(points) * len(X) > MOST_TABLE_ENTRIES:
        raise ValueError(f"points times rows of X must not exceed {MOST_TABLE_ENTRIES:,}")
    ratios = y - points @ X.T
    below = np.empty(len(points))
    for point, u in enumerate(ratios):
        log_tail = normal.log_cdf(u)
        below[point] = log_tail.sum()
        u[:] = np.exp(np.maximum(normal.log_density(u) - log_tail, -700))

    def exchange(chosen: NDArray) -> tuple[float, NDArray]:
        reached = -np.inf
        while True:
            for slot in range(n_options):
                others = np.delete(chosen, slot)
                rest = ratios[others].sum(axis=0)
                blocks = np.array_split(ratios, 1 + ratios.size // 50_000)
                scores = below + np.concatenate([np.log(b + rest).sum(axis=1) for b in blocks])
                chosen[slot] = scores.argmax()
            loglik = scores.max() + below[others].sum()
            if loglik <= reached + 1e-6:
                return round(loglik, 6), chosen
            reached = loglik

    ends = [exchange(chosen) for chosen in rng.integers(len(points), size=(5, n_options))]
    return points[max(ends, key=lambda end: end[0])[1]]

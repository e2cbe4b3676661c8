"""Lower bounds on the worst-case risk of every estimator, linear or not.

The Bayes risk of any prior inside the ball is one. The least favourable Gaussian prior spills out
of the ball, so we replace it by a product of bounded priors on a box that fits inside.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..core.checks import numbers
from .minimax import minimax_linear
from .problem import Problem, Radius, root, squared_norm, suitable_threads

_ATOMS, _NODES, _ROUNDS = 12, 97, 40
_WIDEST = 12.0  # Past this half-width the atoms are too far apart, and a smooth prior is better.


def bounded_mean_risk(half_width: ArrayLike) -> NDArray:
    r"""A lower bound on the minimax risk :math:`\rho(\tau)` of a bounded normal mean.

    One observation is :math:`N(\theta, 1)` with :math:`|\theta| \le \tau`. The bound is the Bayes
    risk of a prior on a few evenly spaced points, which gains weight wherever its Bayes rule does
    badly, or the van Trees bound :math:`\tau^2 / (\tau^2 + \pi^2)` if that is larger. The best
    linear estimator has risk :math:`\tau^2 / (1 + \tau^2)`.

    Parameters
    ----------
    half_width : array of shape (k,)
        Values of :math:`\tau`, above zero.

    Examples
    --------
    >>> bounded_mean_risk([1.0, 1.6]).round(2)
    array([0.45, 0.58])
    """
    tau = numbers("half_width", half_width)
    if tau.min() <= 0:
        raise ValueError("half_width must be above zero")
    reach = np.minimum(tau, _WIDEST)[:, None]
    # The least favourable prior is discrete, with atoms about two standard deviations apart.
    gaps, place = np.maximum(np.ceil(reach / 1.1), 2), np.arange(_ATOMS)
    atoms = reach * np.minimum(2 * place / gaps - 1, 1)
    mirror = np.maximum(gaps - place, 0).astype(int)
    nodes, spacing = (reach + 7) * np.linspace(-1, 1, _NODES), 2 * (reach + 7) / (_NODES - 1)
    chances = np.exp(-0.5 * (nodes[:, None] - atoms[..., None]) ** 2)
    chances *= spacing[..., None] / np.sqrt(2 * np.pi)
    prior, best = (place <= gaps) / (gaps + 1), tau**2 / (tau**2 + np.pi**2)
    for _ in range(_ROUNDS):
        mass, moment = (np.stack([prior, prior * atoms], axis=1) @ chances).swapaxes(0, 1)
        risks = np.sum(chances * ((moment / mass)[:, None] - atoms[..., None]) ** 2, axis=2)
        risks = (risks + np.take_along_axis(risks, mirror, axis=1)) / 2  # Asymmetry would grow.
        best = np.maximum(best, np.sum(prior * risks, axis=1))
        prior *= (risks / risks.max(axis=1, keepdims=True)) ** np.clip(2 / reach, 1, 2)
        prior /= prior.sum(axis=1, keepdims=True)
    return best


def nonlinear_lower_bound(
    information: ArrayLike, target_moment: ArrayLike, radius: Radius
) -> float:
    r"""A number that no estimator's worst-case risk is below, if the noise is Gaussian.

    The arguments are those of :func:`minimax_linear`. Let :math:`\beta = L s`, where
    :math:`L L^\top` is the least favourable prior and the :math:`s_i` are independent in
    :math:`[-1, 1]`. Let :math:`K \succeq L^\top J L` be diagonal. By Brown's identity and Stam's
    inequality, the Bayes risk is at least that of a Gaussian :math:`s_i` with variance

    .. math:: \frac{\rho(\tau_i)}{\tau_i^2 \, (1 - \rho(\tau_i))}, \quad \tau_i^2 = K_{ii},

    where :math:`\rho` is :func:`bounded_mean_risk`. The minimax linear risk is at most 1.25 times
    the bound if the matrices commute or the target has rank one. It is always at most
    :math:`\pi^2` times the bound, or :math:`2 \pi^2` with two radii.

    Examples
    --------
    The best linear estimator has risk 0.5 here:

    >>> round(nonlinear_lower_bound([[1]], [[1]], radius=1), 2)
    0.45
    """
    problem = Problem.parse(information, target_moment, radius)
    best = minimax_linear(information, target_moment, radius, tol=1e-5)
    if not best.lower:
        return 0.0
    with suitable_threads(len(problem)):
        # Variance that causes no bias on the target would only take up room in the ball.
        L = root(best.prior)
        L = L @ np.linalg.qr(L.T @ problem.errors(best.matrix)[0])[0]
        inside = L / problem.by_row(np.where(problem.radii, problem.radii, 1))
        spread, seen = inside.T @ inside, (L.T @ problem.design) @ (problem.design.T @ L)
        # Edges at right angles make the largest box; edges seen independently make the hardest.
        choices = spread, seen + 1e-6 * spread * np.trace(seen) / np.trace(spread)
        turns = [np.linalg.eigh(matrix)[1] for matrix in choices]
        return max(
            _box_bound(problem, L @ turn / _corner(problem, inside @ turn)) for turn in turns
        )


def _corner(problem: Problem, edges: NDArray) -> float:
    """At least the norm of ``edges @ s``, within each ball, for every ``s`` in the cube."""

    def squared(rows: NDArray) -> float:
        return min(np.abs(rows.T @ rows).sum(), rows.shape[1] * squared_norm(rows))

    return np.sqrt(min(squared(edges), max(map(squared, np.split(edges, len(problem.radii))))))


def _box_bound(problem: Problem, edges: NDArray) -> float:
    seen, wanted = edges.T @ problem.design, edges.T @ problem.target
    coupling = seen @ seen.T
    length = np.sqrt(np.diag(coupling)) + 1e-150
    # Two diagonal matrices above the coupling: by diagonal dominance, and by its correlations.
    ceilings = np.abs(coupling).sum(axis=1), length**2 * squared_norm(seen / length[:, None])
    bounds = []
    for ceiling in ceilings:
        tau = np.sqrt(np.clip(ceiling, 1e-6, 1e6))  # The van Trees variance holds at any ceiling.
        risk = bounded_mean_risk(tau)
        precision = np.diag(tau**2 * (1 - risk) / risk) + coupling
        bounds.append(float(np.vdot(wanted, np.linalg.solve(precision, wanted))))
    return max(bounds)

"""Step 2 of the meta-algorithm: the best estimator that is linear in the sufficient statistic."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..core.checks import fraction, one_of, probability
from .balls import solve_ellipsoid, solve_two_balls
from .problem import Problem, Radius, suitable_threads
from .reference import solve_with_cvxpy
from .risk import risk_of


@dataclass(frozen=True)
class MinimaxSolution:
    """What :func:`minimax_linear` returns.

    Attributes
    ----------
    lower : float
        No linear estimator does better than this. The Bayes risk of ``prior`` proves it.
    upper : float
        The worst-case risk of ``matrix``; with ``robustness < 1``, its blend with the average risk.
    worst_case : float
        The worst-case risk of ``matrix``, whatever the ``robustness``.
    matrix : ndarray of shape (d, d)
        The estimate is ``matrix @ X.T @ y / σ²``.
    prior : ndarray of shape (d, d)
        The covariance of the least favourable Gaussian prior.
    """

    lower: float
    upper: float
    worst_case: float
    matrix: NDArray = field(repr=False)
    prior: NDArray = field(repr=False)


def minimax_linear(
    information: ArrayLike,
    target_moment: ArrayLike,
    radius: Radius,
    tol: float = 1e-4,
    solver: str = "admm",
    *,
    robustness: float = 1.0,
) -> MinimaxSolution:
    r"""Find the linear estimator with the least worst-case error on the target, with a certificate.

    With :math:`y = X \beta + \text{noise}` and :math:`\hat\beta = P X^\top y / \sigma^2`, solve

    .. math:: \min_P \max_{\|\beta\| \le r} \mathbb{E} \|T^{1/2} (\hat\beta - \beta)\|^2.

    Parameters
    ----------
    information : array of shape (d, d)
        :math:`X^\top X / \sigma^2`. It may be singular.
    target_moment : array of shape (d, d)
        :math:`T = \mathbb{E}[x x^\top]` on the target. It may be singular.
    radius : float, or a tuple of two
        The bound :math:`r`. Under model shift, pass the bounds on the target's coefficients and on
        the shift, with the (2d, 2d) matrix of :func:`joint_information`.
    tol : float
        The largest relative gap between ``lower`` and ``upper``.
    solver : {"admm", "cvxpy"}
        Our solver, which runs ADMM and turns to a barrier method if that is slow, or the
        semidefinite program handed to SCS.
    robustness : float
        Minimise this share of the worst case, plus the rest of the average risk under
        :math:`N(0, r^2 I / d)`. At 0 that is ridge regression. Only for one radius.

    Examples
    --------
    The target stresses the first of two equally well measured coefficients, which is shrunk less:

    >>> best = minimax_linear([[1, 0], [0, 1]], [[4, 0], [0, 1]], radius=2)
    >>> best.matrix.diagonal().round(3), round(best.lower, 3), round(best.upper, 3)
    (array([0.75, 0.5 ]), 3.5, 3.5)
    """
    one_of("solver", solver, "admm", "cvxpy")
    tol, robustness = fraction("tol", tol), probability("robustness", robustness)
    problem = Problem.parse(information, target_moment, radius)
    if len(problem.radii) == 2 and robustness != 1:
        raise ValueError("robustness must be 1 when there are two radii")

    with suitable_threads(len(problem)):
        if solver == "cvxpy":
            reply = solve_with_cvxpy(problem, tol / 100, robustness)
        elif len(problem.radii) == 2:
            reply = solve_two_balls(problem, tol)
        else:
            reply = solve_ellipsoid(problem, problem.by_row(problem.radii), tol, robustness)
        risk = risk_of(problem, reply.matrix)
    upper = robustness * risk.worst + (1 - robustness) * risk.average
    if not np.abs(upper - reply.lower) <= tol * upper:
        raise ValueError(
            f"tol={tol:g} is out of reach of solver={solver!r} here: it could only put the risk "
            f"between {reply.lower:.6g} and {upper:.6g}. Raise tol, lower a radius that is far too "
            "large, or bring the features to similar scales."
        )
    return MinimaxSolution(min(reply.lower, upper), upper, risk.worst, reply.matrix, reply.prior)

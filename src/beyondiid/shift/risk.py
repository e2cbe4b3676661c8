"""The exact risk of any linear estimator, and the ridge estimators that it is compared with."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import minimize_scalar
from scipy.special import expit

from ..core.checks import numbers, positive
from .problem import Problem, Radius, squared_norm, suitable_threads


@dataclass(frozen=True)
class Risk:
    """What :func:`linear_risk` returns: three values of the mean squared error on the target.

    Attributes
    ----------
    worst : float
        Its maximum over the ball, or over both balls.
    average : float
        Its mean when the coefficients of each ball are drawn from :math:`N(0, r^2 I / d)`.
    variance : float
        Its value at zero, where there is no bias.
    """

    worst: float
    average: float
    variance: float
    _problem: Problem = field(repr=False)
    _bias: NDArray = field(repr=False)

    @cached_property
    def worst_coef(self) -> NDArray:
        """Coefficients at which the risk is ``worst``. Only for one radius."""
        if len(self._problem.radii) == 2:
            raise ValueError("worst_coef is computed for one radius only")
        return self._problem.radii[0] * np.linalg.eigh(self._bias @ self._bias.T)[1][:, -1]


def linear_risk(
    matrix: ArrayLike, information: ArrayLike, target_moment: ArrayLike, radius: Radius
) -> Risk:
    r"""The risk of the estimate :math:`P X^\top y / \sigma^2`, where :math:`P` is ``matrix``.

    With :math:`J` the information and :math:`B = I - P J`, the risk at :math:`\beta` is

    .. math:: \beta^\top B^\top T B \beta + \operatorname{tr}(T P J P^\top).

    The other arguments are those of :func:`minimax_linear`. ``matrix`` is shaped like :math:`J`.

    Examples
    --------
    Halving one noisy observation of a number in [−1, 1]:

    >>> linear_risk([[0.5]], [[1]], [[1]], radius=1)
    Risk(worst=0.5, average=0.5, variance=0.25)
    """
    problem = Problem.parse(information, target_moment, radius)
    estimator = numbers("matrix", matrix, ndim=2)
    if estimator.shape != (len(problem),) * 2:
        raise ValueError(f"matrix must have the shape of information, not {estimator.shape}")
    with suitable_threads(len(problem)):
        return risk_of(problem, estimator)


def risk_of(problem: Problem, matrix: NDArray) -> Risk:
    """:func:`linear_risk`, for arguments that are already checked."""
    E, variance = problem.errors(matrix)
    bias = problem.by_row(problem.radii) * E
    worst = squared_norm(bias) if len(problem.radii) == 1 else _worst_over_two_balls(bias)
    average = float(np.vdot(bias, bias)) * len(problem.radii) / len(problem)
    return Risk(worst + variance, average + variance, variance, problem, bias)


def _worst_over_two_balls(bias: NDArray) -> float:
    """The least worst case over ellipsoids that hold both balls, which the S-lemma makes exact."""
    first, second = (half.T @ half for half in np.split(bias, 2))

    def bound(log_odds: float) -> float:
        return np.linalg.eigvalsh(first / expit(log_odds) + second / expit(-log_odds)).max(
            initial=0
        )

    return float(minimize_scalar(bound, bounds=(-30, 30), options={"xatol": 1e-7}).fun)


def ridge_matrix(information: ArrayLike, penalty: float) -> NDArray:
    r"""Ridge regression as a matrix for :func:`linear_risk`: :math:`(J + \lambda I)^{-1}`.

    scikit-learn's ``alpha`` is ``penalty`` times :math:`\sigma^2`.

    Examples
    --------
    >>> ridge_matrix([[3]], penalty=1)
    array([[0.25]])
    """
    problem = Problem.parse(information, information, 1.0)
    basis, eigenvalues, _ = problem.eigenbasis(np.ones(1))
    return (basis / (eigenvalues + positive("penalty", penalty))) @ basis.T


def best_ridge(information: ArrayLike, target_moment: ArrayLike, radius: float) -> NDArray:
    """The :func:`ridge_matrix` whose penalty gives the least worst-case risk on the target.

    Examples
    --------
    >>> best_ridge([[1]], [[1]], radius=1).round(4)
    array([[0.5]])
    """
    problem = Problem.parse(information, target_moment, positive("radius", radius))
    basis, j, R = problem.eigenbasis(problem.radii)
    moment = R @ R.T

    def worst(log_penalty: float) -> float:
        shrink = expit(log_penalty - np.log(j + 1e-300))
        variance = np.sum(j / (j + np.exp(log_penalty)) ** 2 * np.diag(moment))
        return np.linalg.eigvalsh(moment * np.outer(shrink, shrink))[-1] + variance

    # The worst case can have several local minima in the penalty, so scan before refining.
    grid = np.arange(-6, np.log(len(j)) + 12, 0.5)
    with suitable_threads(len(problem)):
        start = min(grid, key=worst)
        found = minimize_scalar(worst, bounds=(start - 0.5, start + 0.5), options={"xatol": 1e-7})
    return radius**2 * (basis / (j + np.exp(found.x))) @ basis.T

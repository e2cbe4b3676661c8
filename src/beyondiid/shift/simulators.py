"""Source and target populations to try the estimators on."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.stats import norm, ortho_group
from sklearn.utils import Bunch

from ..core.checks import RandomState, cholesky_factor, flag, generator, number, whole_number


def make_moment(
    d: int, decay: float = 1.0, rotate: bool = False, random_state: RandomState = 0
) -> NDArray:
    r"""A (d, d) second moment of trace ``d``, with eigenvalues proportional to :math:`i^{-decay}`.

    It is diagonal, or with ``rotate`` has uniformly random eigenvectors.

    Examples
    --------
    >>> make_moment(3).diagonal().round(2)
    array([1.64, 0.82, 0.55])
    """
    eigenvalues = np.arange(1.0, whole_number("d", d, 1) + 1) ** -number("decay", decay)
    rng = generator(random_state)
    turn = ortho_group.rvs(d, random_state=rng) if flag("rotate", rotate) else np.eye(d)
    return (turn * eigenvalues * d / eigenvalues.sum()) @ turn.T


def make_design(n: int, moment: ArrayLike, random_state: RandomState = 0) -> NDArray:
    """``n`` rows drawn from :math:`N(0, M)`, where the (d, d) ``moment`` is positive definite.

    Examples
    --------
    >>> make_design(100, make_moment(3)).shape
    (100, 3)
    """
    factor = cholesky_factor("moment", moment)
    return generator(random_state).normal(size=(whole_number("n", n, 1), len(factor))) @ factor.T


def make_nonlinear_shift(
    n: int, d: int = 10, curvature: float = 0.5, random_state: RandomState = 0
) -> Bunch:
    r"""A curved truth, with a source and a target that see different parts of the curve.

    The source is :math:`N(0, I)`. The target has :math:`x_1 \sim N(0.8, 0.8)`, and variance 0.7 in
    the other features. With standard normal noise and a random unit vector :math:`\beta`,

    .. math:: y = x^\top \beta + c \, ((x_1 - 0.8)^2 - 0.8) + \text{noise}.

    On the target the curved term is uncorrelated with every linear function, so the best line
    there has slopes :math:`\beta` and no intercept.

    Returns
    -------
    Bunch
        ``X`` and ``X_target`` of shape (n, d); ``y`` and the true ``density_ratio`` of shape (n,);
        ``coef``, which is :math:`\beta`; the target's ``mean`` and ``variance``, of shape (d,).

    Examples
    --------
    >>> round(float(make_nonlinear_shift(100_000).density_ratio.mean()), 1)
    1.0
    """
    n, d = whole_number("n", n, 1), whole_number("d", d, 1)
    curvature, rng = number("curvature", curvature), generator(random_state)
    mean, variance = np.zeros(d), np.full(d, 0.7)
    mean[0] = variance[0] = 0.8
    X, coef = rng.normal(size=(n, d)), rng.normal(size=d)
    coef /= np.linalg.norm(coef)
    log_ratio = norm.logpdf(X, mean, np.sqrt(variance)) - norm.logpdf(X)
    return Bunch(
        X=X,
        y=X @ coef + curvature * ((X[:, 0] - 0.8) ** 2 - 0.8) + rng.normal(size=n),
        X_target=rng.normal(mean, np.sqrt(variance), (n, d)),
        density_ratio=np.exp(log_ratio.sum(axis=1)),
        coef=coef,
        mean=mean,
        variance=variance,
    )

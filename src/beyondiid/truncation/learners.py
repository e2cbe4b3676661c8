"""Learners of a general set, each used as it is. ``survival="unknown"`` checks its own work."""

from abc import abstractmethod

import numpy as np
from scipy.optimize import linprog
from sklearn.base import BaseEstimator

from ..core.checks import fraction, whole_number
from .faces import bounding_box
from .gate import MOST_TERMS, gate_degree, learn_gate
from .polynomials import PolynomialSet, highest_degree, monomials, require_few_terms
from .sample import Sample
from .sets import SurvivalSet


class Learner(BaseEstimator):
    """A way to learn a survival set from the rows inside it."""

    @abstractmethod
    def _learn(self, sample: Sample, rng: np.random.Generator) -> SurvivalSet: ...


class L1Learner(Learner):
    r"""The paper's learner, as we reconstruct it: L1 regression against unlabelled draws.

    The rows get the label 1. As many draws from the Gaussian with their mean and covariance get
    the label 0. A polynomial is fitted to the labels by least absolute error, and the set is where
    it exceeds the threshold that misclassifies the least weight.

    Nothing checks that set, and one that spills outside the true set biases the fit. This learner
    is here to study the paper's method; on your own data use ``survival="unknown"``.

    Parameters
    ----------
    degree : int, optional
        By default the highest, up to 8, that needs at most 130 terms.
    unlabelled_weight : float
        The draws' share of the total weight, between 0 and 1.
    rows : int
        About the most rows that enter the linear program.

    Examples
    --------
    >>> from beyondiid.truncation import Ball, TruncatedGaussian, make_truncated_gaussian
    >>> X = make_truncated_gaussian(1000, ~Ball([0, 0], 1), mean=[0, 0])
    >>> learnt = TruncatedGaussian(L1Learner(unlabelled_weight=0.4)).fit(X).survival_
    >>> learnt.contains([[0, 0], [1.5, 0]])
    array([False,  True])
    """

    def __init__(
        self, degree: int | None = None, unlabelled_weight: float = 0.2, rows: int = 2000
    ) -> None:
        self.degree, self.unlabelled_weight, self.rows = degree, unlabelled_weight, rows

    def _learn(self, sample: Sample, rng: np.random.Generator) -> SurvivalSet:
        degree = highest_degree(sample.d, MOST_TERMS, 8) if self.degree is None else self.degree
        require_few_terms(sample.d, whole_number("degree", degree, 1))
        share = fraction("unlabelled_weight", self.unlabelled_weight)
        seen = sample.at_most(whole_number("rows", self.rows, 10), rng)
        n = round(seen.independent)
        Z = np.vstack([sample.frame.whiten(seen.X), rng.standard_normal((n, sample.d))])
        labels = np.r_[np.ones(len(seen.X)), np.zeros(n)]
        weights = np.r_[(1 - share) * n * seen.weights / seen.count, np.full(n, share)]

        # The dual program has one constraint for each term, and their prices are the polynomial.
        basis = monomials(Z, degree, bounded=False)
        orthonormal, triangle = np.linalg.qr(basis.T)
        dual = linprog(
            -labels,
            A_eq=orthonormal.T,
            b_eq=np.zeros(len(triangle)),
            bounds=np.c_[-weights, weights],
            method="highs-ipm",
            options={"presolve": False},
        )
        coefficients = np.linalg.lstsq(triangle, -dual.eqlin.marginals)[0]

        scores = (coefficients @ basis).round(6)  # The best polynomial is often the constant 1.
        levels, level = np.unique(scores, return_inverse=True)
        errors = np.r_[0, np.bincount(level, weights * (2 * labels - 1)).cumsum()[:-1]]
        threshold = levels[errors.argmin()] - 1e-4 if errors.argmin() else -np.inf
        return PolynomialSet(sample.frame, degree, coefficients, threshold, bounded=False)


class GateLearner(Learner):
    r"""Our learner: fit the density :math:`e^{\theta \cdot t(x)} \operatorname{sigmoid} g(x)`.

    Here :math:`g` is a polynomial, and the set is where that gate is wide open, within the rows'
    bounding box. This is one step of ``survival="unknown"``, without its checks and repairs.

    Parameters
    ----------
    degree : int, optional
        By default the highest, up to 8, that needs at most 130 terms and one for every 30 rows.

    Examples
    --------
    >>> from beyondiid.truncation import Ball, TruncatedGaussian, make_truncated_gaussian
    >>> X = make_truncated_gaussian(2000, ~Ball([0, 0], 1), mean=[0, 0])
    >>> TruncatedGaussian(GateLearner()).fit(X).survival_.contains([[0, 0], [1.5, 0]])
    array([False,  True])
    """

    def __init__(self, degree: int | None = None) -> None:
        self.degree = degree

    def _learn(self, sample: Sample, rng: np.random.Generator) -> SurvivalSet:
        bound = bounding_box(sample)
        seen = sample.at_most(20_000, rng).within(bound)
        degree = gate_degree(seen) if self.degree is None else self.degree
        require_few_terms(sample.d, whole_number("degree", degree, 1))
        return bound & learn_gate(seen, bound, degree, rng)

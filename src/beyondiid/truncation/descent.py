"""The paper's solver: projected stochastic gradient descent, which only asks what is in the set."""

import numpy as np
from numpy.typing import NDArray

from ..core.sgd import ball, projected_sgd
from ..core.whitening import Frame
from .likelihood import pairs, standard_moments, statistics, unpack
from .sets import SurvivalSet

_STEPS = 0.2 / np.sqrt(1 + np.arange(600) / 200)
_MOST_TRIES = 50_000
_CURVATURES, _RADIUS = (0.02, 50), 10


def descend(frame: Frame, survival: SurvivalSet, count: float, rng: np.random.Generator) -> NDArray:
    """The average θ of the later steps, in the whitened coordinates of ``count`` rows.

    The gradient is the mean of t over rejection-sampled draws, less its mean over the rows.
    """
    d = len(frame.centre)
    target = standard_moments(d)
    start, batch = -target / 2, int(np.clip(count / 30, 100, 3000))
    tries = batch

    def gradient(theta: NDArray, _: int) -> NDArray:
        nonlocal tries
        linear, precision = unpack(theta, d)
        spread = np.linalg.inv(precision)
        Z = spread @ linear + rng.standard_normal((tries, d)) @ np.linalg.cholesky(spread).T
        Z = Z[survival._holds(frame.restore(Z))]
        tries = min(_MOST_TRIES, tries * batch // max(len(Z), batch // 4) + 1)
        if not len(Z):  # The set has lost its mass, which the start has plenty of.
            return (theta - start) / 2
        # Halving the squares' step keeps it stable, as they vary twice as much as the rest.
        return (statistics(Z).mean(axis=1) - target) / (1 + target)

    def project(theta: NDArray) -> NDArray:
        linear, precision = unpack(theta, d)
        curvatures, axes = np.linalg.eigh(precision)
        precision = axes * np.clip(curvatures, *_CURVATURES) @ axes.T
        upper = -precision[pairs(d)] / (1 + target[d:])
        # The path magnifies rounding errors, so they are dropped: every processor takes the same.
        return np.r_[ball(np.zeros(d), _RADIUS)(linear), upper].round(5)

    return projected_sgd(gradient, start, _STEPS, project)

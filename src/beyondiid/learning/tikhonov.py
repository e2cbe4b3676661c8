"""Track a moving object by penalising its acceleration."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.linalg import solveh_banded

from ..core import checks

_MAX_CONDITION = 1e13


def tikhonov_track(y: ArrayLike, penalty: float, step: float = 1.0, ahead: int = 0) -> NDArray:
    r"""Smooth positions seen every ``step``, and forecast ``ahead`` more steps.

    .. math:: \min_x \; \sum_t (y_t - x_t)^2 + \lambda \sum_t \ddot x_t^2

    Here :math:`\ddot x_t` is the second difference of :math:`x`, over ``step`` squared.
    Future steps have no data to fit, so the track continues straight. ``y`` has shape (n,) or
    (n, coordinates), and the result has ``n + ahead`` rows. Time and memory are linear in ``n``.
    With ``step=1`` this is the Hodrick–Prescott filter.

    Examples
    --------
    >>> tikhonov_track([0, 1.3, 1.7, 3], penalty=1e6, ahead=2).round(2)
    array([0.09, 1.03, 1.97, 2.91, 3.85, 4.79])
    """
    track = checks.numbers("y", y, ndim=None)
    if track.ndim not in (1, 2) or len(track) < 2:
        raise ValueError("y must have shape (n,) or (n, coordinates), with n at least 2")
    weight = checks.positive("penalty", penalty, or_zero=True) / checks.positive("step", step) ** 4
    steps = np.arange(1, checks.whole_number("ahead", ahead, 0) + 1)
    if min(weight, len(track) ** 4 / 500) > _MAX_CONDITION:
        raise ValueError(
            f"penalty / step**4 is {weight:.3g}, and for a track this long the limit is "
            f"{_MAX_CONDITION:g}; keep fewer of its points"
        )
    if weight and len(track) > 2:
        # Solving for the accelerations keeps straight motion exact, however large the penalty.
        bands = np.outer([1, -4, 6 + 1 / weight], np.ones(len(track) - 2))
        forces = solveh_banded(bands, np.diff(track, 2, axis=0))
        track = track - np.diff(np.pad(forces, [(2, 2), (0, 0)][: track.ndim]), 2, axis=0)
    return np.concatenate([track, track[-1] + np.multiply.outer(steps, track[-1] - track[-2])])

"""Conjugate gradients for a Newton step that must keep some linear constraints.

scipy's version takes vectors and cannot project the residual, without which it drifts off the
constraints as the barrier methods near their solutions.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray


def conjugate_gradients(
    hessian: Callable[[NDArray], NDArray],
    gradient: NDArray,
    preconditioner: NDArray,
    project: Callable[[NDArray], NDArray],
    reduction: float,
    most_steps: int,
) -> NDArray:
    """A rough solution ``X`` of ``hessian(X) = gradient``: the residual shrinks by ``reduction``.

    ``preconditioner`` multiplies a residual entry by entry. ``project`` removes the part of a
    residual that the constraints' multipliers absorb.

    Examples
    --------
    The best step whose entries add up to zero:

    >>> gradient, centred = np.array([3.0, 1.0]), lambda residual: residual - residual.mean()
    >>> conjugate_gradients(lambda x: 2 * x, gradient, np.ones(2), centred, 1e-6, 10)
    array([ 0.5, -0.5])
    """
    solution = np.zeros(gradient.shape)
    residual = project(gradient)
    direction = preconditioner * residual
    size = np.vdot(residual, direction)
    goal = reduction**2 * size
    for _ in range(most_steps):
        if not size > goal:  # Also stops if rounding has made it negative or NaN.
            break
        product = hessian(direction)
        length = size / np.vdot(direction, product)
        solution += length * direction
        residual = project(residual - length * product)
        preconditioned = preconditioner * residual
        previous, size = size, np.vdot(residual, preconditioned)
        direction = preconditioned + size / previous * direction
    return solution

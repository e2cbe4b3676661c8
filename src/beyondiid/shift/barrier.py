"""A barrier method for the least favourable prior, in the notation of :mod:`.prior`.

The squared nuclear norm of ``U`` is the least ``tr(U Ω⁻¹ U')`` over covariances ``Ω`` of trace 1.
Solving for ``U`` instead leaves a smooth concave problem with the minimax risk as its value. In the
eigenbasis of ``Ω``, with eigenvalues ``ω``, it is

    max over Ω of  Σ R_ik² ω_k / (1 + j_i ω_k).

In that basis the Hessian is nearly diagonal, whatever the spread of ``j``. So a Newton step takes
one or two conjugate gradients, and twenty steps usually suffice.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from ..core.conjugate import conjugate_gradients

_MAX_STEPS = 100


def barrier_priors(j: NDArray, R: NDArray, U: NDArray, gap: float, tol: float) -> Iterator[NDArray]:
    """Factors of priors along the central path, from where their gap may be within ``tol``.

    The path is joined near ``U``, whose own relative gap is ``gap``.
    """

    def value(omega: NDArray, R: NDArray, mu: float = 0) -> float:
        return np.sum(R**2 * omega / (1 + j * omega)) + mu * np.log(omega).sum()

    squares, turn = np.linalg.eigh(U.T @ U)
    singular, rank, doubt = np.sqrt(np.abs(squares)), len(squares), np.clip(3 * gap, 1e-3, 1)
    omega, R = (1 - doubt) * singular / singular.sum() + doubt / rank, R @ turn
    mu = stiffness = doubt * value(omega, R) / rank
    for _ in range(_MAX_STEPS):
        E = R / (1 + j * omega)
        gradient = E.T @ E
        if mu * rank < 5 * tol * value(omega, R):
            yield E * np.sqrt(omega / (np.diag(gradient) + 1e-300))
        gradient += np.diag(mu / omega)
        barrier = stiffness / np.outer(omega, omega)
        step, gain = _newton_step(gradient, E, j / (1 + j * omega), barrier)

        reach = -np.linalg.eigvalsh(step / np.sqrt(np.outer(omega, omega)))[0]
        start = value(omega, R, mu)
        for length in 0.95 / max(reach, 0.95) / 2.0 ** np.arange(12):
            moved, turn = np.linalg.eigh(np.diag(omega) + length * step)
            moved, turned = moved / moved.sum(), R @ turn
            needed = start + 0.1 * length * gain - 1e-13 * abs(start)
            if moved[0] > 0 and value(moved, turned, mu) >= needed:
                break
        else:
            return  # Rounding allows no more progress.
        omega, R = moved, turned
        # The Hessian keeps the old weight for a step, so that small eigenvalues do not overshoot.
        stiffness += length * (mu - stiffness)
        # Near the end, staying close to the path matters more than moving along it.
        slack = 1 if mu * rank > tol * start / 2 else 1e-3
        if gain < slack * mu * rank and length > 0.5:
            stiffness, mu = mu, mu / 5


def _newton_step(
    gradient: NDArray, E: NDArray, weights: NDArray, barrier: NDArray
) -> tuple[NDArray, float]:
    """A step of trace zero by preconditioned conjugate gradients, and its slope."""
    half = weights.T @ E**2
    diagonal = half + half.T + barrier
    give = 1 / np.diag(diagonal)

    def projected(residual: NDArray) -> NDArray:
        return residual - np.eye(len(give)) * (np.diag(residual) @ give / give.sum())

    def hessian(direction: NDArray) -> NDArray:
        half = (weights * (E @ direction)).T @ E
        return half + half.T + barrier * direction

    gradient = projected(gradient)
    step = conjugate_gradients(hessian, gradient, 1 / diagonal, projected, 0.1, 50)
    return step, float(np.vdot(gradient, step))

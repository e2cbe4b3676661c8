"""ADMM for the least favourable prior, in the notation of :mod:`.prior`.

Eliminating the prior from its Bayes risk leaves

    max over U of  2 <R, U> − <U, J U> − ‖U‖²_nuclear.

ADMM splits this into a division by ``j + ρ`` and a shrinkage of singular values, and the shrunk
matrix gives the prior back.
"""

from collections.abc import Iterator
from itertools import count

import numpy as np
from numpy.linalg import eigh, norm
from numpy.typing import NDArray

from .problem import posterior_weights

_TRIAL = 14  # After this many full steps, give up unless ten steps quarter the residual.
_NEARLY_DONE = 3e-4
_PARTIAL_STEP = 0.2
_RELAXATION = 1.6
_MEMORY = 10
_REBALANCE_EVERY = 3


def admm_priors(j: NDArray, R: NDArray) -> Iterator[tuple[NDArray, float]]:
    """Factors of ever better priors, each with how far the iteration is from its fixed point."""
    ridge = R / (j + len(j))
    squares, vectors = eigh(ridge.T @ ridge)
    L = ridge @ vectors / np.maximum(squares, 1e-16 * squares[-1]) ** 0.25
    V = posterior_weights(j, L / norm(L), R)
    Y = R - j * V
    # ρ starts between the curvatures of the two terms.
    of_norm, of_quadratic = norm(Y) / norm(V), np.vdot(V, j * V) / np.vdot(V, V)
    rho = np.sqrt(of_norm * max(of_quadratic, of_norm / 100))
    A, earlier, subspace, mixer = V + Y / rho, (V, Y), None, _Anderson(R.shape)
    spent, residuals = 0.0, []
    for step in count(1):
        V, L, subspace = _shrink(A, rho, subspace)
        Y = rho * (A - V)
        mismatch = R - Y - j * V
        residuals.append(norm(mismatch / np.sqrt(j + rho)) / np.sqrt(abs(np.vdot(R, V))))
        yield L, residuals[-1]
        spent += 1 if subspace is None else _PARTIAL_STEP
        # Near the end the residual stands still while ρ falls, although the gap keeps closing.
        patience = _TRIAL * (3 if residuals[-1] < _NEARLY_DONE else 1)
        if spent > patience and not residuals[-1] < min(residuals[:-10]) / 4:
            return
        if step % _REBALANCE_EVERY == 0:
            # Match ρ to the curvature just met, but only if that is worth forgetting the history.
            moved_primal, moved_dual = rho * norm(V - earlier[0]), norm(Y - earlier[1])
            earlier = V, Y
            if moved_primal and not 0.5 < moved_dual / moved_primal < 2:
                rho *= np.clip(moved_dual / moved_primal, 0.1, 10)
                A = V + Y / rho
                mixer.forget()
        A = mixer.next(A, _RELAXATION * mismatch / (j + rho))


def _shrink(
    A: NDArray, rho: float, subspace: NDArray | None
) -> tuple[NDArray, NDArray, NDArray | None]:
    """The proximal step of the squared nuclear norm, its prior, and where to look next time.

    With few rows of data, few singular values survive. They are then sought in one Krylov step
    from the last ones, which costs d² where a full decomposition costs d³.
    """
    if subspace is None:
        squares, vectors = eigh(A.T @ A)
    else:
        span = np.linalg.qr(np.hstack([subspace, A.T @ (A @ subspace)]))[0]
        image = A @ span
        squares, vectors = eigh(image.T @ image)
        vectors = span @ vectors
    s, vectors = np.sqrt(np.abs(squares[::-1])), vectors[:, ::-1]
    sums, counts = np.cumsum(s), np.arange(1, len(s) + 1)
    rank = max(1, int(np.count_nonzero(rho * s > sums - counts * s)))
    if subspace is not None and rank >= subspace.shape[1]:
        return _shrink(A, rho, None)
    s, kept = s[:rank], vectors[:, :rank].copy()
    # The excess over the threshold sum(s) / (ρ + rank), in a form that survives a tiny ρ.
    excess = np.abs(rho * s + (rank * s - sums[rank - 1])) / (rho + rank)
    image, width = A @ kept, rank + rank // 4 + 4
    following = vectors[:, :width].copy() if 4 * width <= A.shape[1] else None
    return (image * (excess / s)) @ kept.T, image * (np.sqrt(excess) / s), following


class _Anderson:
    """Anderson acceleration: go to the mixture of recent points whose steps most nearly cancel."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self._points, self._steps = np.empty((2, _MEMORY, np.prod(shape)))
        self._products = np.empty((_MEMORY, _MEMORY))
        self._count = 0

    def forget(self) -> None:
        self._count = 0

    def next(self, point: NDArray, step: NDArray) -> NDArray:
        last, slot = (self._count - 1) % _MEMORY, self._count % _MEMORY
        if self._count > 1 and np.vdot(step, step) > 4 * self._products[last, last]:
            self.forget()  # The mixture overshot, so take the plain step that it replaced.
            return self._points[last].reshape(point.shape).copy()
        self._count += 1
        held = min(self._count, _MEMORY)
        self._steps[slot], self._points[slot] = step.ravel(), (point + step).ravel()
        products = self._products[:held, :held]
        products[slot] = products[:, slot] = self._steps[:held] @ self._steps[slot]
        damping = np.diag(1e-10 * np.diag(products) + 1e-200)
        weights = np.linalg.solve(products + damping, np.ones(held))
        return (weights / weights.sum() @ self._points[:held]).reshape(point.shape)

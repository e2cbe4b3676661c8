"""One Newton system, solved without ever forming its n² by n² matrix.

The step is ``ΔV = L X L'``, in a basis ``L`` where the barrier's Hessian is the identity and the
gradient ``M`` is diagonal. ``X`` solves ``X + L' H(L X L') L = G`` among the steps that leave
every budget spent. ``H`` averages ``d d' ⊗ K_SS⁻¹`` over the draws. The product of the two
averages is close to it and is nearly diagonal in this basis, which makes it the preconditioner.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ...core.conjugate import conjugate_gradients
from ..partition import Partition
from .reply import Curvature, Reply

_MAX_ITERATIONS = 500


@dataclass(frozen=True)
class NewtonSystem:
    """The objective's derivatives, the current prices, and how carefully to solve.

    Hessian products are taken in ``dtype``, until the residual has shrunk by ``reduction``.
    """

    reply: Reply
    prices: NDArray
    budget: Partition
    dtype: DTypeLike
    reduction: float

    def solve(self, basis: NDArray, push: NDArray) -> NDArray:
        """The step ``X``, if the barrier's gradient is ``diag(push)``."""
        # The prices drop out of the answer. Taking them off first avoids a large cancellation.
        excess = self.reply.moment - np.diag(self.prices[self.budget.labels])
        gradient = basis.T @ excess @ basis + np.diag(push)
        if self.reply.curvature is None:
            return Preconditioner(basis, None, self.budget).project(gradient)
        return self._curved_step(basis, gradient, self.reply.curvature(self.dtype))

    def _curved_step(self, basis: NDArray, gradient: NDArray, curvature: Curvature) -> NDArray:
        slopes, rotation = np.linalg.eigh(basis.T @ self.reply.moment @ basis)
        basis = basis @ rotation
        stiffness = np.outer(slopes, np.einsum("ij,ij->j", curvature.mean_inverse @ basis, basis))
        preconditioner = Preconditioner(basis, 1 / (1 + abs(stiffness + stiffness.T)), self.budget)
        cast = basis.astype(self.dtype)

        def hessian(change: NDArray) -> NDArray:
            curved = cast.T @ curvature.times(cast @ change.astype(self.dtype) @ cast.T) @ cast
            return change + (curved + curved.T) / 2

        step = conjugate_gradients(
            hessian,
            rotation.T @ gradient @ rotation,
            preconditioner.entries,
            preconditioner.project,
            self.reduction,
            _MAX_ITERATIONS,
        )
        return rotation @ step @ rotation.T


class Preconditioner:
    """Multiplication by ``W``, entry by entry, restricted to steps that keep the budgets.

    The restriction needs the matrix ``T[i, j] = sum_pq W[p, q] L[i, p] L[j, p] L[i, q] L[j, q]``,
    which costs n⁴ in general and n³ for each rank-one term of ``W``. So ``W`` is replaced by the
    fewest terms that match every entry to within a half. ``None`` stands for all ones.
    """

    def __init__(self, basis: NDArray, entries: NDArray | None, budget: Partition) -> None:
        self.basis, self.budget = basis, budget
        self.entries, coupling = np.zeros((2, *basis.shape))
        for strength, factor in (
            [(1.0, np.ones(len(basis)))] if entries is None else _terms(entries)
        ):
            self.entries += strength * np.outer(factor, factor)
            coupling += strength * ((basis * factor) @ basis.T) ** 2
            if entries is not None and (abs(self.entries - entries) < entries / 2).all():
                break
        # Applied as two triangular factors, the inverse loses half as many digits.
        self.whiten = np.linalg.inv(np.linalg.cholesky(budget.totals(budget.totals(coupling).T)))

    def project(self, residual: NDArray) -> NDArray:
        """Remove the part of a residual that a change of prices would absorb."""
        overspend = np.einsum("ij,ij->i", self.basis @ (self.entries * residual), self.basis)
        prices = self.whiten.T @ (self.whiten @ self.budget.totals(overspend))
        return residual - (self.basis.T * prices[self.budget.labels]) @ self.basis


def _terms(matrix: NDArray) -> list[tuple[float, NDArray]]:
    """Rank-one terms that add up to ``matrix``, those that matter most in relative terms first."""
    root = np.sqrt(np.diag(matrix))
    strengths, vectors = np.linalg.eigh(matrix / root / root[:, None])
    return [(strengths[t], vectors[:, t] * root) for t in np.argsort(-abs(strengths))]

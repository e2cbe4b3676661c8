"""Rounded data. An edge learnt from it is out by half a cell, which can ruin the estimate."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core.checks import numbers

FEWEST_VALUES = 5


@dataclass(frozen=True)
class Grid:
    """Each column's values are ``origin`` plus a multiple of ``step``, or exact if that is 0."""

    origin: NDArray
    step: NDArray

    @classmethod
    def exact(cls, d: int) -> "Grid":
        return cls(np.zeros(d), np.zeros(d))

    @classmethod
    def declared(cls, X: NDArray, resolution: Any, names: Sequence[str]) -> "Grid":
        """The grid of a stated ``resolution``, on which the rows must lie."""
        step = numbers("resolution", resolution, ndim=None)
        if step.shape not in ((), X.shape[1:]) or step.min() < 0:
            raise ValueError("resolution must be a width of 0 or more, or one for each column")
        grid = cls(X.min(axis=0), np.full(X.shape[1], step))
        for column in np.flatnonzero(grid.step).tolist():
            _require_spread(np.unique(X[:, column]), names[column])
        off = np.abs(grid.snap(X) - X).max(axis=0) > 0.1 * grid.step
        for column in np.flatnonzero(off).tolist():
            raise ValueError(
                f"the values of {names[column]!r} are not rounded to multiples of resolution="
                f"{grid.step[column]:g}. Give each column's own width, and 0 for an exact one."
            )
        return grid

    @classmethod
    def detected(
        cls, X: NDArray, weights: NDArray, distinct: float, names: Sequence[str]
    ) -> "Grid":
        """The grid of the rows, of which ``distinct`` would differ if nothing were rounded.

        Examples
        --------
        >>> X = np.column_stack([np.arange(100) // 10 / 4, np.sqrt(np.arange(100))])
        >>> Grid.detected(X, np.ones(100), 100, ["a", "b"]).step
        array([0.25, 0.  ])
        """
        grid, count = cls(X.min(axis=0), np.zeros(X.shape[1])), weights.sum()
        for column, name in enumerate(names):
            values, span = np.sort(X[:, column]), np.ptp(X[:, column])
            values = values[np.r_[True, np.diff(values) > 1e-10 * span]]
            if len(values) < count / 2:
                _require_spread(values, name)
            if len(values) < FEWEST_VALUES:
                continue
            _refuse_pile(X[:, column], weights, values, name)
            gaps = np.diff(values)
            cells = np.round(gaps / gaps[gaps < 1.5 * gaps.min()].mean())
            step = span / cells.sum()
            if np.abs(values[1:] - values[0] - step * cells.cumsum()).max() < 0.05 * step:
                # An edge out by a step costs about step √n standard errors.
                grid.step[column] = step * (step * np.sqrt(count) > 0.05 * X[:, column].std())
            elif len(values) < min(distinct / 5, 10 * np.sqrt(count)):
                raise ValueError(
                    f"{name!r} takes only {len(values):,} values, unevenly spaced, and such "
                    "rounding hides where the cut is. Round it to an even grid, or give the "
                    "survival set. If the values are exact, pass resolution=0."
                )
        return grid

    def snap(self, X: NDArray) -> NDArray:
        """The nearest points of the grid."""
        if not self.step.any():
            return X
        step = np.where(self.step > 0, self.step, 1)
        nearest = self.origin + np.round((X - self.origin) / step) * step
        # Dropping the last digits turns 0.1 + 0.2 into the 0.3 at which a user would put an edge.
        shift = 10.0 ** (8 - np.floor(np.log10(step)))
        return np.where(self.step > 0, np.round(nearest * shift) / shift, X)


def _require_spread(values: NDArray, name: str) -> None:
    if len(values) < FEWEST_VALUES:
        raise ValueError(
            f"{name!r} takes only {len(values)} value(s): it is categorical, or its rounding is "
            "too coarse to show a shape. Drop it, or record it more finely."
        )


def _refuse_pile(column: NDArray, weights: NDArray, values: NDArray, name: str) -> None:
    for last in values[:FEWEST_VALUES], values[::-1][:FEWEST_VALUES]:
        pile, *beside = (weights[column == value].sum() for value in last)
        if pile > max(10 * max(beside), np.sqrt(weights.sum()) / 2):
            raise ValueError(
                f"{pile:,.0f} values of {name!r} are piled up at {last[0]:g}, so the data look "
                "censored, not truncated. Remove those rows, or see "
                "beyondiid.selection.CoarseRegressor."
            )

"""Classes of interchangeable units."""

from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray


class Partition:
    """Units grouped so that two share a class when they agree on every feature.

    Attributes
    ----------
    labels : int array of shape (n,)
        The class of each unit.
    sizes, first : int arrays of shape (classes,)
        The size of each class, and its first unit.

    Examples
    --------
    >>> Partition([0.5, 0.1, 0.5, 0.5], [1, 1, 1, 2]).labels.tolist()
    [1, 0, 1, 2]
    """

    def __init__(self, feature: ArrayLike, *more: ArrayLike) -> None:
        self.labels = _ranks(feature)
        for other in map(_ranks, more):
            if levels := other.max():
                self.labels = _ranks(self.labels * (levels + 1) + other)
        self.sizes = np.bincount(self.labels)
        self.first = np.full(len(self.sizes), len(self.labels))
        np.minimum.at(self.first, self.labels, np.arange(len(self.labels)))
        self._starts = np.cumsum(self.sizes) - self.sizes

    @cached_property
    def _order(self) -> NDArray:
        return np.argsort(self.labels.astype(np.min_scalar_type(len(self))), kind="stable")

    def __len__(self) -> int:
        return len(self.sizes)

    @property
    def ranks(self) -> NDArray:
        """The position of each unit within its class, shape (n,)."""
        return np.argsort(self._order) - self._starts[self.labels]

    def totals(self, array: NDArray) -> NDArray:
        """Sum the first axis, of length ``n``, within each class."""
        return np.add.reduceat(array[self._order], self._starts)

    def means(self, values: NDArray) -> NDArray:
        """Replace each of ``n`` values by the mean of its class."""
        return (self.totals(values) / self.sizes)[self.labels]


def _ranks(feature: ArrayLike) -> NDArray:
    """Each value's place among the distinct ones. Constants and small counts need no sorting."""
    values = np.asarray(feature)
    if (values == values[0]).all():
        return np.zeros(len(values), np.intp)
    if values.dtype.kind in "biu" and values.min() >= 0 and values.max() < 4 * len(values):
        values = values.astype(np.intp, copy=False)
        return (np.cumsum(np.bincount(values) > 0) - 1)[values]
    return np.unique(values, return_inverse=True)[1]

"""A density that is constant between edges, as a scipy distribution."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.stats import rv_histogram


class StepDensity(rv_histogram):
    """scipy's own, but for its mean and variance, whose raw moments cancel far from zero.

    Examples
    --------
    >>> StepDensity(([1], [1e9, 1e9 + 6]), density=False).var()
    np.float64(3.0)
    """

    def __init__(self, histogram: tuple[NDArray, NDArray], **options: Any) -> None:
        self.edges = np.asarray(histogram[1])
        super().__init__(histogram, **options)

    def _stats(self) -> tuple[float, float, None, None]:
        masses, widths = np.diff(self.cdf(self.edges)), np.diff(self.edges)
        middles = self.edges[:-1] - self.edges[0] + widths / 2
        mean = masses @ middles
        return self.edges[0] + mean, masses @ ((middles - mean) ** 2 + widths**2 / 12), None, None

"""How well a finished run of forecasts was calibrated."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from ..core import checks

MAX_BINS = 1_000_000
_NUDGE = 1 + 1e-7  # So that 0.7 is in the bin from 0.7, in single precision or after arithmetic.
_CHUNK = 2**16


def calibration_error(
    y_true: ArrayLike, y_prob: ArrayLike, bins: Any = None, normalize: bool = False
) -> float:
    r"""The total gap between what was forecast and what happened.

    .. math:: \sum_p \Big| \sum_{t : p_t = p} (y_t - p_t) \Big|

    Where forecasts hardly repeat, as a classifier's do not, each is a group of one. The sum is
    then the absolute loss, which is large even for perfect probabilities and **says nothing about
    calibration**. Give ``bins`` for such forecasts.

    Parameters
    ----------
    y_true : array of shape (T,)
        The outcomes, each 0 or 1.
    y_prob : array of shape (T,)
        The forecast probabilities of a 1.
    bins : int or array, optional
        Group by this many equal bins, or by these edges from 0 to 1, in place of by value. A bin
        holds its lower edge, and the last one holds 1 too.
    normalize : bool
        Divide by ``T``. With bins, that is the usual expected calibration error.

    Examples
    --------
    >>> round(calibration_error([1, 1, 1], [0.8, 0.8, 0.8]), 9)
    0.6
    >>> calibration_error([0, 1], [0.25, 0.75]), calibration_error([0, 1], [0.25, 0.75], bins=1)
    (0.5, 0.0)
    """
    normalize = checks.flag("normalize", normalize)
    counts, ones, expected = _totals(*outcomes_and_forecasts(y_true, y_prob), bins)
    return float(np.abs(ones - expected).sum() / (counts.sum() if normalize else 1))


def reliability_table(y_true: ArrayLike, y_prob: ArrayLike, bins: Any = 10) -> pd.DataFrame:
    """For each bin, what was forecast and what happened.

    The columns are the bin's ``lower`` and ``upper`` edges, its ``count``, its mean ``forecast``
    and the ``frequency`` of ones. Empty bins are kept. ``bins=None`` gives a row to each value.

    Examples
    --------
    >>> reliability_table([1, 0, 1, 1], [0.6, 0.7, 0.8, 0.9], bins=2)
       lower  upper  count  forecast  frequency
    0    0.0    0.5      0       NaN        NaN
    1    0.5    1.0      4      0.75       0.75
    """
    outcomes, forecasts = outcomes_and_forecasts(y_true, y_prob)
    counts, ones, expected = _totals(outcomes, forecasts, bins)
    if bins is None:
        lower = upper = np.unique(forecasts)
    else:
        lower, upper = bin_edges(bins)[:-1], bin_edges(bins)[1:]
    divisor = np.where(counts > 0, counts, np.nan)
    means = {"forecast": expected / divisor, "frequency": ones / divisor}
    return pd.DataFrame({"lower": lower, "upper": upper, "count": counts, **means})


def brier_decomposition(y_true: ArrayLike, y_prob: ArrayLike, bins: Any = 10) -> pd.Series:
    r"""The Brier score, :math:`\frac1T \sum (y_t - p_t)^2`, and its parts.

    ``brier = reliability - resolution + uncertainty + within_bins``. Averaged over the forecasts,
    ``reliability`` is the squared gap between a bin's frequency and its mean forecast, and
    ``resolution`` that between its frequency and the overall one. ``uncertainty`` is the variance
    of the outcomes. ``within_bins`` is what binning hides, and is zero for ``bins=None``.

    Examples
    --------
    >>> parts = brier_decomposition([0, 1, 1, 1], [0.5, 0.5, 0.5, 0.5])
    >>> parts[["brier", "reliability", "uncertainty"]].tolist()
    [0.25, 0.0625, 0.1875]
    """
    outcomes, forecasts = outcomes_and_forecasts(y_true, y_prob)
    counts, ones, expected = _totals(outcomes, forecasts, bins)
    rate, brier = outcomes.mean(), np.mean((outcomes - forecasts) ** 2)
    weights = 1 / np.maximum(counts, 1) / len(outcomes)
    reliability = weights @ (ones - expected) ** 2
    resolution = weights @ (ones - rate * counts) ** 2
    return pd.Series(
        {
            "brier": brier,
            "reliability": reliability,
            "resolution": resolution,
            "uncertainty": rate * (1 - rate),
            "within_bins": brier - (reliability - resolution + rate * (1 - rate)),
        }
    )


def outcomes_and_forecasts(y_true: Any, y_prob: Any) -> tuple[NDArray, NDArray]:
    """Boolean outcomes, and as many probabilities."""
    checks.aligned(y_true=y_true, y_prob=y_prob)
    forecasts = checks.probabilities("y_prob", y_prob)
    outcomes = checks.numbers("y_true", y_true, rows=len(forecasts))
    ones = outcomes == 1
    if (stray := ~ones & (outcomes != 0)).any():
        raise ValueError(f"y_true must hold only 0 and 1, but holds {outcomes[stray][0]:g}")
    return ones, forecasts


def bin_edges(bins: Any) -> NDArray:
    """Checked edges from 0 to 1."""
    if np.ndim(bins) == 0:
        return np.arange(checks.whole_number("bins", bins, 1, MAX_BINS) + 1) / bins
    edges = checks.probabilities("bins", bins)
    if edges[0] != 0 or edges[-1] != 1 or (np.diff(edges) <= 0).any():
        raise ValueError("bins must be a count, or edges that increase from 0 to 1")
    return edges


def which_bin(forecasts: Any, edges: NDArray) -> NDArray:
    """Each forecast's bin, counted from 0."""
    count = len(edges) - 1
    if count < np.size(forecasts) and np.array_equal(edges, bin_edges(count)):  # Nothing to search.
        return np.minimum((forecasts * (count * _NUDGE)).astype(np.intp), count - 1)
    return edges[1:-1].searchsorted(forecasts * _NUDGE, side="right")


def _totals(outcomes: NDArray, forecasts: NDArray, bins: Any) -> tuple[NDArray, NDArray, NDArray]:
    """Each group's count, number of ones, and sum of forecasts, in order of forecast."""
    if bins is None:
        if len(np.unique(forecasts[:: 1 + len(forecasts) // 8000])) >= 4000:
            return _totals_by_sorting(outcomes, forecasts)
        which, values = pd.factorize(forecasts, sort=True)  # Quick while values are few.
        counts = np.bincount(which)
        return counts, np.bincount(which, outcomes), counts * values
    edges = bin_edges(bins)
    groups, size = len(edges) - 1, max(_CHUNK, 16 * len(edges))
    pairs, sums = np.zeros(2 * groups, int), np.zeros(groups)
    for rows in (slice(start, start + size) for start in range(0, len(forecasts), size)):
        which = which_bin(forecasts[rows], edges)
        sums += np.bincount(which, forecasts[rows], groups)
        pairs += np.bincount(2 * which + outcomes[rows], minlength=2 * groups)
    return pairs[::2] + pairs[1::2], pairs[1::2], sums


def _totals_by_sorting(outcomes: NDArray, forecasts: NDArray) -> tuple[NDArray, NDArray, NDArray]:
    # Non-negative floats sort as their bits do, so the outcome can ride in the spare bit, and a
    # plain sort does the work of an argsort, which is several times slower.
    keys = forecasts.view(np.uint64) << 1
    keys |= outcomes
    keys.sort()
    ones = keys.astype(np.uint8) & 1
    keys >>= 1
    # Most values stand alone, so only the repeats are moved, each to the first of its run.
    first = np.r_[True, keys[1:] != keys[:-1]]
    repeats = np.flatnonzero(~first)
    runs, values = repeats - np.arange(len(repeats)) - 1, keys.view(float)[first]
    counts, totals = np.ones(len(values), int), ones[first].astype(int)
    np.add.at(counts, runs, 1)
    np.add.at(totals, runs, ones[repeats].astype(int))
    values *= counts
    return counts, totals, values

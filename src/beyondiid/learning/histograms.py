"""Histograms with equal bins: their exact risk, and a width chosen from the data."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.integrate import quad

from ..core import checks
from .steps import StepDensity

MAX_BINS = 10_000_000
_NEGLIGIBLE_MASS = 1e-7
_EARLY = 1e-9  # Bins begin this much of a width early, so that 0.3 lies in the bin from 3 × 0.1.


def histogram(x: ArrayLike, width: float | None = None, origin: float | None = None) -> Any:
    """The histogram as a scipy distribution, with ``pdf``, ``cdf`` and ``rvs``.

    Bins hold their lower edges, one of which is ``origin``. By default the width is
    :func:`cross_validated_width`, and the first bin starts half a rounding step below the data.
    Empty bins cost nothing, so an outlier may lie anywhere.

    Examples
    --------
    >>> histogram([0.1, 0.2, 0.7, 9.1], width=0.5, origin=0).pdf([0.3, 0.5, 5])
    array([1. , 0.5, 0. ])
    """
    ordered = _sorted(x, least=1 + (width is None))
    step = _rounding_step(ordered) if width is None or origin is None else 0.0
    width = _best_width(ordered, step) if width is None else checks.positive("width", width)
    start = ordered[0] - step / 2 if origin is None else checks.number("origin", origin)
    if origin is not None and np.asarray(x).dtype == np.float32:
        ordered += 6e-8 * np.abs(ordered)  # Its 0.7 is a little less, but belongs above that edge.
    occupied, counts = _occupied_bins(ordered, width, start)
    edges = np.union1d(occupied, occupied + 1)
    masses = np.zeros(len(edges) - 1)
    masses[np.searchsorted(edges, occupied)] = counts
    return StepDensity((masses, start + width * (edges - _EARLY)), density=False)


def cross_validation_score(x: ArrayLike, widths: ArrayLike) -> NDArray:
    r"""For each width :math:`h`, the leave-one-out estimate of the risk less :math:`\int f^2`.

    .. math:: \frac{2 - (n + 1) \sum_j \hat p_j^2}{(n - 1) h}

    Here :math:`\hat p_j` is the share of the data in bin :math:`j`. With many ties the score falls
    without bound as :math:`h` shrinks, so it must not simply be minimised.

    Examples
    --------
    >>> cross_validation_score([1, 1, 2, 2], [1, 0.01]).round(2)
    array([ -0.17, -16.67])
    """
    ordered, candidates = _sorted(x, least=2), checks.numbers("widths", widths)
    if (candidates <= 0).any():
        raise ValueError("widths must be positive")
    return _scores(ordered, _rounding_step(ordered), candidates, 1 / len(ordered))


def cross_validated_width(x: ArrayLike) -> float:
    """The bin width with the least :func:`cross_validation_score`, among 50 on a log scale.

    If the data look rounded, only multiples of their rounding step are tried. Other ties, such as
    repeated rows, are left out together, or they would drive the width to zero. If one value then
    repeats more than √n times, and far more than the others, the data have no density, and that is
    an error.

    Examples
    --------
    >>> heights = np.random.default_rng(0).normal(170, 10, size=1000).round()
    >>> 2 <= cross_validated_width(heights) <= 8
    True
    """
    ordered = _sorted(x, least=2)
    return _best_width(ordered, _rounding_step(ordered))


def histogram_risk(truth: Any, n: int, width: float, origin: float = 0.0) -> tuple[float, float]:
    r"""The squared bias and the variance of a histogram of ``n`` draws, integrated exactly.

    .. math:: \int f^2 - \frac1h \sum_j p_j^2, \qquad \frac{1 - \sum_j p_j^2}{n h}

    ``truth`` is a continuous scipy distribution with density :math:`f` and bin masses :math:`p_j`.
    The two add up to the mean integrated squared error.

    Examples
    --------
    >>> from scipy.stats import norm
    >>> round(sum(histogram_risk(norm(), 100, 0.764)), 5)
    0.017
    """
    if not all(hasattr(truth, method) for method in ("pdf", "cdf", "ppf")):
        raise ValueError("truth must be a continuous scipy distribution, such as norm()")
    n, width = checks.whole_number("n", n, 1), checks.positive("width", width)
    start = checks.number("origin", origin)
    first, last = (truth.ppf([_NEGLIGIBLE_MASS, 1 - _NEGLIGIBLE_MASS]) - start) // width
    if not last - first < MAX_BINS:
        raise ValueError(f"width needs {last - first:.3g} bins, and the limit is {MAX_BINS:,}")
    squares = np.sum(np.diff(truth.cdf(start + width * np.arange(first, last + 2))) ** 2)
    # Over quantiles the integral needs no knowledge of where the density lies, or of its units.
    roughness, error, *_ = quad(lambda u: truth.pdf(truth.ppf(u)), 0, 1, epsabs=0, full_output=1)
    if not error < 1e-5 * roughness:
        raise ValueError("truth has a density whose square is too rough to integrate, or infinite")
    return max(float(roughness - squares / width), 0.0), float((1 - squares) / (n * width))


def _best_width(ordered: NDArray, step: float) -> float:
    if ordered[0] == ordered[-1]:
        raise ValueError("x is constant, so it has no density")
    (distinct, counts), n = _runs(ordered), len(ordered)
    spread = np.ptp(np.quantile(distinct, [0.25, 0.75]))
    widths = np.geomspace(spread / (n if step else len(distinct)), 4 * spread, 50)
    if step:
        widths = step * np.unique(np.ceil(widths / step))
    elif counts.max() > max(n**0.5, 5 * np.median(counts)):
        raise ValueError(
            f"x holds the value {distinct[counts.argmax()]:g} {counts.max()} times, so narrower "
            "bins always score better; set that value aside as a point mass, or give a width"
        )
    own = 1 / n if step else counts @ counts / n**2
    return float(widths[_scores(ordered, step, widths, own).argmin()])


def _scores(ordered: NDArray, step: float, widths: NDArray, own: float) -> NDArray:
    """``own`` is the share of all pairs of points that are left out together."""
    n, start = len(ordered), ordered[0] - step / 2
    counts = (_occupied_bins(ordered, width, start)[1] for width in widths)
    squares = np.array([each @ each for each in counts]) / n**2
    return (squares - 2 * (squares - own) / (1 - own)) / widths


def _sorted(x: ArrayLike, least: int) -> NDArray:
    return np.sort(checks.numbers("x", x, least=least))


def _runs(ordered: NDArray) -> tuple[NDArray, NDArray]:
    """The distinct values, and how often each occurs."""
    firsts = np.flatnonzero(np.r_[True, ordered[1:] != ordered[:-1]])
    return ordered[firsts], np.diff(firsts, append=len(ordered))


def _rounding_step(ordered: NDArray) -> float:
    """The usual gap between distinct values if they look rounded, or else zero.

    A tenth of them must repeat. So do copied rows, but the gaps between those follow no pattern.
    """
    distinct, counts = _runs(ordered)
    if np.count_nonzero(counts > 1) < max(2, len(distinct) / 10):
        return 0.0
    gaps = np.diff(distinct)
    step = float(np.quantile(gaps, 0.5, method="lower"))
    cells = gaps / np.array([[step], [gaps.min()]])
    on_lattice = (np.abs(cells - np.maximum(cells.round(), 1)) < 0.1).mean(axis=1).max()
    smooth = np.abs(np.diff(np.log(gaps))) < 0.3  # As after rounding and then taking logarithms.
    return step if on_lattice > 0.5 or counts[1:-1] @ smooth > len(ordered) / 3 else 0.0


def _occupied_bins(ordered: NDArray, width: float, start: float) -> tuple[NDArray, NDArray]:
    first, last = np.floor((ordered[[0, -1]] - start) / width + _EARLY)
    if max(abs(first), abs(last)) > 2**50:
        raise ValueError("x spans too many bins of this width to tell their edges apart")
    if 16 * (last - first) > len(ordered):
        return _runs(np.floor((ordered - start) / width + _EARLY))
    bins = np.arange(first, last + 1)  # So few that it is quicker to look their edges up.
    ends = ordered.searchsorted(start + width * (bins[1:] - _EARLY))
    counts = np.diff(ends, prepend=0, append=len(ordered))
    return bins[counts > 0], counts[counts > 0]

"""The default for an unknown set: try ever richer sets, and keep the first that explains the rows.

Each set is learnt from half of the rows and judged on the other half. If none passes, the answer
is an error.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtri, ndtr

from .faces import bounding_box, learn_box, learn_halfspace
from .gaps import as_response, learn_intervals
from .gate import gate_degree, learn_gate
from .gradual import refuse_gradual
from .likelihood import GaussianFit, pairs
from .misfit import MOST_ROWS, draws_needed, misfit
from .polytope import intersection, learn_faces, refit_faces
from .refusals import require_curvature
from .sample import Sample
from .sets import Intervals, SurvivalSet
from .tilting import ROUGH

Candidate = tuple[SurvivalSet, Callable[[], SurvivalSet] | None]

MOST_COLUMNS = 20  # For polytopes and gates. Halfspaces and boxes are tried in any number.

_CONVINCING, _TOLERABLE = 0.02, 1e-4  # As p-values: stop searching; accept for want of better.
_PLAINLY_WRONG = 1e-8
_GATES = 4
_NOISE = 0.15  # An upper bound; quasi-random nodes add much less.
_LEAST_KEPT = 0.6
_THINNEST = 0.015  # The share of the space around the rows that a set must fill.
_WORST_ERROR = 0.25


def fit_unknown(sample: Sample, rng: np.random.Generator) -> GaussianFit:
    """A fit that passed the tests of :func:`misfit`, on held-out rows and then on all."""
    if sample.independent < (needed := _rows_needed(sample.d)):
        raise ValueError(
            f"X has too few samples to check an unknown survival set: it needs {needed:,}. "
            "Give the set, or its kind as survival='halfspace' or 'box'."
        )
    training, held_out = (half.at_most(MOST_ROWS, rng) for half in sample.split(0.5, rng))
    best, best_chance = None, _TOLERABLE
    for survival, relearn in _candidates(sample, training, rng):
        with suppress(ValueError):  # A wrong set can be too thin, or leave too few rows.
            trial = GaussianFit.of(held_out, survival, rng, noise=ROUGH)
            if trial.tilt.nodes.acceptance < _THINNEST:
                break
            chance = _chance(trial, training, rng)
            if chance > best_chance:
                fit = GaussianFit.of(sample, relearn() if relearn else survival, rng, noise=_NOISE)
                chance = min(chance, _chance(fit, None, rng))
                if chance > best_chance and not _has_heavy_tails(fit, sample):
                    best, best_chance = fit, chance
        if best_chance > _CONVINCING:
            break
    if best is None:
        tried = "halfspace or box" if sample.d > MOST_COLUMNS else "set that we can learn"
        raise ValueError(
            f"X does not fit a Gaussian cut to any {tried}. Either the population is not Gaussian "
            "(try a transformation, and look for outliers or values piled up at a limit), or the "
            "set is too thin, too intricate or not sharp. If you know the set, pass it as survival."
        )
    refuse_gradual(best, sample.at_most(2 * MOST_ROWS, rng), training, held_out, rng)
    return best


def require_kind(fit: GaussianFit, kind: str, rng: np.random.Generator) -> None:
    """Refuse a learnt halfspace or box that the rows plainly contradict, if they are enough to."""
    testable = fit.sample.independent >= _rows_needed(min(fit.sample.d, 5))
    # Fractional weights do not say how many rows there are.
    testable &= not (fit.sample.weights % 1).any()
    if testable and _chance(fit, None, rng) < _PLAINLY_WRONG:
        raise ValueError(
            f"X does not fit a Gaussian cut to a {kind}. Stray rows may lie past the cut, the set "
            "may have another shape, or the population may not be Gaussian. Try "
            "survival='unknown'. A set that you give is taken on trust."
        )


def _rows_needed(d: int) -> int:
    return max(50, 250 * (d - 1))


def require_information(fit: GaussianFit, errors: NDArray) -> None:
    """Refuse a fit that passed its tests only because the rows say so little.

    ``errors`` is the covariance of the estimates.
    """
    # Noise can pass for curvature. The further the fit extrapolates, the more that would cost.
    require_curvature(fit.least_curvature(), 2 if fit.log_mass(fit.theta) > np.log(0.04) else 4)
    covariance = fit.gaussian(fit.theta)[1]
    d, P = len(covariance), np.linalg.inv(covariance)
    a, b = pairs(d)
    half = np.where(a == b, 0.5, 1)
    metric = (P[a][:, a] * P[b][:, b] + P[a][:, b] * P[b][:, a]) * np.outer(half, half)
    distance = np.sqrt(np.sum(P * errors[:d, :d]) + np.sum(metric * errors[d:, d:]))
    if (error := 2 * ndtr(distance / 2) - 1) > _WORST_ERROR:
        raise ValueError(
            f"the rows hold too little information: the fit would be about {error:.2f} from the "
            "truth in total variation. The survival set is too small for this many rows. Collect "
            "more, or pass the set or its kind as survival to get the fit with its wide intervals."
        )


def _candidates(sample: Sample, training: Sample, rng: np.random.Generator) -> Iterator[Candidate]:
    """Sets learnt from ``training``. A simple one comes with a way to relearn it from all rows."""
    if sample.d == 1:
        yield _learn_line(training), lambda: _learn_line(sample)
    else:
        yield from _flat_sets(sample, training, rng)
    if sample.d > MOST_COLUMNS:
        return

    survival: SurvivalSet = bounding_box(training)
    inside = training.within(survival)
    for _ in range(_GATES):  # Each gate cuts away what the earlier ones wrongly let through.
        survival &= learn_gate(inside, survival, gate_degree(inside), rng)
        inside = training.within(survival)
        if inside.count < _LEAST_KEPT * training.count:
            return
        yield survival, None


def _flat_sets(sample: Sample, training: Sample, rng: np.random.Generator) -> list[Candidate]:
    """A halfspace, a box and a polytope, the likeliest first."""

    def merit(survival: SurvivalSet, facets: int) -> float:
        # A facet gains a few units of likelihood for each column merely by fitting the rows.
        cost = facets and 2 * sample.d + 2 + facets * (sample.d + 3)
        fit = GaussianFit.of(training, survival, rng, noise=ROUGH)
        return _mean_loglik(fit) * training.independent - cost

    halfspace = learn_halfspace(training)
    ranked: list[tuple[float, Candidate]] = []
    with suppress(ValueError):  # A wrong set can be too thin, or have too many faces.
        ranked.append((merit(halfspace, 1), (halfspace, lambda: learn_halfspace(sample))))
    with suppress(ValueError):
        box = learn_box(training, rng)
        ranked.append((merit(box, 0), (box, lambda: learn_box(sample, rng))))
    with suppress(ValueError):
        if sample.d <= MOST_COLUMNS and len(faces := learn_faces(training, rng)) > 1:
            polytope = intersection(faces), lambda: refit_faces(sample, faces)
            ranked.append((merit(polytope[0], len(faces)), polytope))
    return [candidate for _, candidate in sorted(ranked, key=lambda each: -each[0])]


def _mean_loglik(fit: GaussianFit) -> float:
    """Up to a constant, and without a reward for leaving rows out."""
    return fit.loglik(fit.theta) / fit.sample.count + np.log(fit.sample.count)


def _learn_line(sample: Sample) -> Intervals:
    return learn_intervals(as_response(sample, 0), sample.independent)[0]


def _chance(fit: GaussianFit, training: Sample | None, rng: np.random.Generator) -> float:
    rows = fit.sample.at_most(MOST_ROWS, rng)
    return misfit(rows, fit.region.survival, *fit.draws(draws_needed(rows), rng), training)


def _has_heavy_tails(fit: GaussianFit, sample: Sample) -> bool:
    """Whether the set left out more far rows than even the untruncated Gaussian has."""
    if fit.sample is sample or fit.least_curvature() <= 0:
        return False
    mean, covariance = fit.gaussian(fit.theta)
    distances = np.linalg.solve(np.linalg.cholesky(covariance), (sample.X - mean).T)
    far = sample.weights @ (np.square(distances).sum(axis=0) > chdtri(sample.d, 1e-3))
    expected = 1e-3 * fit.sample.count * np.exp(min(-fit.log_mass(fit.theta), 50))
    return far > 3 * expected + 10 * sample.count / sample.independent

"""The estimator of independent exponentials from rows that a rule, known or not, let through."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import softmax

from ..core.checks import RandomState, aligned, one_of, random_stream
from ..core.estimators import check_features, check_weights, feature_names
from ..core.inference import LikelihoodEstimator, covariance
from ..core.threads import one_thread
from .faces import bounding_box, facet_towards, halfspace_along
from .misfit import MOST_ROWS, draws_needed, misfit
from .nodes import by_rejection
from .refusals import require_curvature, require_few_columns
from .sample import Sample
from .sets import Box, Halfspace, SurvivalSet, as_set
from .tilting import Nodes, Tilt, fit_tilt


class TruncatedExponential(LikelihoodEstimator):
    r"""The rates of independent exponential columns, of which only the part in a set is seen.

    It maximises the likelihood of the density :math:`\prod_j \lambda_j e^{-\lambda_j x_j} /
    P_\lambda(S)`.

    Parameters
    ----------
    survival : set, callable or str
        A known set, or a function from an (n, d) array to n Booleans. ``"halfspace"`` and
        ``"box"`` learn a set of that kind, and ``"unknown"`` tries both. A learnt set is tested,
        and refused if the rows do not fit it.
    resolution, cov_type, random_state
        As for :class:`TruncatedGaussian`.

    Attributes
    ----------
    rate_ : array of shape (d,)
    survival_, support_, mass_
        As for :class:`TruncatedGaussian`.

    Examples
    --------
    >>> from beyondiid.truncation import make_truncated_exponential
    >>> X = make_truncated_exponential(50_000, Halfspace([-1, -1], -2), rate=[1, 2])
    >>> (1 / X.mean(axis=0)).round(1), TruncatedExponential().fit(X).rate_.round(1)
    (array([1.7, 2.5]), array([1., 2.]))
    """

    def __init__(
        self,
        survival: Any = "halfspace",
        resolution: ArrayLike | None = None,
        cov_type: str = "hessian",
        random_state: RandomState = 0,
    ) -> None:
        self.survival, self.resolution = survival, resolution
        self.cov_type, self.random_state = cov_type, random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = True
        return tags

    @one_thread()
    def fit(self, X: ArrayLike, y: None = None, sample_weight: ArrayLike | None = None) -> Self:
        """Fit to the rows that survived, of shape (n, d). Weights count rows; ``y`` is unused."""
        sandwich = self._begin()
        aligned(X=X, sample_weight=sample_weight)
        rows, names = check_features(self, X, reset=True), feature_names(self)
        require_few_columns(rows)
        if rows.min() < 0:
            raise ValueError("Negative values in data X, which no exponential gives")
        everyone = Sample.of(rows, check_weights(sample_weight, len(rows)), names)
        rng = random_stream(self.random_state, "fit")

        if isinstance(self.survival, str):
            kind = one_of("survival", self.survival, "unknown", "halfspace", "box")
            sample, survival, tilt = _learn(everyone.merged().rounded(self.resolution), kind, rng)
        else:
            survival = as_set(self.survival)
            columns = getattr(self, "feature_names_in_", None)
            sample = everyone.declared(survival, self.resolution, columns)
            tilt = _fit(sample, survival, rng)

        # In whitened coordinates the density is exp(θ·z), and the rows' scores have covariance I.
        frame, count = sample.frame, sample.count
        rate = -tilt.theta @ frame.inverse
        errors = covariance(count * tilt.information, None, frame.inverse.T) * (1 + tilt.noise)
        require_curvature((rate / np.sqrt(errors.diagonal())).min())
        if sandwich:
            errors = covariance(
                count * tilt.information, count * np.eye(len(rate)), frame.inverse.T
            )
            errors *= 1 + tilt.noise
        self.rate_, self.survival_ = rate, survival
        self.support_ = survival._holds(sample.grid.snap(rows))
        log_mass = tilt.log_integral - rate @ frame.centre + np.log(rate).sum()
        self.mass_ = min(1.0, float(np.exp(log_mass)) * everyone.count / count)
        labels, naive = [f"rate[{name}]" for name in names], 1 / everyone.frame.centre
        self._record(
            labels, rate, errors, naive, -count * tilt.log_integral, ["positive"] * len(rate)
        )
        return self


def _nodes(sample: Sample, survival: SurvivalSet, draws: int, rng: np.random.Generator) -> Nodes:
    """Draws from exponentials with the rows' means, a quarter of them stretched."""
    means, stretch = sample.frame.centre, 1 + 2 / np.sqrt(sample.d)
    back = np.argsort(sample.order)

    def propose(uniforms: NDArray) -> tuple[NDArray, NDArray]:
        points = -np.log(uniforms[:, back]) * np.where(uniforms[:, -1:] < 0.25, stretch, 1)
        total = points.sum(axis=1)
        stretched = -total / stretch - sample.d * np.log(stretch)
        density = np.logaddexp(np.log(0.75) - total, np.log(0.25) + stretched)
        return points * means, density - np.log(means).sum()

    def keep(points: NDArray) -> tuple[NDArray, NDArray]:
        X = sample.grid.snap(points)
        return X, survival._holds(X)

    return by_rejection(propose, keep, sample.d + 1, draws, rng)


def _fit(sample: Sample, survival: SurvivalSet, rng: np.random.Generator) -> Tilt:
    frame = sample.frame
    return fit_tilt(
        lambda _, draws: _nodes(sample, survival, draws, rng),
        lambda points: frame.whiten(points).T,
        np.zeros(sample.d),
        -(1 / frame.centre) @ frame.axes,
        sample.count,
    )


def _learn(sample: Sample, kind: str, rng: np.random.Generator) -> tuple[Sample, SurvivalSet, Tilt]:
    kinds = ("halfspace", "box") if kind == "unknown" else (kind,)
    for each in kinds:
        survival = bounding_box(sample) if each == "box" else _learn_halfspace(sample, rng)
        inside = sample.within(survival)
        tilt, tested = _fit(inside, survival, rng), inside.at_most(MOST_ROWS, rng)
        draws = 2 ** int(min(np.log2(2 * draws_needed(tested) / tilt.nodes.acceptance), 22))
        nodes = _nodes(inside, survival, draws, rng)
        chances = softmax(inside.frame.whiten(nodes.points) @ tilt.theta + nodes.log_weights)
        if misfit(tested, survival, nodes.points, chances, gaussian=False) > 1e-5:
            return inside, survival, tilt
    raise ValueError(
        f"X does not fit independent exponentials cut to a {' or '.join(kinds)}. "
        "Either the columns are not such, or they were rounded up or down and not to the nearest, "
        "or the set has another shape; then pass it as survival."
    )


def _learn_halfspace(sample: Sample, rng: np.random.Generator) -> Halfspace:
    """Of the facets of the rows' hull found from several starts, that which cuts off most."""
    frame, Z = sample.frame, sample.frame.whiten(sample.X)
    spread = frame.spreads
    scaled = frame.axes / spread[:, None]
    # A cut correlates the columns along its normal, or else makes one of them too narrow.
    turns = np.linalg.eigh(scaled.T @ scaled)[1]
    starts = [scaled.sum(axis=0), turns[:, 0], scaled[(spread / frame.centre).argmin()]]
    uncut = _nodes(sample, Box(), 2**13, rng)
    chances = softmax(uncut.log_weights - uncut.points @ (1 / frame.centre))
    found = []
    for direction in *starts, *np.negative(starts):
        for _ in range(6):
            heights = Z @ direction
            layer = heights <= sample.quantile(heights, 0.05)
            centroid = sample.weights[layer] @ Z[layer] / sample.weights[layer].sum()
            direction, earlier = facet_towards(Z, centroid, direction), direction
            if np.allclose(direction, earlier):
                break
        found.append(halfspace_along(sample, direction))
    return min(found, key=lambda each: chances @ each._holds(uncut.points))

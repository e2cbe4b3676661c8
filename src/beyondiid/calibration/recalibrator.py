"""Repair a stream of forecasts as it arrives."""

from collections import deque
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from ..core import checks
from ..core.estimators import forget_fit
from .forecasters import FosterForecaster, RunningMean
from .measures import bin_edges, outcomes_and_forecasts, which_bin
from .sequential import Forecaster, draw

_HEDGED_VALUES = 20


class Recalibrator(BaseEstimator):
    r"""Replace each forecast by what has happened after similar ones, using only the past.

    Forecasts are sorted into :math:`B` bins, and each bin says its own share of ones so far,
    starting from its midpoint. With no delay, on any sequence of :math:`T` outcomes, the Brier
    score is within :math:`B \, (1 + \ln(1 + T/B)) / T` of the best that relabelling those bins
    could give in hindsight.

    Parameters
    ----------
    bins : int or array
        The number of equal bins, or their edges from 0 to 1. Forecasts in one bin become alike, so
        for a rare event give edges that part the small ones.
    hedge : bool
        Run a :class:`FosterForecaster` with 20 values in each bin instead. The new forecasts are
        then random and a little less accurate, but calibrated even against an adversary.
    delay : int
        In :meth:`fit_predict`, how many further forecasts are made before an outcome is known.
    random_state : int or Generator

    Examples
    --------
    A forecaster who keeps saying 0.9 about an event that happens one time in four:

    >>> Recalibrator().fit_predict([0.9] * 400, [1, 0, 0, 0] * 100)[[0, 4, -1]].round(2)
    array([0.95, 0.39, 0.25])
    """

    def __init__(
        self,
        bins: Any = 10,
        hedge: bool = False,
        delay: int = 0,
        random_state: checks.RandomState = 0,
    ) -> None:
        self.bins, self.hedge, self.delay, self.random_state = bins, hedge, delay, random_state

    def fit_predict(self, y_prob: ArrayLike, y_true: ArrayLike) -> NDArray:
        """Start afresh and replay a history in time order. Returns the new forecasts, shape (T,).

        Forecast ``t`` uses the outcomes up to ``t - delay - 1``. Afterwards all of them are known,
        and :meth:`forecast` carries on from there.
        """
        forget_fit(self)
        outcomes, forecasts = outcomes_and_forecasts(y_true, y_prob)
        delay = min(checks.whole_number("delay", self.delay, 0), len(forecasts))
        self._start()
        bins = self._bins(forecasts)
        return (self._replay_hedged if self.hedge else self._replay)(bins, outcomes, delay)

    def fit(self, y_prob: ArrayLike, y_true: ArrayLike) -> Self:
        """Start afresh and learn a history."""
        self.fit_predict(y_prob, y_true)
        return self

    def predict(self, y_prob: ArrayLike) -> NDArray:
        """New forecasts (T,) from what has been learnt. They wait for no outcome.

        Examples
        --------
        >>> Recalibrator(bins=2).fit([0.9, 0.8], [0, 0]).predict([0.1, 0.7])
        array([0.25, 0.25])
        """
        check_is_fitted(self)
        bins = self._bins(checks.probabilities("y_prob", y_prob))
        if self.hedge:
            return np.array([self._issue(self.forecasters_[at]) for at in bins.tolist()])
        return np.array([self._issue(each) for each in self.forecasters_])[bins]

    def forecast(self, y_prob: float) -> float:
        """The new forecast in place of this one. Its outcome may come after later forecasts.

        Examples
        --------
        >>> live = Recalibrator(bins=2)
        >>> live.forecast(0.9), live.observe(0), live.forecast(0.9)
        (0.75, None, 0.375)
        """
        if not hasattr(self, "forecasters_"):
            self._start()
        forecaster = self.forecasters_[self._bins(checks.probability("y_prob", y_prob))]
        self._waiting.append((forecaster, issued := self._issue(forecaster)))
        return float(issued)

    def observe(self, y_true: int) -> None:
        """Learn the outcome of the oldest forecast that is still waiting for one."""
        if y_true not in (0, 1):
            raise ValueError(f"y_true must be 0 or 1, not {y_true!r}")
        if not hasattr(self, "forecasters_") or not self._waiting:
            raise ValueError("y_true has no forecast to answer; call forecast first")
        forecaster, issued = self._waiting.popleft()
        forecaster.update(issued, int(y_true))

    def _start(self) -> None:
        hedge, edges = checks.flag("hedge", self.hedge), bin_edges(self.bins)
        self._rng = checks.random_stream(self.random_state, "hedge")
        self._inner_edges = edges[1:-1].copy()
        self._waiting: deque[tuple[Forecaster, float]] = deque()
        self.forecasters_: list[Any] = [
            FosterForecaster(_HEDGED_VALUES) if hedge else RunningMean(first=midpoint)
            for midpoint in (edges[:-1] + edges[1:]) / 2
        ]

    def _bins(self, forecasts: Any) -> Any:
        return which_bin(forecasts, np.concatenate([[0], self._inner_edges, [1]]))

    def _issue(self, forecaster: Forecaster) -> float:
        values, probs = forecaster.distribution()
        return draw(values, probs, self._rng.random()) if len(values) > 1 else values[0]

    def _replay(self, bins: NDArray, outcomes: NDArray, delay: int) -> NDArray:
        new, count = np.empty(len(bins)), len(self.forecasters_)
        order = np.argsort(bins.astype(np.min_scalar_type(count)), kind="stable")
        each_bins = np.split(order, np.bincount(bins, minlength=count).cumsum()[:-1])
        for forecaster, times in zip(self.forecasters_, each_bins, strict=True):
            known = times.searchsorted(times - delay) if delay else slice(-1)
            new[times] = forecaster._learn(outcomes[times])[known]
        return new

    def _replay_hedged(self, bins: NDArray, outcomes: NDArray, delay: int) -> NDArray:
        owners, ones, new = [self.forecasters_[at] for at in bins.tolist()], outcomes.tolist(), []
        for time in range(len(owners) + delay):
            if time < len(owners):
                new.append(self._issue(owners[time]))
            if (past := time - delay) >= 0:
                owners[past].update(new[past], ones[past])
        return np.array(new)

"""Forecasts whose true probabilities are known."""

import pandas as pd
from scipy.special import expit, logit

from ..core import checks


def make_forecasts(
    n: int, slope: float = 2.0, shift: float = 1.0, random_state: checks.RandomState = 0
) -> pd.DataFrame:
    """``n`` rows of a true ``chance``, its ``outcome``, and a miscalibrated ``forecast``.

    The chance is Beta(2, 2). The forecast's log odds are ``slope`` times its own plus ``shift``.

    Examples
    --------
    >>> list(make_forecasts(3))
    ['chance', 'outcome', 'forecast']
    """
    rng = checks.random_stream(random_state, "forecasts")
    chance = rng.beta(2, 2, checks.whole_number("n", n, 1))
    log_odds = checks.number("slope", slope) * logit(chance) + checks.number("shift", shift)
    outcome = rng.binomial(1, chance)
    return pd.DataFrame({"chance": chance, "outcome": outcome, "forecast": expit(log_odds)})

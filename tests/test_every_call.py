"""What holds for every public call: see ``catalogue.py``."""

import re
from importlib import import_module

import numpy as np
import pandas as pd
import pytest

from beyondiid.publish import chapters

from .catalogue import CHAPTERS

CALLS = {each.__name__: list(each(1000, np.random.default_rng(0))) for each in CHAPTERS}
# Results and base classes, which the calls build and use.
TYPES = {"PerceptronFit", "SurvivalSet", "MinimaxSolution", "Risk", "Audit", "Estimator"}
TYPES |= {"Adversary", "Forecaster", "Transcript", "Board", "Strategy"}


def each_call(calls):
    return pytest.mark.parametrize("call", calls, ids=lambda call: call.name)


EVERY = [call for calls in CALLS.values() for call in calls]
WITH_DATA = [call for call in EVERY if call.data]


def plain(result):
    """Every number that a result shows, in one vector."""
    if hasattr(result, "ppf"):
        return result.ppf([0.1, 0.5, 0.9])
    if isinstance(result, float | int | np.number | np.ndarray | pd.DataFrame | pd.Series):
        values = np.ravel(result)
        return values.astype(float) if values.dtype != object else np.empty(0)
    if hasattr(result, "__dict__") and not isinstance(result, dict):
        result = {name: value for name, value in vars(result).items() if name[0] != "_"}
    parts = result.values() if isinstance(result, dict) else result
    return np.concatenate(
        [[], *map(plain, parts if isinstance(result, dict | tuple | list) else [])]
    )


@pytest.mark.parametrize("chapter", chapters.names())
def test_no_public_name_is_missing(chapter):
    named = set(re.findall(r"\w+", " ".join(call.name for call in CALLS[chapter])))
    assert set(import_module(f"beyondiid.{chapter}").__all__) <= named | TYPES


@each_call(EVERY)
def test_a_call_repeats_itself_on_tables_and_writes_to_nothing(call):
    frozen = [each.copy() for each in call.data]
    for each in frozen:
        each.flags.writeable = False
    first, tables = plain(call.function(*frozen)), call.as_tables()
    assert first.size
    np.testing.assert_allclose(plain(call.function(*tables)), first, rtol=1e-6, atol=1e-9)
    for table, array in zip(tables, frozen, strict=True):
        np.testing.assert_array_equal(table, array)


def with_a_gap(array):
    array = array.copy()
    array.flat[-1] = np.nan
    return array


@pytest.mark.parametrize(
    "spoil",
    [
        with_a_gap,
        lambda array: np.ma.masked_array(array, np.isnan(with_a_gap(array))),
        lambda array: np.where(np.isnan(with_a_gap(array)), None, "n/a"),
        lambda array: array[:0],
    ],
    ids=["missing", "masked", "text", "empty"],
)
@each_call(WITH_DATA)
def test_each_spoilt_argument_is_refused(call, spoil):
    for at, array in enumerate(call.data):
        with pytest.raises(ValueError):
            call.function(*call.data[:at], spoil(array), *call.data[at + 1 :])

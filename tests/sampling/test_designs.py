from collections import Counter

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chisquare

from beyondiid import datasets
from beyondiid import sampling as sp

from . import literal


def frequencies(design, draws=20_000):
    return Counter(tuple(np.flatnonzero(mask)) for mask in design.masks(draws)[0])


def assert_drawn_from(design, law):
    seen = frequencies(design)
    assert set(seen) == set(law)
    assert chisquare([seen[key] for key in law], 20_000 * np.array([*law.values()])).pvalue > 1e-4


def law_of(outcomes):
    return {tuple(sorted(sample)): prob for sample, _, prob in outcomes}


def test_poisson_draws_have_the_product_law():
    pi = [0.2, 1, 0, 0.7, 0.2]
    assert_drawn_from(sp.poisson(pi), law_of(literal.poisson_outcomes(pi)))


def test_stratified_draws_are_uniform_on_the_allowed_sets():
    labels, sizes = [1, 0, 1, 0, 1, 1, 2], [1, 2, 0]
    law = law_of(literal.stratified_outcomes(labels, sizes))
    assert_drawn_from(sp.stratified(labels, sizes), law)


@pytest.mark.parametrize("sizes", [{"b": 1, "a": 2}, pd.Series({"b": 1, "a": 2}), [2, 1]])
def test_stratum_sizes_follow_their_labels(sizes):
    design = sp.stratified(pd.Series(list("bbbbaa"), index=range(10, 16)), sizes)
    assert design.inclusion_probabilities().tolist() == [0.25] * 4 + [1, 1]


def test_from_sets_adds_up_repeated_samples():
    design = sp.Design.from_sets([[0, 1], [], {1, 0}, [2]], 3, probs=[0.25, 0.5, 0.25, 0])
    assert_drawn_from(design, {(0, 1): 0.5, (): 0.5})


def test_a_sampler_may_give_a_tuple_of_two_units_or_a_pair_of_sets():
    pair = sp.Design.from_sampler(lambda rng: ([0], [1, 2]), 4).draw()
    units = sp.Design.from_sampler(lambda rng: (0, 1), 3).draw()
    assert [part.tolist() for part in (*pair, *units)] == [[0], [1, 2], [0, 1], [0, 1, 2]]


def test_selective_picks_the_window_and_then_the_time():
    law = {(0,): 1 / 6, (0, 1): 1 / 6 + 1 / 2, (0, 1, 2): 1 / 6}
    assert_drawn_from(sp.selective(4), law)


def test_snowball_law_on_a_fork():
    # 0 names both of 1 and 2 with chance 1/2. Otherwise the one named must go on, to 3 or 4.
    design = sp.snowball([(0, 1), (0, 2), (1, 3), (2, 4)], k=3, start=0)
    assert_drawn_from(design, {(0, 1, 2): 0.5, (0, 1, 3): 0.25, (0, 2, 4): 0.25})


def test_a_stuck_snowball_restarts_uniformly():
    design = sp.snowball([(0, 1)], k=3, start=1, n=5, mutual=True)
    assert_drawn_from(design, {(0, 1, other): 1 / 3 for other in (2, 3, 4)})


@pytest.mark.parametrize("k", [1, 15, 73])
def test_snowball_reaches_its_size_on_a_disconnected_network(k):
    ties = datasets.load("coleman_edges").query("wave == 1")[["u", "v"]]
    assert (sp.snowball(ties, k, n=73).masks(300)[0].sum(axis=1) == k).all()


def test_proportional_to_size_matches_r(reference):
    ours = sp.proportional_to_size(datasets.load("mu284").P75, 40)
    np.testing.assert_allclose(ours, reference("mu284_inclusion")["pik"], rtol=1e-10)


def test_strata_as_pandas_makes_them():
    levels = ["low", "mid", "high", "unused"]
    labels = pd.Series(pd.Categorical(np.repeat(levels[:3], 10), levels, ordered=True))
    in_order = sp.stratified(labels, [1, 2, 5]).inclusion_probabilities()
    np.testing.assert_allclose(in_order[::10], [0.1, 0.2, 0.5])
    halves = sp.stratified(labels, (labels.value_counts() / 2).round()).inclusion_probabilities()
    np.testing.assert_allclose(halves, 0.5)

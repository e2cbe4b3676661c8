"""The calibration chapter's timings, and its longer search for a better exponent."""

from functools import partial

from sklearn.calibration import calibration_curve

from beyondiid import calibration as cal

from .measure import in_parallel, race


def foster(rounds):
    cal.play(cal.FosterForecaster(round(rounds ** (1 / 3))), cal.Killer(), rounds)


def speed():
    sizes = [(n, "distinct", 10) for n in (10**4, 10**6, 10**7)]
    for n, kind, bins in [*sizes, (10**7, "whole-per-cent", None), (10**7, "distinct", None)]:
        rows = cal.make_forecasts(n).round(15 if kind == "distinct" else 2)
        yield race(
            f"`calibration_error`, {n:,} {kind} forecasts, {bins or 'no'} bins",
            partial(cal.calibration_error, rows.outcome, rows.forecast, bins),
            "`calibration_curve`, 10 bins",
            partial(calibration_curve, rows.outcome, rows.forecast, n_bins=10),
        )
    for n in 10**5, 10**6:
        yield race(f"`play`, Foster's forecaster, {n:,} rounds", partial(foster, n))
        rows = cal.make_forecasts(n)
        replay = partial(cal.Recalibrator().fit_predict, rows.forecast, rows.outcome)
        yield race(f"`Recalibrator`, {n:,} forecasts", replay)
    for size in (601, 12), (60, 12), (16, 16, True):
        yield race(f"`game_value{size}`", partial(cal.game_value, *size))
    yield race("`minimax_error(20, 4)`", partial(cal.minimax_error, 20, 4))


def shortest_board(goal):
    rounds, arrows = goal
    cells = cal.fewest_cells(rounds, arrows)
    return {
        "Cells": cells,
        "Rounds": rounds,
        "Arrows": arrows,
        "Exponent": f"{cal.lower_bound_exponent(cells, rounds, arrows):.5f}",
        "Kept against the worst reply": cal.solved_strategy(cells, rounds).guarantee(),
    }


def search():
    return in_parallel(shortest_board, [(16, 14), (15, 13), (14, 12), (13, 12), (12, 11)])[::-1]


STUDIES = {"calibration-speed": speed, "calibration-search": search}

# %% [markdown]
# # Calibration against an adversary
#
# *After {cite:t}`qiao2021`, and Gregory Valiant's talk "Estimation Beyond the IID Setting".*
#
# A forecaster is **calibrated** if it rains on 30% of the days for which they said 30%, and so on
# for every number that they use. That sounds like a test of knowledge. It is not: someone who knows
# nothing about the weather can pass it, even if the weather is chosen by an enemy. And someone who
# does know can score *better* by lying.
#
# This chapter drops every assumption about where data come from. **How well calibrated can a
# forecaster be against the worst possible sequence, and what must an adversary do to stop them from
# hiding their mistakes?** The answer runs through a small board game.

# %% tags=["parameters", "hide-input"]
seed = 0  # The root of every random stream, from 0 to 4294967295.
effort = 1.0  # A multiplier on the number of replicates, from 0.01 to 1000.
epoch = 2500  # The flips for each sidestep, from 1000 to 1000000.

# %% tags=["hide-input"]
from functools import cache
from itertools import product

import numpy as np
import pandas as pd
from scipy.optimize import brentq, linprog

from beyondiid import calibration as cal
from beyondiid import datasets
from beyondiid.lab import (
    METHOD,
    NAIVE,
    RIVALS,
    TRUTH,
    Lab,
    Slider,
    at_least,
    at_most,
    band,
    between,
    near,
    summarise,
)

lab = Lab("calibration", seed, effort)


def coins_then_ones(player, rounds, rng):
    weather = cal.Schedule([0.5, 1], epoch=rounds // 2)
    honest = player == "Truthful"
    forecaster = cal.Truthful(weather) if honest else cal.CoverUp(weather, lean=0.1)
    return cal.play(forecaster, weather, rounds, rng)


frames = []
for player in "Truthful", "Strategic":
    game = coins_then_ones(player, 1000, lab.rng("opening"))
    running = game.running_error()
    for now in 250, 500, 530, 560, 600, 700, 1000:
        days = np.arange(5, now + 1, 5)
        record = cal.reliability_table(game.outcomes[:now], game.forecasts[:now], None)
        both = [pd.DataFrame({"day": days, "error": running[days - 1]}), record]
        frames.append(pd.concat(both).assign(player=player, now=now))


@lab.figure(
    "calibration-opening",
    pd.concat(frames).drop(columns=["lower", "upper"]),
    caption="A cover-up. For 500 days rain is a coin flip, and after that it is certain. Both "
    "forecasters know this. The truthful one says 0.5 and then 1, and is stuck with the coin's "
    "luck. The strategic one says 0.6, and goes on saying it into the wet season until the "
    "record looks perfect. Move the slider past day 500 to watch the mistake vanish.",
    alt="Left, the strategic forecaster's error climbs far above the truthful one's until day "
    "500, then falls to zero. Right, its dot moves up to the diagonal of a reliability diagram.",
    slider=Slider("now", "Day", still=700),
)
def _(figure, table):
    left, right = figure.subplots(1, 2, width_ratios=[3, 2])
    left.axvspan(500, 1000, color="#EEEEEE", linewidth=0)
    left.text(250, 88, "Coin flips", ha="center")
    left.text(750, 88, "Always rain", ha="center")
    for player, colour in ("Truthful", TRUTH), ("Strategic", NAIVE):
        rows = table[table.player == player]
        left.plot(rows.day, rows.error, color=colour, label=player)
        cal.reliability_diagram(rows, right, color=colour, alpha=0.7, linewidth=0)
    left.set(xlabel="Day", ylabel="Calibration error", xlim=(0, 1000), ylim=(0, 95))
    left.legend(loc="center right")
    right.set(xlim=(0.4, 1.05), ylim=(0.4, 1.05))


# %% [markdown]
# ## The model
#
# In each round $t = 1, \dots, T$ a forecaster says a probability $p_t$, and an adversary picks an
# outcome $y_t$, either 0 or 1. Both see the whole past. The adversary also knows the forecaster's
# method, so if the forecaster randomises, it knows the distribution of $p_t$, but not the draw.
#
# Gather the rounds in which the same number $p$ was said. Their **balance** is the number of ones
# that came, less the number that were promised. The **calibration error** adds up the sizes of the
# balances:
#
# $$
# \begin{aligned}
# G_p &= \sum_{t : p_t = p} (y_t - p), \\
# \mathrm{calerr} &= \sum_p |G_p|.
# \end{aligned}
# $$ (calibration-error)
#
# Compare the **prediction loss**, $\sum_t |y_t - p_t|$, in which the bars are inside the sum. There,
# every round's mistake is permanent. In {eq}`calibration-error`, mistakes can cancel. Say one half
# about a fair coin: you are wrong by $1/2$ every time, yet $G_{1/2}$ is a random walk, of mean size
# $\sqrt{T / 2\pi}$. Here and below, `cal` is {mod}`beyondiid.calibration`.


# %%
def say_one_half(rng, rounds):
    for _ in range(100):
        y, p = rng.integers(2, size=rounds), np.full(rounds, 0.5)
        yield {"loss": np.abs(y - p).sum(), "error": cal.calibration_error(y, p)}


coins = lab.replicate(say_one_half, times=20, rounds=[100, 300, 1000, 3000, 10000])

# %% tags=["hide-input"]
coin_errors = summarise(coins, "error", by="rounds")


@lab.figure(
    "calibration-losses",
    coin_errors.assign(loss=summarise(coins, "loss", by="rounds")["mean"]),
    caption="Forecasting one half on fair coins. Prediction loss grows like $T$, and calibration "
    "error only like $\\sqrt{T}$. Dots are simulated means, and dashed lines are the formulas.",
    alt="Two straight lines on log axes, with slopes one and one half.",
    height=2.7,
)
def _(figure, table):
    axes, T = figure.subplots(), table.rounds
    axes.plot(T, table.loss, "o", color=NAIVE, label="Prediction loss")
    band(
        axes,
        table,
        "rounds",
        METHOD,
        marker="o",
        linewidth=0,
        label="Calibration error",
    )
    axes.plot(T, T / 2, "--", color=TRUTH, linewidth=1, label="T/2 and √(T/2π)")
    axes.plot(T, np.sqrt(T / 2 / np.pi), "--", color=TRUTH, linewidth=1)
    axes.set(xscale="log", yscale="log", xlabel="Rounds, T", ylabel="Total")
    axes.legend()


coins["scaled"] = coins.error / np.sqrt(coins.rounds)
lab.claim(
    "losses",
    "On fair coins, saying one half has prediction loss T/2, but calibration error of order √T.",
    quantity="Calibration error over √T, for T from 100 to 10,000",
    expected=near((2 * np.pi) ** -0.5, lab.tolerance(0.03, 20)),
    measured=summarise(coins, "scaled", by="rounds"),
    control=("Prediction loss over √T", coins.loss / np.sqrt(coins.rounds)),
    figure="calibration-losses",
)
perfect = cal.make_forecasts(20_000, random_state=lab.rng("perfect"))
for digits in 1, 4:
    error = cal.calibration_error(perfect.outcome, perfect.chance.round(digits))
    lab.quote(**{f"to_{digits}_digits": f"{error / len(perfect):.2f}"})

# %% [markdown]
# :::{admonition} Forecasts must repeat
# :class: warning
# If every forecast is a different number, as a classifier's are, nothing can cancel.
# Then {eq}`calibration-error` *is* the prediction loss, and says nothing about calibration. Take
# 20,000 forecasts that are exactly right. Rounded to one decimal, their error is
# {glue:text}`to_1_digits` for each forecast; to four decimals, it is {glue:text}`to_4_digits`. So group
# such forecasts into bins first. The library's table and diagram do so by default.
# :::
#
# ## Calibrated without knowing anything
#
# A deterministic forecaster has no chance. The adversary works out $p_t$, and makes it rain exactly
# when $p_t < 1/2$. Every round then adds at least $1/2$ to some balance, always in the same direction.
# We call this adversary the *killer*.

# %%
players = {
    "Always one half": cal.Truthful(cal.Coin(0.5)),
    "Running mean": cal.RunningMean(),
    "Running mean, rounded": cal.RunningMean(grid=10),
    "Foster's, randomised": cal.FosterForecaster(bins=20),
}
killed = {
    name: cal.play(player, cal.Killer(), 8000, lab.rng("killer")).error / 8000
    for name, player in players.items()
}
lab.table(pd.Series(killed).rename_axis("Forecaster").to_frame("Error per round"))

# %% tags=["hide-input"]
*deterministic, randomised = killed.values()
lab.claim(
    "randomised",
    "An adversary can force every deterministic forecaster to an error of at least T/2.",
    quantity="Error per round against the killer, for three deterministic forecasters",
    expected=at_least(0.5),
    measured=deterministic,
    control=("The randomised forecaster", randomised),
)

# %% [markdown]
# The last row is the surprise. A little randomness turns linear error into sublinear error, whatever
# the adversary does.
#
# :::{prf:theorem} The upper bound of Foster and Vohra, as the talk cites it
# :label: thm-calibration-upper
#
# Some randomised forecaster has $\mathbb{E}[\mathrm{calerr}] = O(T^{2/3})$ against every adversary.
# :::
#
# **The idea of the proof.** Cut $[0, 1]$ into $m$ bins, and say only their midpoints. Call a bin
# *high* if the frequency of ones on its days lies above the bin, and *low* if below. If some bin is
# neither, say its midpoint. Otherwise, since the first bin cannot be low and the last cannot be high,
# a high bin sits just under a low one. Rain would hurt the first and help the second, and a dry day
# the reverse. So there is a way to draw between the two that leaves the adversary with nothing to gain.
#
# The squared distances of the counts from their bins then grow by at most 1 a round, so the distances
# add up to at most $\sqrt{mT}$. Rounding to midpoints costs up to $T / 2m$ more. With $m = T^{1/3}$,
#
# $$
# \mathbb{E}[\mathrm{calerr}] \le \frac{T}{2m} + \sqrt{mT} = 1.5 \, T^{2/3}.
# $$
#
# We try five adversaries. The *staircase* raises a coin's bias in $T^{1/3}$ steps, the *best response*
# does the most harm that it can in each round, and *sidestepping* is the subject of this chapter.

# %%
adversaries = {
    "Coin": lambda rounds: cal.Coin(),
    "Staircase": cal.staircase,
    "Killer": lambda rounds: cal.Killer(),
    "Best response": lambda rounds: cal.BestResponse(),
    "Sidestepping": lambda rounds: cal.Sidestepping(cal.binary_search(4), rounds // 4),
}


def foster_against(rng, adversary, bins):
    rounds = bins**3
    for _ in range(2):
        players = cal.FosterForecaster(bins), adversaries[adversary](rounds)
        yield {"rounds": rounds, "error": cal.play(*players, rounds, rng).error}


duels = lab.replicate(
    foster_against, times=4, adversary=adversaries, bins=[6, 10, 18, 32]
)

# %% tags=["hide-input"]
duels["scaled"] = duels.error / duels.rounds ** (2 / 3)
scaled = summarise(duels, "scaled", by=["adversary", "rounds"])


@lab.figure(
    "calibration-upper-bound",
    scaled,
    caption="The randomised forecaster's calibration error, divided by $T^{2/3}$, with 95% bands. "
    "Against every adversary it stays well under the proved bound, and the curves are nearly "
    "flat, so $T^{2/3}$ is the rate at which this forecaster's error really grows.",
    alt="Five nearly flat curves between 0.5 and 0.9, under a dashed line at 1.5.",
    height=3,
)
def _(figure, table):
    axes = figure.subplots()
    curves = table.groupby("adversary", sort=False)
    for (name, rows), colour in zip(curves, [*RIVALS, METHOD], strict=True):
        band(axes, rows, "rounds", colour, marker="o", label=name)
    axes.axhline(1.5, color=TRUTH, linestyle="--", linewidth=1, label="Proved bound")
    axes.set(
        xscale="log", xlabel="Rounds, T", ylabel="Error / $T^{2/3}$", ylim=(0, 1.6)
    )
    figure.legend(loc="outside right center")


def slope(table):
    means = table.groupby("rounds").error.mean()
    return np.polyfit(np.log(means.index), np.log(means), 1)[0]


lab.claim(
    "upper-bound",
    "The randomised forecaster's mean error is at most 1.5 T^(2/3) against every adversary tried.",
    quantity="Mean error over T^(2/3), for five adversaries and four lengths",
    expected=at_most(1.5),
    measured=scaled,
    control=(
        "The rounded running mean, against the killer",
        deterministic[-1] * 8000 / 20**2,
    ),
    figure="calibration-upper-bound",
    digits=2,
)
lab.claim(
    "upper-bound.rate",
    "The randomised forecaster's exponent, 2/3, can be seen in a simulation.",
    quantity="Slope of log error against log T, on the staircase",
    expected=near(2 / 3, lab.tolerance(0.08, 4)),
    measured=slope(duels[duels.adversary == "Staircase"]),
    control=("Saying one half on fair coins", slope(coins)),
    figure="calibration-upper-bound",
    digits=2,
)

# %% [markdown]
# Nothing in this forecaster knows about rain. So calibration is necessary for good forecasts, and
# very far from sufficient.
#
# ## The obstacle: cover-ups
#
# Can a forecaster do better than $T^{2/3}$? Fair coins force an error of order $\sqrt{T}$, and for two
# decades no better lower bound was known. Here is the obvious attempt. Flip $r$ coins of different
# biases, $T/r$ times each. A truthful forecaster collects about $\sqrt{T/r}$ from each, or $\sqrt{rT}$
# in all, which is far more.
#
# But forecasters need not be truthful. In {numref}`fig-calibration-opening` the strategic one errs *on
# purpose*, in a direction that the future will repair. The talk calls this a **cover-up**.


# %%
def cover_up(rng, player, rounds):
    game = coins_then_ones(player, rounds, rng)
    return {
        "error": game.error,
        "brier": np.mean((game.outcomes - game.forecasts) ** 2),
    }


seasons = lab.replicate(
    cover_up,
    times=30,
    player=["Truthful", "Strategic"],
    rounds=[500, 1500, 5000, 15000],
)

# %% tags=["hide-input"]
covered = summarise(seasons, "error", by=["player", "rounds"])


@lab.figure(
    "calibration-cover-up",
    covered,
    caption="Final calibration error when half the days are coin flips and the rest are wet, with "
    "95% bands. Truth costs $\\sqrt{T / 4\\pi}$. The cover-up costs less than 1, however long the "
    "game.",
    alt="The truthful forecaster's error rises along a dashed square-root curve. The strategic "
    "forecaster's lies flat on the axis.",
    height=2.7,
)
def _(figure, table):
    axes, T = figure.subplots(), np.geomspace(500, 15000)
    for player, colour in ("Truthful", TRUTH), ("Strategic", NAIVE):
        band(
            axes,
            table[table.player == player],
            "rounds",
            colour,
            marker="o",
            label=player,
        )
    axes.plot(
        T, np.sqrt(T / 4 / np.pi), "--", color=TRUTH, linewidth=1, label="√(T/4π)"
    )
    axes.set(xscale="log", xlabel="Rounds, T", ylabel="Calibration error")
    axes.legend(loc="upper left")


lab.claim(
    "cover-up",
    "A strategic forecaster covers up all but a rounding error, where a truthful one pays √T.",
    quantity="The strategic forecaster's mean final error, for T from 500 to 15,000",
    expected=at_most(1),
    measured=covered[covered.player == "Strategic"],
    control=(
        "The truthful one, at its best length",
        covered["mean"][covered.player == "Truthful"].min(),
    ),
    figure="calibration-cover-up",
    digits=2,
)
brier = seasons.groupby("player").brier.mean()
lab.quote(
    brier_truthful=f"{brier['Truthful']:.3f}",
    brier_strategic=f"{brier['Strategic']:.3f}",
)

# %% [markdown]
# The lie has a price, only not in calibration. The mean squared error of the forecasts, their
# **Brier score**, worsens from {glue:text}`brier_truthful` to {glue:text}`brier_strategic`. If you pay
# forecasters, pay them by that.
#
# ## The sidestepping game
#
# When is a cover-up possible? Suppose that $G_p > 0$: too many ones came when $p$ was said. If the
# coin's bias is now $p^*$, saying $p$ again moves $G_p$ by $p^* - p$ on average. That helps only if
# $p^* < p$. So the adversary should **step aside**, and keep to biases above $p$ from now on. Each
# error fences off one side of the line, and the adversary must fit as many errors as it can into the
# room that is left.
#
# Strip away the coins and a board game remains. There are $k$ cells in a row, and at most $r$ rounds.
# In each round:
#
# 1. the adversary picks an empty cell (a bias);
# 2. every arrow that points towards that cell is removed (those errors are covered up);
# 3. the forecaster puts an arrow, left or right, in the cell (the sign of the new error).
#
# The adversary may stop at any time, and $\mathrm{opt}(k, r)$ is the number of arrows that it can be
# sure to keep. In the talk a cell that has been emptied may be picked again. In the paper it may not.

# %%
boards = [cal.Board(5, reuse=True)]
for cell, arrow in (2, "R"), (1, "L"), (3, "R"), (2, "R"):  # the talk's example
    boards.append(boards[-1].after(cell, arrow))

values = pd.DataFrame(product([False, True], range(1, 13), range(1, 13)))
values.columns = ["reuse", "cells", "rounds"]
values["value"] = [
    cal.game_value(k, r, reuse) for reuse, k, r in values.itertuples(False)
]

# %% tags=["hide-input"]
example = pd.DataFrame({"move": [1, 2, 3, 4], "picked": [3, 2, 4, 3]})
example["board"] = [str(board) for board in boards[1:]]


@lab.figure(
    "calibration-board",
    example,
    caption="The talk's example, with the cell just picked shaded. The third pick is to the right "
    "of an arrow that points right, and so removes it. The fourth reuses that cell, which only the "
    "talk's rules allow.",
    alt="Four rows of five cells. They hold one, two, two and three arrows.",
    height=1.9,
)
def _(figure, table):
    axes = figure.subplots()
    for move, picked, board in table.itertuples(False):
        for cell, mark in enumerate(board, 1):
            shade = "#CFE3F1" if cell == picked else "white"
            axes.bar(
                cell,
                0.8,
                1,
                move - 0.4,
                color=shade,
                edgecolor="#555555",
                linewidth=0.8,
            )
            glyph = {"L": "←", "R": "→"}.get(mark, "")
            axes.text(cell, move, glyph, ha="center", va="center_baseline", fontsize=17)
    axes.set(
        xlabel="Cell", xticks=range(1, 6), ylim=(4.5, 0.5), frame_on=False, aspect=0.55
    )
    axes.set_yticks(table.move, [f"Round {move}" for move in table.move])
    axes.tick_params(length=0)


@lab.figure(
    "calibration-game-values",
    values,
    caption="Exact values of the sidestepping game. Without reuse the adversary soon runs out of "
    "cells, and more rounds add nothing. With reuse it can retreat and try again.",
    alt="Two grids of numbers, by cells and rounds, that rise from 1 to 4 and from 1 to 5.",
    height=3.5,
)
def _(figure, table):
    panels = figure.subplots(1, 2, sharey=True)
    for axes, (reuse, rows) in zip(panels, table.groupby("reuse"), strict=True):
        grid = rows.pivot(index="cells", columns="rounds", values="value")
        axes.pcolormesh(grid.columns, grid.index, grid, cmap="Blues", vmin=0.5, vmax=9)
        for _, cells, rounds, value in rows.itertuples(False):
            axes.text(rounds, cells, value, ha="center", va="center", fontsize=8)
        title = "The talk's rules: reuse" if reuse else "The paper's rules: no reuse"
        axes.set(
            title=title, xlabel="Rounds, r", xticks=range(1, 13), yticks=range(1, 13)
        )
    panels[0].set_ylabel("Cells, k")


def every_game(board, rounds):
    taken = board.arrows if board.reuse else board.picked
    picks = [cell for cell in range(board.cells) if cell not in taken and rounds]
    replies = ([board.after(cell, arrow) for arrow in "LR"] for cell in picks)
    outcomes = (min(every_game(each, rounds - 1) for each in pair) for pair in replies)
    return max([len(board.arrows), *outcomes])


small = values[(values.cells <= 6) & (values.rounds <= 4)]
played = [
    every_game(cal.Board(k, reuse), r) for reuse, k, r, _ in small.itertuples(False)
]
swapped = [
    cal.game_value(k, r, not reuse) for reuse, k, r, _ in small.itertuples(False)
]
lab.claim(
    "game",
    "The solver's values of the sidestepping game are those of playing out every possible game, under both sets of rules.",
    quantity="Disagreements, on all boards of up to 6 cells and 4 rounds",
    expected=at_most(0),
    measured=np.sum(small.value != played),
    control=("The solver given the other rules", np.sum(np.not_equal(swapped, played))),
    figure="calibration-game-values",
    digits=0,
)
mirrored = [cal.Board(5, reuse=True)]
for cell, arrow in (2, "L"), (1, "R"), (3, "L"):
    mirrored.append(mirrored[-1].after(cell, arrow))
lab.claim(
    "game.example",
    "In the talk's example the third round empties cell 3, and leaves cells 2 and 4 filled.",
    quantity="Cells that differ from that description",
    expected=at_most(0),
    measured=len(set(boards[3].arrows) ^ {1, 3}),
    control=("With every arrow reversed", len(set(mirrored[3].arrows) ^ {1, 3})),
    figure="calibration-board",
    digits=0,
)

# %% [markdown]
# ### Two facts about the game
#
# :::{prf:theorem} The talk's Facts 1 and 2
# :label: thm-calibration-facts
#
# 1. $\mathrm{opt}(2^t - 1, t) = t$.
# 2. If $\mathrm{opt}(k, r) \ge c$, then $\mathrm{opt}(k^s, r^s) \ge \big( \frac{c + 1}{2} \big)^s$.
# :::
#
# **The idea of the proof.** The first is binary search. Pick the middle cell, and carry on in the half
# that its arrow points away from. No arrow is ever lost.
#
# For the second, cut the board into $k$ blocks and treat each block as one cell. To "pick" a block,
# play a whole smaller game inside it, and call the direction of most of its survivors the block's
# arrow. In the end $c$ blocks survive. Each keeps at least half of its arrows and the last keeps them
# all, so every level multiplies the count by at least $(c - 1)/2 + 1$.
#
# A strategy is a claim about *every* reply, so we check it against all $2^r$ of them.

# %%
three, seven = cal.binary_search(2), cal.binary_search(3)
nine = cal.product_strategy(three, three)
products = {  # with the c and s of Fact 2
    "3 cells, squared": (nine, 2, 2),
    "3 cells, cubed": (cal.product_strategy(three, nine), 2, 3),
    "7 cells, squared": (cal.product_strategy(seven, seven), 3, 2),
}
kept = pd.DataFrame(
    [plan.cells, plan.rounds, ((c + 1) / 2) ** s, plan.guarantee()]
    for plan, c, s in products.values()
).set_axis(["Cells", "Rounds", "Fact 2", "Product keeps"], axis=1)
kept["Best possible"] = list(map(cal.game_value, kept.Cells, kept.Rounds))
lab.table(kept.set_axis(products).rename_axis("Strategy"), digits=2)

# %% tags=["hide-input"]
depths = np.arange(2, 11)
lab.claim(
    "binary-search",
    "Binary search keeps t arrows in t rounds on 2ᵗ − 1 cells, and one cell fewer would not do.",
    quantity="Arrows lost to the worst reply, for t from 2 to 10",
    expected=at_most(0),
    measured=[t - cal.binary_search(t).guarantee() for t in depths],
    control=(
        "Perfect play on one cell fewer, at its best t",
        min(t - cal.game_value(2**t - 2, t) for t in depths),
    ),
    digits=0,
)
in_order = [
    cal.Strategy(k, r, lambda r=r: (cell for cell in range(r))).guarantee()
    for k, r in zip(kept.Cells, kept.Rounds, strict=True)
]
lab.claim(
    "tensor",
    "The product strategy keeps at least ((c + 1)/2)ˢ arrows against every reply.",
    quantity="Arrows kept against the worst reply, over that bound",
    expected=at_least(1),
    measured=kept["Product keeps"] / kept["Fact 2"],
    control=("Picking cells from left to right", in_order / kept["Fact 2"]),
    digits=2,
)

# %% [markdown]
# ## From the game to a lower bound
#
# :::{prf:theorem} The talk's main theorem
# :label: thm-calibration-lower
#
# Call $(\alpha, \beta)$ *admissible* if $\mathrm{opt}(k, k^\alpha) = \Omega(k^\beta)$. For each such
# pair, some adversary forces on every forecaster, up to logarithmic factors,
#
# $$
# \mathbb{E}[\mathrm{calerr}] = \Omega(T^{\gamma}), \quad \gamma = \frac{2\beta + 1}{\alpha + 2\beta + 2}.
# $$
# :::
#
# **The idea of the proof.** Let the cells be $k$ small intervals of biases, and give each of the
# $r = k^\alpha$ moves $T/r$ flips. A forecaster who stays inside the cell collects an error of about
# $\sqrt{T/r}$, and $k^\beta$ of those survive. One who strays outside it is biased by about $1/k$ on
# each flip, and pays $T / rk$. The adversary can count on the smaller of the two,
#
# $$
# \min \big( k^\beta \sqrt{T/r}, \;\; T / rk \big),
# $$
#
# and the $k$ that makes them equal gives $T^\gamma$. One more trick is needed. If the error is ever
# large, the adversary stops playing and sends only ones, or only zeros. Then the balances of one sign,
# which are at least half of the error, can never be repaired.
#
# The two facts turn any one solved board, $\mathrm{opt}(k, r) \ge c$, into an admissible pair, with
# $k^\alpha = r$ and $k^\beta = (c + 1)/2$. The talk uses binary search. But we can solve the game, so
# we can also ask for the *shortest* board that keeps $c$ arrows if one or two may be given up.


# %%
def shortest_board(rng, given_up, arrows):
    rounds = arrows + given_up
    cells = cal.fewest_cells(rounds, arrows)
    return {"cells": cells, "exponent": cal.lower_bound_exponent(cells, rounds, arrows)}


pairs = pd.concat(
    lab.replicate(shortest_board, given_up=[lost], arrows=range(3, most + 1))
    for lost, most in [(0, 15), (1, 14), (2, 11)]
)
better = cal.solved_strategy(601, 12).guarantee()  # against all 4,096 replies


# %% tags=["hide-input"]
@lab.figure(
    "calibration-exponents",
    pairs.drop(columns="replicate")
    .assign(exponent=1000 * (pairs.exponent - 0.5))
    .rename(columns={"exponent": "thousandths_above_half"}),
    caption="The exponent that each solved board gives. Binary search peaks at 8 arrows on 255 "
    "cells, which is the talk's bound. Giving up one arrow allows much shorter boards, and peaks "
    "a little higher, at 11 arrows on 601 cells.",
    alt="Three arches of exponent against arrows kept. The second peaks just above the first, and "
    "the third is still rising.",
)
def _(figure, table):
    axes = figure.subplots()
    labels = "Binary search (the talk)", "One arrow given up", "Two given up"
    for (_, rows), label, colour in zip(
        table.groupby("given_up"), labels, [TRUTH, METHOD, RIVALS[1]], strict=True
    ):
        exponent = 0.5 + rows.thousandths_above_half / 1000
        axes.plot(rows.arrows, exponent, "o-", color=colour, label=label)
        if label != labels[-1]:
            peak = rows.loc[exponent.idxmax()]
            text = f"{peak.cells:.0f} cells: {exponent.max():.5f}"
            axes.text(
                peak.arrows,
                exponent.max() + 2e-4,
                text,
                ha="center",
                color=colour,
                fontsize=9,
            )
    axes.set(
        xlabel="Arrows kept, c",
        ylabel="Exponent of T",
        ylim=(0.524, 0.5298),
        xlim=(3.5, 15.5),
    )
    axes.legend(loc="lower right")


family = pd.Series({t: cal.lower_bound_exponent(2**t - 1, t, t) for t in range(2, 41)})
lab.claim(
    "exponent",
    "Binary search and the product strategy give an exponent above 0.528.",
    quantity="The best exponent, for t from 2 to 40",
    expected=between(0.528, 0.529),
    measured=family.max(),
    control=("The talk's worked example, t = 2", family[2]),
    figure="calibration-exponents",
    digits=5,
)
halved = pd.Series(
    {t: cal.lower_bound_exponent(2**t - 1, t, t - 1) for t in family.index}
)
lab.claim(
    "exponent.best",
    "The best exponent from binary search is at t = 8.",
    quantity="The t with the largest exponent",
    expected=between(7.5, 8.5),
    measured=family.idxmax(),
    control=(
        "With c/2 in Fact 2, as if the last block also lost half",
        halved.idxmax(),
    ),
    figure="calibration-exponents",
    digits=0,
)
lab.claim(
    "better-pair",
    "Our addition: opt(601, 12) ≥ 11, which raises the exponent from 0.52872 to 0.52912.",
    quantity="The exponent from the arrows that our strategy keeps against its worst reply",
    expected=between(0.5291, 0.5292),
    measured=cal.lower_bound_exponent(601, 12, better),
    control=(
        "Perfect play on 600 cells",
        cal.lower_bound_exponent(600, 12, cal.game_value(600, 12)),
    ),
    figure="calibration-exponents",
    digits=5,
)

# %% [markdown]
# A [longer search](../book/performance.md) gains a little more, in the fourth decimal place. We claim
# no record: later work has proved $0.543$, by another route.
#
# ## What a simulation can see
#
# No experiment can confirm {prf:ref}`thm-calibration-lower`, since it speaks of every forecaster. But
# its **mechanism** can be tested. Our cover-up forecaster knows the current bias, and repeats any old
# forecast whose error that bias would repair. We face it with three adversaries that each flip four
# coins, and differ only in which way they move after each.


# %%
class Wandering(cal.Sidestepping):
    def __init__(self, moves, rng):
        super().__init__(cal.binary_search(4), epoch)
        self.moves, self.rng = moves, rng

    def arrow(self, balance):
        away, towards = super().arrow(balance), super().arrow(-balance)
        either = self.rng.choice(["L", "R"])
        return {"Sidestep": away, "At random": either, "The wrong way": towards}[
            self.moves
        ]


def who_can_hide(rng, moves):
    luck = rng.integers(2**32)  # both forecasters meet the same coins
    for player in cal.Truthful, cal.CoverUp:
        adversary = Wandering(moves, np.random.default_rng(luck))
        game = cal.play(player(adversary), adversary, 4 * epoch, luck)
        yield {"player": player.__name__, "error": game.error}


hiding = lab.replicate(
    who_can_hide, times=40, moves=["Sidestep", "At random", "The wrong way"]
)

# %% tags=["hide-input"]
hidden = summarise(hiding, "error", by=["moves", "player"])


@lab.figure(
    "calibration-sidestepping",
    hidden,
    caption=f"Mean calibration error after four coins of {epoch:,} flips each, with 95% intervals. "
    "A truthful forecaster does not care how the adversary moves. A strategic one hides much of its "
    "error, unless the adversary sidesteps, and then it hides none.",
    alt="Three pairs of bars. The truthful bars are all about equal. The cover-up bar matches them "
    "under sidestepping, is shorter under random moves, and shortest under wrong moves.",
    height=2.6,
)
def _(figure, table):
    axes = figure.subplots()
    styles = [
        ("Truthful", "Truthful", "#777777", -0.19),
        ("CoverUp", "Strategic", NAIVE, 0.19),
    ]
    for player, label, colour, shift in styles:
        rows = table[table.player == player]
        margin = rows.high - rows["mean"]
        axes.barh(
            np.arange(3) + shift,
            rows["mean"],
            0.36,
            xerr=margin,
            color=colour,
            label=label,
        )
    axes.set_yticks(range(3), rows.moves)
    axes.set(xlabel="Calibration error", ylabel="The adversary moves", ylim=(2.6, -0.6))
    figure.legend(loc="outside right center")


totals = hidden.pivot(index="moves", columns="player", values="mean")
remaining = totals.CoverUp / totals.Truthful
lab.claim(
    "sidestepping",
    "Sidestepping defeats the cover-up. This is the lower bound's mechanism, shown on one "
    "forecaster; the rate T^0.528, and the claim about all forecasters, are not shown.",
    quantity="The strategic forecaster's error over the truthful one's",
    expected=at_least(0.95),
    measured=remaining["Sidestep"],
    control=("An adversary that moves at random", remaining["At random"]),
    figure="calibration-sidestepping",
    verdict="illustrated",
    digits=2,
)

gain, lengths = family.max() - 0.5, 10 ** np.arange(3, 7)
studies = np.abs(
    lab.rng("slopes").binomial(lengths, 0.5, size=(4000, 10, 4)) - lengths / 2
)
slopes = np.polyfit(np.log(lengths), np.log(studies.mean(axis=1)).T, 1)[0]
lab.quote(
    million=f"{1e6**gain:.1f}",
    digits=f"{brentq(lambda ln_T: gain * ln_T - np.log(ln_T) / 2, 10, 1000) / np.log(10):.0f}",
    fooled=f"{np.mean(slopes >= 0.528):.0%}",
    log_slope=f"{np.polyfit(np.log(lengths), np.log(lengths * np.log(lengths)) / 2, 1)[0]:.2f}",
)

# %% [markdown]
# The **rate** cannot be seen, and it is worth knowing why, because a careless experiment will seem to
# show it.
#
# - At a million rounds, $T^{0.528}$ is only {glue:text}`million` times $\sqrt{T}$.
# - The theorem hides a logarithm. Divided by $\sqrt{\ln T}$, the bound does not overtake $\sqrt{T}$
#   until $T$ has about {glue:text}`digits` digits.
# - Binary search uses about $\ln T$ coins, so a truthful forecaster's error grows like
#   $\sqrt{T \ln T}$. From a thousand rounds to a million, that curve has slope {glue:text}`log_slope`.
# - Noise alone will do. Fit a slope to plain fair coins over that range, with ten runs at each power of
#   ten, and {glue:text}`fooled` of such studies find 0.528 or more.
#
# So a fitted slope near 0.53 is an artefact, and we report none.
#
# ### The exact answer, for short games
#
# For small $T$ we need no bounds. Restrict the forecasts to multiples of $1/m$. A position is then a
# list of balances, each round is a small matrix game, and we can work backwards from the end.

# %%
exact = pd.DataFrame(
    {"grid": m, "rounds": T, "error": cal.minimax_error(T, grid=m)}
    for m, longest in [(1, 12), (2, 20), (3, 20), (4, 16)]
    for T in range(1, longest + 1)
)


# %% tags=["hide-input"]
@lab.figure(
    "calibration-minimax",
    exact,
    caption="The calibration error under perfect play on both sides, when forecasts are multiples "
    "of $1/m$. A finer grid helps less and less, and each curve is an upper bound for unrestricted "
    "forecasts. Even in games this short, an adversary forces more than fair coins cost the truthful.",
    alt="Four rising curves, lower for finer grids, all above a dashed square-root curve.",
    height=3,
)
def _(figure, table):
    axes, T = figure.subplots(), np.linspace(1, 20)
    for (m, rows), colour in zip(
        table.groupby("grid"), [*RIVALS[:3], METHOD], strict=True
    ):
        axes.plot(
            rows.rounds, rows.error, "o-", color=colour, markersize=3, label=f"m = {m}"
        )
    axes.plot(
        T, np.sqrt(T / 2 / np.pi), "--", color=TRUTH, linewidth=1, label="Fair coins"
    )
    axes.set(xlabel="Rounds, T", ylabel="Expected error", xticks=[1, 5, 10, 15, 20])
    axes.legend(loc="upper left")


@cache
def by_linear_programs(m, left, history=(), integrality=0):
    if not left:
        return cal.calibration_error(*zip(*history, strict=True))
    later = [
        [tuple(sorted([*history, (y, i / m)])) for i in range(m + 1)] for y in (0, 1)
    ]
    losses = [
        [*(by_linear_programs(m, left - 1, h, integrality) for h in row), -1]
        for row in later
    ]
    simplex, whole = [[1] * (m + 1) + [0]], [integrality] * (m + 1) + [0]
    return linprog(
        np.eye(m + 2)[-1], losses, [0, 0], simplex, [1], integrality=whole
    ).fun


tiny = exact[(exact.rounds <= 4) & exact.grid.isin([2, 3])]
cases = list(zip(tiny.grid, tiny.rounds, strict=True))
lab.claim(
    "minimax",
    "Our addition: the exact minimax error of short games. With forecasts of 0, 1/2 and 1 it "
    "begins 1/2, 3/4, 29/28.",
    quantity="Largest difference from solving a linear program at every history, up to T = 4",
    expected=at_most(1e-6),
    measured=abs(tiny.error - [by_linear_programs(*case) for case in cases]).max(),
    control=(
        "The same programs with no randomising",
        abs(tiny.error - [by_linear_programs(*case, (), 1) for case in cases]).max(),
    ),
    figure="calibration-minimax",
    digits=4,
)

# %% [markdown]
# ## Real data: rain at Innsbruck
#
# Adversaries are rare, but badly calibrated forecasts are everywhere, and the same ideas repair them
# with no assumption about the data. Sort the incoming forecasts into bins, and in each bin say the
# frequency of ones seen there *so far*. {cite:t}`fosterhart2023` call this "calibeating": it removes the
# calibration error and keeps whatever the forecasts knew.
#
# Our [data](../book/data.md) are the forecasts of eleven runs of a weather model for Innsbruck. The
# share of runs that predict more than 10 mm of rain in three days is a natural probability. They
# are issued days in advance, so we let each outcome be known only eight forecasts later.

# %%
rain = datasets.load("rain_innsbruck")
wet, raw = rain.rain_mm > 10, rain.members_gt_10 / 11
repair = cal.Recalibrator(bins=12, delay=8)
hedged = cal.Recalibrator(bins=12, delay=8, hedge=True, random_state=lab.rng("hedge"))
forecasts = {
    "Raw": raw,
    "Recalibrated": repair.fit_predict(raw, wet),
    "Hedged": hedged.fit_predict(raw, wet),
    "Shuffled, then recalibrated": repair.fit_predict(
        lab.rng("mix").permutation(raw), wet
    ),
}

# %% tags=["hide-input"]
diagrams = {
    name: cal.reliability_table(wet, forecasts[name])
    for name in ("Raw", "Recalibrated")
}


@lab.figure(
    "calibration-rain",
    pd.concat(diagrams, names=["forecasts", "bin"]).reset_index(),
    caption=f"Reliability diagrams for {len(rain):,} forecasts of heavy rain at Innsbruck. The area "
    "of a dot shows how many forecasts fell in its bin. When all eleven runs predict rain, it comes "
    "only half the time. Recalibrated forecasts, which use only the past, lie on the diagonal; the "
    "stray small dots are their first days.",
    alt="Left, dots lie far below the diagonal. Right, the large dots lie on it, below 0.6.",
)
def _(figure, table):
    panels = figure.subplots(1, 2, sharey=True)
    for axes, (name, rows), colour in zip(
        panels, table.groupby("forecasts"), [NAIVE, METHOD], strict=True
    ):
        cal.reliability_diagram(rows, axes, color=colour, linewidth=0)
        axes.set_title(name)
        axes.label_outer()


scores = pd.DataFrame(
    {
        name: {
            "Binned error per day": cal.calibration_error(
                wet, p, bins=10, normalize=True
            ),
            "Brier score": cal.brier_decomposition(wet, p).brier,
        }
        for name, p in forecasts.items()
    }
).T
lab.table(scores.rename_axis("Forecasts"))
lab.claim(
    "real-data",
    "Our addition: online recalibration removes at least four fifths of the real forecasts' "
    "calibration error.",
    quantity="Error in ten bins, as a share of the raw forecasts'",
    expected=at_most(0.2),
    measured=scores.iloc[1, 0] / scores.iloc[0, 0],
    control=(
        "Subtracting the average bias, known in hindsight",
        cal.calibration_error(wet, (raw - raw.mean() + wet.mean()).clip(0, 1), 10, True)
        / scores.iloc[0, 0],
    ),
    figure="calibration-rain",
    digits=2,
)
skill = scores["Brier score"] / wet.var(ddof=0)
lab.claim(
    "real-data.skill",
    "Recalibration keeps what the forecasts knew: it beats the best constant forecast, which the raw ones do not.",
    quantity="Brier score over that of always saying the overall frequency",
    expected=at_most(1),
    measured=skill["Recalibrated"],
    control=("The same on shuffled forecasts", skill["Shuffled, then recalibrated"]),
    digits=2,
)
right = cal.make_forecasts(200, slope=1, shift=0, random_state=lab.rng("right"))
relearnt = cal.Recalibrator().fit_predict(right.forecast, right.outcome)
lab.quote(spoilt=f"{np.sqrt(np.mean((relearnt - right.chance) ** 2)):.2f}")

# %% [markdown]
# The last row repeats the chapter's lesson. Shuffled forecasts know nothing, and once recalibrated they
# are as well calibrated as any. Only the Brier score tells them apart. The hedged row runs the
# randomised forecaster in each bin. It would survive an adversary, and on this weather it costs almost nothing.
#
# Recalibration also **loses** when there is nothing to repair and little to learn from. Given 200
# simulated forecasts that were exactly right, it moved them by {glue:text}`spoilt` in root mean square.
# We draw no error bands for Innsbruck, since three-day totals overlap and are far from independent.
#
# ## Use it on your data
#
# You need probabilities and outcomes, in time order.

# %%
from beyondiid.calibration import Recalibrator, calibration_error, make_forecasts

history = make_forecasts(20000)  # your columns go here
model = Recalibrator(bins=10)
repaired = model.fit_predict(history.forecast, history.outcome)  # each from its past
for name, p in ("before", history.forecast), ("after", repaired):
    error = calibration_error(history.outcome, p, bins=10, normalize=True)
    print(f"calibration error {name}: {error:.3f}")

print(f"for tomorrow's 0.85, say {model.forecast(0.85):.2f}")
model.observe(1)  # and report what happened, when you know

# %% [markdown]
# The [guide](../book/guides/calibration.md) covers the measures, and how to enter your own forecaster or
# adversary in the game.
#
# ## Claimed against measured

# %% tags=["hide-input"]
lab.scoreboard()

# %% [markdown]
# ## Where we depart from the source
#
# We worked from the talk's slides and the paper's abstract. **We did not consult the paper's full
# text.** The paper's rule against reusing a cell is taken from later accounts of it.
#
# The paper's
# : The calibration error, cover-ups, the game, both facts, the main theorem and the exponent 0.528.
#
# Our reconstruction
# : The proof sketches. The randomised forecaster and its constant 1.5, since the talk only cites the
#   bound. The cover-up example's two equal seasons. The sidestepping adversary, which flips each coin a
#   fixed number of times, and is simpler than the one that the proof needs.
#
# Our corrections
# : None of substance. A cover-up leaves an error below 1, where the talk says zero, and the talk's game
#   allows a cell to be reused, where the paper's does not. Both facts hold under either rule.
#
# Our additions
# : The exact solvers, the better pair, the minimax values, the recalibrator and the real data.
#
# **Since then.** The talk's gap between 0.528 and 2/3 has narrowed from both ends.
# {cite:t}`dagan2024` prove a lower bound of $T^{0.54389}$, with an adversary that never looks at the
# forecasts, and an upper bound of $T^{2/3 - \varepsilon}$ for a small positive $\varepsilon$. Both come
# from the game with reuse. Their upper bound also ends the talk's hope that the pair $(1, 1)$, worth an
# exponent of $3/5$, is admissible. We read their abstract, and have not implemented either result.
#
# ## Exercises
#
# **1. Two rounds.** With forecasts of 0, $1/2$ and 1 only, show that the minimax error for $T = 2$ is
# at most $3/4$.
#
# :::{dropdown} Solution
# Say $1/2$ first, and suppose that a one comes, so $G_{1/2} = 1/2$. If you say $1/2$ again, you end
# with an error of 0 after a zero and 1 after a one. If you say 1, you end with $3/2$ or $1/2$. Saying
# $1/2$ with probability $q$ gives $3(1 - q)/2$ after a zero, and $(1 + q)/2$ after a one. These are
# equal at $q = 1/2$, where both are $3/4$.
# :::
#
# **2. Why the staircase has $T^{1/3}$ steps.** A staircase has $r$ steps. A forecaster may tell the
# truth, or round the truth to one of only $m$ values. What does each cost, and which $r$ is hardest?
#
# :::{dropdown} Solution
# Truth costs $r$ random walks of $T/r$ steps, or about $\sqrt{rT}$. Rounding to $m < r$ values costs
# $\sqrt{mT}$, and a bias of up to $T/m$ if the rounding errors do not cancel. Those two balance at
# $m = T^{1/3}$. So steps beyond that number are simply rounded away, and fewer steps make truth cheaper.
# But a forecaster who knows the staircase can make the rounding errors cancel. That is a cover-up, and it
# is why the staircase proves no lower bound.
# :::
#
# **3. One bin more.** Against fair coins, does the randomised forecaster do better with 20 bins or with
# 21? Guess first. The folded cell has the answer.


# %% tags=["hide-cell"]
def on_coins(rng, bins):
    return {"error": cal.play(cal.FosterForecaster(bins), cal.Coin(), 8000, rng).error}


for bins, error in lab.replicate(on_coins, 10, bins=[20, 21]).groupby("bins").error:
    print(f"{bins} bins: mean error {error.mean():.0f}")
print(
    "With an odd number, the true 1/2 is a midpoint. With an even one, it is an edge."
)

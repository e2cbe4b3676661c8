# %% [markdown]
# # Learning from truncated data
#
# *After {cite:t}`lee2024`, and the authors' talk at FOCS 2024.*
#
# Were quasars brighter long ago? Plot those in a catalogue, and the distant ones, whose light is
# oldest, are plainly the brightest. But a telescope sees only what is bright enough on arrival. The
# faint, distant quasars are missing, and nothing in the catalogue says how many.
#
# That is **truncation**: a row is recorded only if it falls in some set. Armies measured only the
# men who were tall enough to join, and surveys of wages reach only those who work. Often nobody
# wrote the rule down. **Can we recover the whole population without knowing what was cut?** If the
# population has a known form and the cut is not too intricate, we can.

# %% tags=["parameters", "hide-input"]
seed = 0  # The root of every random stream, from 0 to 4294967295.
effort = 1.0  # A multiplier on the number of replicates, from 0.01 to 1000.
survivors = 10000  # The usual number of rows that are seen, from 10000 to 200000.

# %% tags=["hide-input"]
from itertools import combinations_with_replacement, product

import numpy as np
import pandas as pd
from scipy.spatial import ConvexHull
from scipy.special import eval_hermitenorm, gammaln
from scipy.stats import kstwo, norm, truncnorm

from beyondiid import datasets
from beyondiid import truncation as tr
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
    near,
    summarise,
)

lab = Lab("truncation", seed, effort)
GREY = "#C8C8C8"

# The logs of distance and of luminosity. What arrives falls with the distance squared.
SKY = np.zeros(2), np.diag([0.25, 0.5]) ** 2


def telescope(mass):
    return tr.Halfspace([-2, 1], 0.5**0.5 * norm.isf(mass))


def trend(survival, X):
    model = tr.TruncatedGaussian(survival).fit(X)
    slope = model.covariance_[0, 1] / model.covariance_[0, 0]
    return {"slope": slope, "intercept": model.mean_[1] - slope * model.mean_[0]}


def survey(rng, percent):
    rule = telescope(percent / 100)
    X = tr.make_truncated_gaussian(100_000, rule, *SKY, random_state=rng)
    yield {"line": "limit", "slope": 2.0, "intercept": rule.offset}
    yield {"line": "Least squares", **trend(tr.Box(), X)}
    yield {"line": "This chapter", **trend("halfspace", X)}


quasars = tr.make_truncated_gaussian(1200, tr.Box(), *SKY, random_state=lab.rng("sky"))
quasars = pd.DataFrame(quasars, columns=["distance", "luminosity"])
lines = lab.replicate(survey, percent=[95, 80, 65, 50, 35, 20, 10])


@lab.figure(
    "truncation-opening",
    pd.concat([lines.drop(columns="replicate"), quasars]),
    caption="Simulated quasars, whose luminosity has nothing to do with their distance. The "
    "telescope sees only the dark ones; the slider sets its sensitivity. Least squares on "
    "100,000 seen quasars finds a steep trend. This chapter's estimator gets the same rows, is "
    "not told where the limit lies, and finds none.",
    alt="A round cloud of points, of which only those above a diagonal line are dark. The least "
    "squares line rises through the dark points. The corrected line is flat, like the truth.",
    height=3.8,
    slider=Slider("percent", "Per cent of quasars seen", still=35),
)
def _(figure, table):
    axes, across = figure.subplots(), np.array([-0.8, 0.8])
    fits, points = (
        table.dropna(subset="line").set_index("line"),
        table[table.line.isna()],
    )
    heights = {
        name: row.intercept + row.slope * across for name, row in fits.iterrows()
    }
    seen = points.luminosity - 2 * points.distance >= fits.intercept["limit"]
    axes.fill_between(across, -2, heights["limit"], color="#F3F3F3", linewidth=0)
    for rows, colour in (points[~seen], GREY), (points[seen], "#555555"):
        axes.plot(rows.distance, rows.luminosity, ".", color=colour, markersize=3)
    for name, colour in ("Least squares", NAIVE), ("This chapter", METHOD):
        axes.plot(across, heights[name], color=colour, linewidth=2.5, label=name)
    axes.axhline(0, color=TRUTH, linestyle="--", linewidth=1, label="Truth")
    axes.text(0.78, -1.55, "Too faint to be seen", ha="right", color="#555555")
    axes.set(
        xlabel="Log distance", ylabel="Log luminosity", xlim=across, ylim=(-1.7, 1.7)
    )
    figure.legend(loc="outside upper center", ncols=3)


# %% [markdown]
# ## The model
#
# A population follows a Gaussian $\mathcal{N}(\mu^*, \Sigma^*)$ in $d$ dimensions. We see $n$ of
# its members, all from inside a **survival set** $S^*$. They have the density
#
# $$
# \frac{\varphi_{\mu^*, \Sigma^*}(x)}{\alpha} \; \mathbf{1}\{x \in S^*\},
# $$ (truncation-density)
#
# where $\alpha$ is the **mass** of $S^*$, the share that survives. We are not told $\alpha$, and
# assume only that it is not tiny: the talk says at least 1%. This is harder than *censoring*, where
# we would know that a row exists and only its value is hidden. We measure error by **total
# variation**, the most by which our Gaussian and the true one disagree on the chance of any event.
#
# Ignoring the cut gives a bias that no amount of data removes. For the quasars we can write it down.
# With $\gamma = \Phi^{-1}(1 - \alpha)$ and $\lambda = \varphi(\gamma) / \alpha$, the cut removes
# the share $\delta = \lambda (\lambda - \gamma)$ of the variance across its edge, and least squares
# tends to the slope $2 \delta / (2 - \delta)$, which the table tests. Here and below, `tr` is
# {mod}`beyondiid.truncation`, and `tr.Box()` is the whole space, which gives the naive fit.


# %%
def slopes(rng, n):
    X = tr.make_truncated_gaussian(n, telescope(0.5), *SKY, random_state=rng)
    return {"naive": trend(tr.Box(), X)["slope"], **trend("halfspace", X)}


trends = lab.replicate(slopes, times=10, n=[1000, 4000, 16000, 64000])
false_slope = 2 * (2 / np.pi) / (2 - 2 / np.pi)  # at α = 1/2, δ is 2/π

# %% tags=["hide-input"]
by_size = {
    name: summarise(trends, column, by="n")
    for name, column in (("Least squares", "naive"), ("This chapter", "slope"))
}
lab.table(
    pd.DataFrame({name: rows.set_index("n")["mean"] for name, rows in by_size.items()})
    .rename(index="{:,}".format)
    .rename_axis("Quasars seen"),
    digits=2,
)
lab.claim(
    "bias",
    "In a flux-limited survey with no true trend, least squares finds one, and it does not fade "
    "as the sample grows.",
    quantity="The mean slope at each of four sample sizes, when half of the quasars are seen",
    # One slope from 1,000 rows has a standard error of 0.056.
    expected=near(false_slope, 4 * 0.056 / np.sqrt(len(trends) / 4)),
    measured=by_size["Least squares"],
    control=("The corrected slope", by_size["This chapter"]),
    figure="truncation-opening",
    digits=2,
)

# %% [markdown]
# ## When the set is known
#
# Write the Gaussian as an exponential family, with density proportional to $e^{\theta^\top t(x)}$.
# The statistics $t(x)$ are the coordinates and their products. Cutting it to a set $S$ gives another
# exponential family, so the negative log-likelihood of a row is still convex:
#
# $$
# L(\theta) = \log \int_S e^{\theta^\top t(u)} \, du - \theta^\top \bar t .
# $$ (truncation-likelihood)
#
# Here $\bar t$ is the mean of $t$ over the rows. The gradient is $\mathbb{E}_\theta[t \mid S] -
# \bar t$. So the fit is the Gaussian that, *once cut*, has the mean and covariance of the data.
#
# :::{prf:theorem} A known set; Daskalakis, Gouleakis, Tzamos and Zampetakis, as the talk recalls it
# :label: thm-truncation-known
#
# Suppose that we can ask whether any point is in $S^*$, and that $\alpha$ is a constant. Then about
# $d^2 / \varepsilon^2$ rows and polynomial time give a Gaussian within $\varepsilon$ of the truth in
# total variation.
# :::
#
# **The idea of the proof.** Draw from the current Gaussian until a point lands in $S^*$. Its $t$,
# less $\bar t$, is an unbiased gradient, and we never need the integral. Start from the naive fit,
# and project each step back to a region around it. There the set keeps some mass, so the draws are
# cheap, and $L$ is strongly convex, so stochastic gradient descent (SGD) converges.
#
# That is `solver="sgd"`. Our default takes the integral over fixed points placed around the *data*,
# and then uses Newton's method. For a halfspace we can also compute the Cramér–Rao bound, the least
# error that any unbiased estimator can have in large samples, and so hold both solvers to a number.
# In the code, `draw` simulates survivors from a fixed, correlated Gaussian, and `error` fits them and
# returns the total variation from it.


# %% tags=["hide-input"]
def population(d):
    return np.zeros(d), 0.5 ** abs(np.subtract.outer(range(d), range(d)))


def halfspace(d, mass):
    return tr.Halfspace(np.ones(d), norm.isf(mass) * population(d)[1].sum() ** 0.5)


def draw(n, survival, d, rng):
    return tr.make_truncated_gaussian(n, survival, *population(d), random_state=rng)


def error(X, survival, **options):
    """The fit's total variation from the truth. A refusal counts as the worst, 1."""
    try:
        model = tr.TruncatedGaussian(survival, **options).fit(X)
    except ValueError:
        return 1.0
    return tr.total_variation(*population(X.shape[1]), model.mean_, model.covariance_)


def least_error(n, d, mass):
    """The Cramér–Rao bound for a halfspace, as a total variation."""
    m1, m2, m3, m4 = (truncnorm.moment(k, norm.isf(mass), np.inf) for k in (1, 2, 3, 4))
    mixed = m3 - m1 * m2
    across = np.linalg.inv([[m2 - m1**2, mixed], [mixed, m4 - m2**2]]).diagonal() @ [
        1,
        2,
    ]
    along = (d - 1) * (1 + m2) / (m2 - m1**2) + d * (d - 1) / 2
    return 2 * norm.cdf(np.sqrt((across + along) / n) / 2) - 1


# %%
def with_known_set(rng, case):
    n, d, mass = case
    survival = halfspace(d, mass)  # the sum of the coordinates exceeds a level
    X = draw(n, survival, d, rng)
    yield {"fit": "Naive", "error": error(X, tr.Box())}
    yield {"fit": "Projected SGD", "error": error(X, survival, solver="sgd")}
    yield {"fit": "Newton", "error": error(X, survival)}


cases = [(n, 2, 0.5) for n in (survivors // 10, survivors, 4 * survivors)]
cases += [(survivors, d, 0.5) for d in (5, 12)]
cases += [(survivors, 2, mass) for mass in (0.1, 0.01)]
known = lab.replicate(with_known_set, times=4, case=cases)

# %% tags=["hide-input"]
known[["n", "d", "mass"]] = known.case.tolist()
known = summarise(known, "error", by=["fit", "n", "d", "mass"], log=True)
known["bound"] = [least_error(*row) for row in known[["n", "d", "mass"]].to_numpy()]


def plain_ticks(axis, ticks, form="{:,g}"):
    axis.set_ticks(ticks, map(form.format, ticks))
    axis.set_ticks([], minor=True)


@lab.figure(
    "truncation-known",
    known,
    caption=f"Error with a known halfspace. From {survivors:,} rows, two columns and a mass of "
    "one half, each panel varies one thing. Lines are geometric means, with a 95% band for SGD. "
    "Both solvers follow the Cramér–Rao bound, which is on the root mean square and so can lie "
    "above a geometric mean. A small mass costs a large constant factor.",
    alt="Three log-log panels. The naive error is high and flat. The two solvers follow a dashed "
    "line that falls with the rows, and rises with the columns and as the mass shrinks.",
)
def _(figure, table):
    usual = {"n": survivors, "d": 2, "mass": 0.5}
    labels = {"n": "Rows, n", "d": "Columns, d", "mass": "Mass, α"}
    panels = figure.subplots(1, 3, sharey=True)
    for axes, varied in zip(panels, usual, strict=True):
        fixed = [table[key] == value for key, value in usual.items() if key != varied]
        fits = dict(list(table[fixed[0] & fixed[1]].groupby("fit")))
        sgd = fits["Projected SGD"]
        band(axes, sgd, varied, METHOD, marker="o", label="Projected SGD")
        for name, colour in ("Newton", RIVALS[1]), ("Naive", NAIVE):
            axes.plot(sgd[varied], fits[name]["mean"], "s-", color=colour, label=name)
        axes.plot(sgd[varied], sgd.bound, "--", color=TRUTH, linewidth=1, label="Bound")
        axes.set(xscale="log", yscale="log", xlabel=labels[varied], ylim=(0.002, 1.2))
        plain_ticks(axes.xaxis, sgd[varied].tolist())
    plain_ticks(panels[0].yaxis, [0.01, 0.1, 1])
    panels[0].set_ylabel("Total variation")
    panels[2].invert_xaxis()
    entries = panels[0].get_legend_handles_labels()
    figure.legend(*entries, loc="outside upper center", ncols=4)


over_bound = (known["mean"] / known.bound).groupby(known.fit)
lab.claim(
    "known-set",
    "With the set known, projected SGD learns the Gaussian with an error of order d/√n, down to "
    "a mass of 1%.",
    quantity="Its error over the Cramér–Rao bound, in each of seven settings",
    expected=at_most(3),
    measured=over_bound.get_group("Projected SGD"),
    control=("The naive fit", over_bound.get_group("Naive")),
    figure="truncation-known",
    digits=1,
)

# %% [markdown]
# ## When the set is slightly wrong
#
# Now suppose that nobody tells us $S^*$. The plan is obvious: learn a set $S$, and use it in
# {eq}`truncation-likelihood`. But if a single row lies outside $S$, its density is zero under every
# Gaussian, and the negative log-likelihood is infinite everywhere.
#
# The repair is to **perturb the likelihood**, by using only the rows inside $S$. If $S$ lies within
# $S^*$, those rows are an exact sample of the Gaussian cut to $S$, and nothing is lost but rows. If
# $S$ spills outside $S^*$, the fit must explain an empty region, and it bends to do so.


# %%
def with_moved_edge(rng):
    truth = halfspace(2, 0.5)
    X = draw(100_000, truth, 2, rng)
    for shift in -0.3, -0.1, -0.03, 0, 0.03, 0.1, 0.3:  # in standard deviations
        moved = tr.Halfspace(truth.normal, shift * np.sqrt(3))
        inside = moved.contains(X)
        model = tr.TruncatedGaussian(moved).fit(X[inside])
        yield {
            "shift": shift,
            "impossible": np.isinf(model.score_samples(X)).sum(),
            "error": tr.total_variation(*population(2), model.mean_, model.covariance_),
        }


moved = lab.replicate(with_moved_edge, times=5)

# %% tags=["hide-input"]
by_shift = summarise(moved, "error", by="shift", log=True)
by_shift["bound"] = [
    least_error(200_000 * mass, 2, mass) for mass in norm.sf(by_shift["shift"].clip(0))
]


@lab.figure(
    "truncation-wrong-set",
    by_shift,
    caption="Error of the perturbed likelihood when the edge of a halfspace is misplaced, with "
    "100,000 rows: geometric means and a 95% band. A set that is too small costs a little "
    "variance. One that is too large, even by 0.03 standard deviations, causes bias.",
    alt="Error on a log scale against the edge's shift. It is high on the left, where the set is "
    "too large, plunges at zero, and stays low on the right.",
    height=2.8,
)
def _(figure, table):
    axes, inner = figure.subplots(), table[table["shift"] >= 0]
    band(axes, table, "shift", METHOD, marker="o", label="Perturbed likelihood")
    axes.plot(
        inner["shift"], inner.bound, "--", color=TRUTH, linewidth=1, label="Bound"
    )
    axes.axvspan(-0.32, 0, color="#F3F3F3", zorder=0)
    axes.text(-0.16, 0.0017, "Set too large", ha="center", color="#555555")
    axes.text(0.16, 0.0017, "Set too small", ha="center", color="#555555")
    axes.set(
        yscale="log", ylabel="Total variation", xlim=(-0.32, 0.32), ylim=(0.0013, 0.6)
    )
    axes.set_xlabel("Inward shift of the edge, in standard deviations")
    plain_ticks(axes.yaxis, [0.003, 0.01, 0.03, 0.1, 0.3])
    axes.legend(loc="upper right")


shifted = (by_shift["mean"] / by_shift.bound).groupby(np.sign(by_shift["shift"]))
lab.claim(
    "wrong-set",
    "With a set that is too small, the perturbed likelihood still recovers the Gaussian.",
    quantity="Its error over the Cramér–Rao bound for the rows kept, at three inward shifts",
    expected=at_most(3),
    measured=shifted.get_group(1),
    control=("The same shifts outwards", shifted.get_group(-1)),
    figure="truncation-wrong-set",
    digits=1,
)
lab.claim(
    "wrong-set.infinite",
    "With a set that is too small, the plain negative log-likelihood is infinite.",
    quantity="Rows of zero density, at the same shifts",
    expected=at_least(1),
    measured=moved.impossible[moved["shift"] > 0],
    control=("The true set", moved.impossible[moved["shift"] == 0]),
    digits=0,
)

# %% [markdown]
# Remember the asymmetry. **When in doubt, make the set smaller.**
#
# ## Halfspaces and boxes
#
# :::{prf:theorem} Simple sets; the talk's Theorem 2
# :label: thm-truncation-simple
#
# Let $S^*$ be an unknown halfspace or an unknown axis-aligned box, of constant mass. With time and
# rows polynomial in $d / \varepsilon$ we can find a Gaussian that is, with probability 99%, within
# $\varepsilon$ of the truth in total variation.
# :::
#
# **The idea of the proof.** For a box, take the smallest box around the rows. It lies inside $S^*$,
# and each of its $2d$ faces misses about one row's worth of mass.
#
# For a halfspace $\{w^\top x \ge \tau\}$, look at the moments. Only one direction is cut. Put
# $v = \Sigma^* w / \sqrt{w^\top \Sigma^* w}$, and take $\gamma$, $\lambda$ and $\delta$ as for the
# quasars. Then the survivors have
#
# $$
# \begin{aligned}
# \text{mean} &= \mu^* + \lambda v, \\
# \text{covariance} &= \Sigma^* - \delta \, v v^\top, \\
# \text{third moment} &= \kappa \; v \otimes v \otimes v,
# \end{aligned}
# $$ (truncation-moments)
#
# with $\kappa = \delta (2 \lambda - \gamma) - \lambda$. The first two mix the cut with the unknown
# Gaussian. But a Gaussian has no third central moment, so the third shows the cut alone. It gives
# $v$, and the inverse of the survivors' covariance turns $v$ into a multiple of $w$.

# %% tags=["hide-input"]
normal, (_, spread) = np.array([1.0, 0, 0]), population(3)
above = draw(200_000, tr.Halfspace(normal, 0), 3, lab.rng("moments"))


def moment_errors(v, sign):
    """How many standard errors each of the 19 moments lies from its formula, at α = 1/2."""
    hazard = np.sqrt(2 / np.pi)
    formulas = {
        1: np.zeros(3),
        2: spread + sign * hazard**2 * np.outer(v, v),
        3: (2 * hazard**3 - hazard) * np.einsum("i,j,k", v, v, v),
    }
    for order, formula in formulas.items():
        for index in combinations_with_replacement(range(3), order):
            terms = (above - hazard * v)[:, index].prod(axis=1)
            yield abs(terms.mean() - formula[index]) / terms.std() * len(terms) ** 0.5


lab.claim(
    "moments",
    "A halfspace shifts the mean along v, lowers the covariance along v, and leaves a third "
    "moment proportional to v ⊗ v ⊗ v, where v is along Σw.",
    quantity="The largest error of 19 moments in three dimensions, in standard errors",
    expected=at_most(4.3),
    measured=max(moment_errors(spread @ normal, -1)),
    control=(
        "The slide's shorthand read literally, with w for v and a plus sign",
        max(moment_errors(normal, 1)),
    ),
    verdict="corrected",
    digits=1,
)

# %% [markdown]
# The third moment finds the direction only to within about $1 / \sqrt{n}$. A plane tilted by that
# much and pushed out to hold every row spills outside $S^*$, and we have seen what that does. So we
# add a step. A few linear programs turn the plane until it rests on $d$ rows, as a face of their
# convex hull. Its error is then of order $d / n$, too small to matter.


# %%
def third_moment_alone(X):
    centred = X - X.mean(axis=0)
    inverse = np.linalg.inv(np.cov(X.T))
    normal = inverse @ (((centred @ inverse) * centred).sum(axis=1) @ centred)
    return tr.Halfspace(normal, (X @ normal).min() - 1e-6)


def with_simple_set(rng, kind, d):
    corner = tr.Box(np.where(np.arange(d) < 2, 0.75, -np.inf))
    truth = halfspace(d, 0.1) if kind == "halfspace" else corner  # each keeps a tenth
    X = draw(survivors, truth, d, rng)
    sets = {"Naive": tr.Box(), "Set known": truth, "Set learnt": kind}
    if kind == "halfspace":
        sets["Third moment alone"] = third_moment_alone(X)
    return [{"fit": name, "error": error(X, each)} for name, each in sets.items()]


kinds = ["halfspace", "box"]
simple = lab.replicate(with_simple_set, times=8, kind=kinds, d=[2, 5, 10, 20])

# %% tags=["hide-input"]
simple = summarise(simple, "error", by=["kind", "fit", "d"])


@lab.figure(
    "truncation-simple-sets",
    simple,
    caption=f"Mean error from {survivors:,} rows when a tenth of the population survives, with 95% "
    "bands. Learning the set costs almost nothing: its curve lies on that of the known set. The "
    "third moment needs the further step, more so with more columns.",
    alt="Two panels of error against the number of columns. In both, the learnt and known curves "
    "coincide far below the naive one. On the left, the third moment alone climbs away from them.",
)
def _(figure, table):
    panels = figure.subplots(1, 2, sharey=True)
    colours = {"Naive": NAIVE, "Third moment alone": RIVALS[0], "Set learnt": METHOD}
    for axes, kind in zip(panels, kinds, strict=True):
        fits = dict(list(table[table.kind == kind].groupby("fit")))
        for name in (name for name in colours if name in fits):
            band(axes, fits[name], "d", colours[name], marker="o", label=name)
        told = fits["Set known"]
        axes.plot(
            told.d, told["mean"], "--", color=TRUTH, linewidth=1, label="Set known"
        )
        axes.set(
            title=f"Unknown {kind}", xlabel="Columns, d", xscale="log", ylim=(0, 1)
        )
        plain_ticks(axes.xaxis, [2, 5, 10, 20])
    panels[0].set_ylabel("Total variation")
    entries = panels[0].get_legend_handles_labels()
    figure.legend(*entries, loc="outside upper center", ncols=4)


means = simple.pivot(index=["kind", "d"], columns="fit", values="mean")
over_known = means.div(means["Set known"], axis=0)
for kind, control in ("halfspace", "Third moment alone"), ("box", "Naive"):
    lab.claim(
        kind,
        f"An unknown {kind} can be learnt from the survivors alone, so well that the Gaussian "
        "needs hardly more rows than with the set known.",
        quantity="Mean error with the set learnt over that with it known, for 2 to 20 columns",
        expected=at_most(1.4),
        measured=over_known.loc[kind, "Set learnt"],
        control=(
            control.replace("Naive", "The naive fit"),
            over_known.loc[kind, control],
        ),
        figure="truncation-simple-sets",
        digits=2,
    )

# %% [markdown]
# ## General sets
#
# The **Gaussian surface area** $\Gamma(S)$ is the area of the boundary of $S$, weighted by the
# Gaussian density. It is at most $1 / \sqrt{2 \pi}$ for a halfspace, and large for a set with a
# long, wrinkled edge.
#
# :::{prf:theorem} General sets; the talk's Theorem 1
# :label: thm-truncation-general
#
# Let $S^*$ be unknown, with constant mass and surface area $\Gamma$. In time
# $d^{\,\mathrm{poly}(\Gamma / \varepsilon)}$ we can find a Gaussian that is, with probability 99%,
# within $\varepsilon$ of the truth in total variation. Its covariance need not be diagonal.
# :::
#
# We have the second half of the proof, the perturbed likelihood. The first half is to learn the set,
# and it takes four steps.
#
# ### Positive examples are not enough
#
# We see only points *inside* the set. The talk recalls Natarajan's result that almost no class of
# sets can be learnt that way, if the distribution may be anything. A learner that never sees a
# negative example cannot tell where those are common. So it must accept only what every consistent
# set accepts. For boxes that is the bounding box, which is fine. For halfspaces it is the convex
# hull, and if the points lie on an arc, every new one falls outside it.

# %% tags=["hide-input"]
rng = lab.rng("positives")


def missed_on_an_arc(n):
    angles = rng.uniform(0, np.pi, n + 200)
    points = np.c_[np.cos(angles), np.sin(angles), np.ones(n + 200)]
    faces = ConvexHull(points[:n, :2]).equations
    return ((points[n:] @ faces.T).max(axis=1) > 0).mean()


def missed_in_a_cube(n):
    return np.mean(1 - np.ptp(rng.random((400, n, 5)), axis=1).prod(axis=1))


missed = pd.DataFrame(
    {
        "Hull, on an arc": missed_on_an_arc(n),
        "Box, in a 5-cube": missed_in_a_cube(n),
        "Box, in theory": 1 - (1 - 2 / (n + 1)) ** 5,
    }
    for n in (10, 100, 1000)
).set_axis(pd.Index(["10", "100", "1,000"], name="Positives seen"))
lab.table(missed)
lab.claim(
    "positive-only",
    "Free of any assumption on the distribution, positive examples alone cannot teach even "
    "halfspaces in the plane: the only safe rule misses new positives, however many it has seen.",
    quantity="The share of new positives that the hull misses, on an arc",
    expected=at_least(0.99),
    measured=missed["Hull, on an arc"],
    control=("The safe rule for boxes", missed["Box, in a 5-cube"]),
    verdict="illustrated",
)

# %% [markdown]
# ### The naive fit is close enough
#
# Unlabelled draws from the whole population would do in place of negatives: where they are common
# and survivors are not, we are outside the set. We have none. But the naive Gaussian $P_0$, with
# the survivors' mean and covariance, is a usable substitute for the true one, $P^*$. There is a
# constant $C$, polynomial in $1 / \alpha$, such that every event $T$ has
#
# $$
# \begin{aligned}
# P^*(T) &\le e^{C} \, P_0(T)^{1/C}, \\
# P^*(T) &\ge e^{-C} \, P_0(T)^{C}.
# \end{aligned}
# $$ (truncation-close)
#
# So what is rare under one is rare under the other. In our copy of the slides the second line has no
# exponent, and then it fails whenever the cut *widens* the data. We keep $|x| > 1$ in one dimension,
# and find the least $C$ that serves for all tails out to a given distance.

# %% tags=["hide-input"]
widened = draw(
    survivors, tr.Intervals([(-np.inf, -1), (1, np.inf)]), 1, lab.rng("close")
)


def least_constants(reach):
    t = np.linspace(0, reach, 1001)
    true = np.tile(-norm.logsf(t), 2)
    naive = norm(widened.mean(), widened.std())
    rough = -np.r_[naive.logsf(t), naive.logcdf(-t)]
    first = (np.sqrt(true**2 + 4 * rough) - true) / 2
    return {
        "With the exponent": max(first.max(), (true / (1 + rough)).max()),
        "Without it": max(first.max(), (true - rough).max()),
    }


constants = pd.DataFrame({str(t): least_constants(t) for t in (5, 20, 80)}).T
lab.table(constants.rename_axis("Tails out to"), digits=1)
growth = constants.loc["80"] / constants.loc["20"]
lab.claim(
    "closeness",
    "The Gaussian fitted to the survivors is C-close to the truth, provided that both sides of "
    "the definition have an exponent.",
    quantity="The growth of the least C, from tails out to 20 standard deviations to 80",
    expected=at_most(1.1),
    measured=growth["With the exponent"],
    control=("The lower bound without its exponent", growth["Without it"]),
    verdict="corrected",
    digits=2,
)

# %% [markdown]
# ### A polynomial can stand for the set
#
# Under a Gaussian, the best polynomial of degree $k$ approximates a set's indicator with a mean
# squared error of order $\Gamma / \sqrt{k}$. That is where the surface area comes in, and why the
# time is $d^k$ with $k$ polynomial in $\Gamma / \varepsilon$.
#
# There is a catch. Our examples are a mixture of survivors and draws from $P_0$, and one polynomial
# must be good for both. The paper passes through a **bridge**, a log-concave distribution that is
# close to each. We use a wider Gaussian between $P^*$ and $P_0$. It has at least a fixed fraction of
# either density everywhere, so a polynomial that is good under it is good under both.

# %% tags=["hide-input"]
bridge = norm(0.4, 1.25)
measures = {
    "Bridge": bridge,
    "Truth": norm(),
    "Naive fit": norm(np.sqrt(2 / np.pi), np.sqrt(1 - 2 / np.pi)),
}


def hermite(degrees, x):
    k = np.asarray(degrees)[:, None]
    standard = (x - bridge.mean()) / bridge.std()
    return eval_hermitenorm(k, standard) * np.exp(-gammaln(k + 1) / 2)


def approximation_errors(name, edges):
    """For the set that starts at the first edge, stops at the second, and so on."""
    k, x, signs = (
        np.arange(129),
        np.arange(-10, 10, 0.004) + 0.002,
        np.resize([1, -1], len(edges)),
    )
    slopes = hermite(k[:-1], edges) @ (signs * bridge.pdf(edges)) * bridge.std()
    terms = np.r_[signs @ bridge.sf(edges), slopes / np.sqrt(k[1:])]
    indicator = np.searchsorted(edges, x) % 2
    misses = (np.cumsum(terms[:, None] * hermite(k, x), axis=0) - indicator) ** 2
    for degree, (label, measure) in product([4, 8, 16, 32, 64, 128], measures.items()):
        miss = misses[degree] @ measure.pdf(x) * 0.004
        if label == "Bridge":  # Exactly, by Parseval's identity.
            miss = terms[0] - np.sum(terms[: degree + 1] ** 2)
        yield {"set": name, "measure": label, "degree": degree, "error": miss}


approximations = pd.DataFrame(
    [
        *approximation_errors("Half-line", np.zeros(1)),
        *approximation_errors("Fine comb", np.linspace(-8, 8, 161)),
    ]
)


@lab.figure(
    "truncation-approximation",
    approximations,
    caption="Mean squared error of the polynomial that best approximates a set under the bridge. "
    "For a half-line it falls as $1/\\sqrt{k}$, under the truth and the naive fit too; the dashed "
    "line is $\\Gamma / (\\pi \\sqrt{k})$, the limit under the bridge. For a comb with teeth 0.1 "
    "wide, whose surface area is large, these degrees achieve nothing.",
    alt="Log-log plot of error against degree. Three lines for the half-line fall in parallel with "
    "a dashed line. The comb's line is flat at one quarter.",
    height=2.9,
)
def _(figure, table):
    axes, curves = figure.subplots(), dict(list(table.groupby(["set", "measure"])))
    comb, area = curves["Fine comb", "Truth"], bridge.pdf(0) * bridge.std()
    axes.plot(
        comb.degree, comb.error, "s-", color=RIVALS[2], label="Comb, under the truth"
    )
    for name, colour in zip(measures, [METHOD, TRUTH, NAIVE], strict=True):
        rows, label = curves["Half-line", name], f"Half-line, under the {name.lower()}"
        axes.plot(rows.degree, rows.error, "o-", color=colour, label=label)
    limit = area / np.pi / np.sqrt(comb.degree)
    axes.plot(comb.degree, limit, "--", color=TRUTH, linewidth=1, label="Theory")
    axes.set(
        xscale="log", yscale="log", xlabel="Degree, k", ylabel="Mean squared error"
    )
    plain_ticks(axes.xaxis, comb.degree.tolist())
    plain_ticks(axes.yaxis, [0.01, 0.03, 0.1, 0.3])
    figure.legend(loc="outside right center")


wide = approximations.pivot(index=["set", "measure"], columns="degree", values="error")
rates = np.log(wide[128] / wide[16]) / np.log(8)
lab.claim(
    "approximation",
    "One polynomial of degree k approximates a set of small surface area with a squared error of "
    "order 1/√k, under the truth, the naive fit and a bridge between them.",
    quantity="The exponent of k for a half-line, under each of the three",
    expected=near(-0.5, 0.1),
    measured=rates["Half-line"],
    control=("The comb", rates["Fine comb"]),
    figure="truncation-approximation",
    verdict="illustrated",
    digits=2,
)

# %% [markdown]
# ### Regression finds the polynomial
#
# Take draws from $P_0$. Label them 0 and the survivors 1, and give the draws a small share $\rho$ of the
# weight. Inside $S^*$ the ones then outweigh the zeros, and outside there are only zeros. So the best
# classifier is $S^*$ itself, and the draws that fall inside it are merely noise in the labels. Fitting
# a polynomial by least *absolute* error, and thresholding it, tolerates such noise. This is **L1
# regression**, and {class}`~beyondiid.truncation.L1Learner` is our reconstruction of it.
#
# The theorem lets the degree grow as $\varepsilon$ shrinks. At the degrees that a computer can
# afford, the learnt set is roughly right and spills over, which is the one mistake that we cannot
# afford. So we built a second learner, around the asymmetry. It fits the density
#
# $$
# e^{\theta^\top t(x)} \; \operatorname{sigmoid} \big( g(x) \big),
# $$ (truncation-gate)
#
# a Gaussian times a soft **gate**, with a polynomial $g$. The Gaussian factor explains where the data
# thin out, which leaves $g$ to explain only where they stop. We keep the region where the gate is
# wide open, and test the fit on held-out rows. If it fails, a further gate cuts away what the first
# let through.
#
# A polynomial follows a crease badly. So the library's default, `survival="unknown"`, first tries
# sets with flat faces, which it finds on the rows' convex hull: a halfspace, a box and a polytope.
# It turns to the gates only if these fail the same tests.

# %%
shapes = {
    "Disc": tr.Ball([1.5, 0], 1.8),
    "Wedge": tr.Halfspace([1, 0.3], -0.5) & tr.Halfspace([-0.2, 1], -0.4),
    "Two discs": tr.Ball([1.5, 0.5], 1.3) | tr.Ball([-1, 1.5], 1.3),
    "Thin ring": tr.Ball([0.7, 0], 1.55) & ~tr.Ball([0.7, 0], 1.3),
}
learners = {
    "L1, ρ = 0.2": tr.L1Learner(degree=8, unlabelled_weight=0.2, rows=1000),
    "L1, ρ = 0.05": tr.L1Learner(degree=8, unlabelled_weight=0.05, rows=1000),
    "Default": "unknown",
}

# %% tags=["hide-input"]
pixels = np.stack(
    np.meshgrid(np.linspace(-4, 4, 200), np.linspace(-4, 4, 100)), axis=-1
)


def with_general_set(rng, shape):
    truth = shapes[shape]
    X, everyone = draw(survivors, truth, 2, rng), draw(10_000, tr.Box(), 2, rng)
    for name, survival in {"Naive": tr.Box(), **learners, "Set known": truth}.items():
        try:
            model = tr.TruncatedGaussian(survival).fit(X)
        except ValueError:
            yield {"fit": name, "error": 1.0, "misclassified": 1.0}
            continue
        flat, learnt = pixels.reshape(-1, 2), model.survival_
        yield {
            "fit": name,
            "error": tr.total_variation(*population(2), model.mean_, model.covariance_),
            "misclassified": np.mean(
                learnt.contains(everyone) != truth.contains(everyone)
            ),
            "picture": truth.contains(flat) + 2 * learnt.contains(flat).astype("int8"),
        }


general = lab.replicate(with_general_set, times=4, shape=shapes)
REGIONS = {
    "Neither": "white",
    "True set, left out": GREY,
    "Learnt, outside the true set": NAIVE,
    "Learnt, inside it": METHOD,
}
pictured = general[general.fit.isin(["L1, ρ = 0.2", "Default"])].dropna(
    subset="picture"
)
runs = pd.DataFrame(
    {"shape": row.shape, "fit": row.fit, "first_pixel": at, "region": row.picture[at]}
    for row in pictured.drop_duplicates(["shape", "fit"]).itertuples()
    for at in np.flatnonzero(np.diff(row.picture, prepend=-1))
)


@lab.figure(
    "truncation-learnt-sets",
    runs,
    caption="Four sets in the square from −4 to 4, as learnt by L1 regression of degree 8 (top) "
    "and by the default (bottom). Orange is spill, which biases the fit wherever the population "
    "has mass. Grey is left out, which costs only rows. The CSV lists runs of pixels, 200 to a "
    "line.",
    alt="Two rows of four pictures. In the top row, large orange areas surround the blue sets. In "
    "the bottom row the blue sets lose some grey patches, and have almost no orange.",
    height=4.1,
)
def _(figure, table):
    from matplotlib.colors import ListedColormap
    from matplotlib.patches import Patch

    panels, colours = figure.subplots(2, 4), ListedColormap(list(REGIONS.values()))
    for (shape, fit), rows in table.groupby(["shape", "fit"]):
        axes = panels[int(fit == "Default"), list(shapes).index(shape)]
        image = np.repeat(rows.region, np.diff([*rows.first_pixel, 20_000])).to_numpy()
        style = {"origin": "lower", "aspect": 2, "interpolation": "none"}
        axes.imshow(image.reshape(100, 200), colours, vmin=0, vmax=3, **style)
    for axes in panels.flat:
        axes.set(xticks=[], yticks=[])
        axes.spines[:].set(visible=True, color=GREY)
    for axes, shape in zip(panels[0], shapes, strict=True):
        axes.set_title(shape)
    panels[0, 0].set_ylabel("L1 regression")
    panels[1, 0].set_ylabel("Default")
    keys = [Patch(color=colour, label=name) for name, colour in REGIONS.items()]
    figure.legend(handles=keys[:0:-1], loc="outside lower center", ncols=3)


wrongly = summarise(general, "misclassified", by=["fit", "shape"]).set_index(
    ["fit", "shape"]
)
lab.claim(
    "positive-unlabeled",
    "Survivors, with unlabelled draws from the naive fit, are enough for L1 polynomial regression "
    "to learn most of a set.",
    quantity="The share of the population that it misclassifies, for the disc and the wedge",
    expected=at_most(0.2),
    measured=wrongly.loc["L1, ρ = 0.2"].loc[["Disc", "Wedge"]],
    control=(
        "Accepting everything, as it does without the draws",
        wrongly.loc["Naive"].loc[["Disc", "Wedge"]],
    ),
    figure="truncation-learnt-sets",
    verdict="illustrated",
    digits=2,
)

typical = np.exp(np.log(general.error).groupby([general["shape"], general.fit]).mean())
typical = typical.unstack().loc[list(shapes), ["Naive", *learners, "Set known"]]
against_known = np.exp(np.log(typical.div(typical["Set known"], axis=0)).mean())
lab.quote(
    l1_ratio=f"{against_known[list(learners)[:2]].min():.0f}",
    default_ratio=f"{against_known['Default']:.1f}",
)

# %% [markdown]
# What matters in the end is the Gaussian. The table gives its total variation from the truth, as a
# geometric mean over replicates in which a refusal counts as 1.

# %% tags=["hide-input"]
lab.table(typical.rename_axis(index="Set", columns=None), digits=2)
lab.claim(
    "general-set",
    "Learning a general set, and then maximising the perturbed likelihood, recovers a Gaussian "
    "with a full covariance. We use our own learner for the set.",
    quantity="Its error over that with the set known, as a geometric mean over the four sets",
    expected=at_most(2.5),
    measured=against_known["Default"],
    control=("The naive fit", against_known["Naive"]),
    figure="truncation-learnt-sets",
    verdict="illustrated",
    digits=1,
)

# %% [markdown]
# With the better of its two weights, L1 regression has about {glue:text}`l1_ratio` times the error
# of a known set, and the default has {glue:text}`default_ratio` times. Its linear program is slow, so
# here it learns the set from only 1,000 of the rows. The
# [performance page](../book/performance.md) gives it more, and tries the default on many other shapes.
# None of this contradicts the theorem, which is about degrees far beyond eight.
#
# ## When the assumptions break
#
# ### A set with too much surface
#
# Take $\mathcal{N}(0, 1)$, and divide the line into narrow cells. Keep a part of each cell, in
# proportion to the density of $\mathcal{N}(0.5, 0.7^2)$ over that of $\mathcal{N}(0, 1)$. More than
# half of the population survives. But as the cells narrow, the survivors become an ever better
# forgery of an *uncut* sample from the second Gaussian.


# %%
def forged(rng, width, n):
    x = rng.normal(size=3 * n)
    middle = (np.floor(x / width) + 0.5) * width
    share = norm.pdf(middle, 0.5, 0.7) / norm.pdf(middle) / 1.83  # 1.83: its maximum
    return x[abs(x - middle) < share * width / 2][:n]


def is_exposed(rng, width):  # by the Kolmogorov–Smirnov test, at the 5% level
    ranks = np.sort(norm.cdf(forged(rng, width, 1000), 0.5, 0.7))
    return abs(ranks - (np.arange(1000) + 0.5) / 1000).max() + 0.0005 > critical


rng, critical = lab.rng("forgery"), kstwo.isf(0.05, 1000)
exposed = {
    width: np.mean([is_exposed(rng, width) for _ in range(300)])
    for width in (1, 0.3, 0.1, 0.01)
}

# %% tags=["hide-input"]
lab.table(
    pd.DataFrame({"Share of samples exposed": exposed})
    .rename(index="{:g}".format)
    .rename_axis("Width of a cell"),
    digits=2,
)
lab.claim(
    "surface-area",
    "Without a bound on the surface area, a cut Gaussian can pass for a quite different one.",
    quantity="How often a 5% test tells them apart from 1,000 rows, with the narrowest cells",
    expected=at_most(0.05 + 4 * np.sqrt(0.05 * 0.95 / 300)),
    measured=exposed[0.01],
    control=("Cells of width 1", exposed[1]),
    verdict="illustrated",
    digits=2,
)


def outcome(X):
    try:
        model = tr.TruncatedGaussian().fit(X)
    except ValueError as refusal:
        return f"Refused: {str(refusal).split(':')[0].split('.')[0]}"
    mean = model.summary().iloc[0]
    return f"A mean of {mean.estimate:z.2f} ± {mean.upper - mean.estimate:.2f}"


rng = lab.rng("broken")
everyone = draw(2 * survivors, tr.Box(), 2, rng)
some, noise = everyone[:survivors], rng.normal(size=2 * survivors)
troubles = {
    "The forgery, with cells of width 0.0001": forged(rng, 1e-4, survivors)[:, None],
    "A disc that keeps 1%": draw(survivors, tr.Ball([0, 0], 0.13), 2, rng),
    "Heavy tails, and no cut": some / np.sqrt(rng.chisquare(4, (survivors, 1)) / 4),
    "Negative values recorded as 0": np.maximum(some, 0),
    "A cut at 0, then rounding to 0.25": np.round(4 * everyone[everyone[:, 0] > 0]) / 4,
    "A cut at 0, blurred by noise of size 1": everyone[everyone[:, 0] + noise > 0],
}

# %% [markdown]
# No method can see through that, ours included. Some bound on the set's complexity is needed.
#
# ### What the default does then
#
# A fit can go wrong in two ways. The model may not fit, which a test can show. Or it may fit and say
# nothing: within a very small set every density looks flat, and a flat density suits a Gaussian of
# any width. The default checks for both. In each row below, the true mean of the first column is 0,
# and the margins are of 95% intervals.

# %% tags=["hide-input"]
outcomes = pd.DataFrame(
    {"The default's answer": {k: outcome(X) for k, X in troubles.items()}}
)
lab.table(outcomes.rename_axis("Data"))

# %% [markdown]
# The first row is the forgery at work. The last is the trouble that you are likelier to meet. When
# the chance of being seen rises *gradually*, the survivors look very like an uncut Gaussian. Only a
# slight skew gives them away, and the default tests for it. With fewer rows or more blur the skew is
# lost in the noise, and you get the naive answer. That is selection, not truncation, and it needs
# [a model of its own](selection.ipynb).
#
# ## Beyond a Gaussian's parameters
#
# Nothing in {eq}`truncation-likelihood` needs $t$ to be quadratic. The paper's general result covers
# other exponential families, and we try independent exponentials whose sum is capped at an unknown
# level.
#
# Both theorems also extend to **linear regression** with Gaussian features. Then $(x, y)$ is one
# Gaussian, and its covariance gives the slopes; that is how we treated the quasars. If the rule
# looks at $y$ alone there is a more direct way. The set is a union of intervals, which shows as gaps
# among the sorted responses, and we can use the likelihood of $y$ given $x$.

# %%
SLOPES, RATES = np.array([0.6, -0.5, 0.4, 0.3, -0.4]), np.array([1, 1.5, 2])


def compare(model, rows, truth):
    table = model.summary().iloc[rows]
    for name, column in ("This chapter", "estimate"), ("Naive", "naive"):
        misses = table[column] - truth
        score = np.mean((misses / table.std_error) ** 2)
        yield {"fit": name, "error": np.linalg.norm(misses), "score": score}


def regression(rng, n):
    gapped = tr.Intervals([(-1, 0), (1, 2.5)])
    X, y = tr.make_truncated_regression(n, gapped, SLOPES, random_state=rng)
    return compare(tr.TruncatedRegressor().fit(X, y), slice(1, -1), SLOPES)


def exponential(rng, n):
    capped = tr.Halfspace([-1, -1, -1], -2)
    X = tr.make_truncated_exponential(n, capped, RATES, random_state=rng)
    return compare(tr.TruncatedExponential().fit(X), slice(None), RATES)


sizes = [1000, 4000, 16000]
families = {
    "Regression slopes": lab.replicate(regression, times=10, n=sizes),
    "Exponential rates": lab.replicate(exponential, times=5, n=sizes),
}

# %% tags=["hide-input"]
curves = pd.concat(
    {
        name: summarise(rows, "error", ["fit", "n"], log=True)
        for name, rows in families.items()
    },
    names=["family", None],
).reset_index("family")


@lab.figure(
    "truncation-families",
    curves,
    caption="Distance from the true parameters, with the set unknown: geometric means and 95% "
    "bands. Left, a response is seen only in $[-1, 0]$ and $[1, 2.5]$. Right, three exponentials "
    "are seen only if they add up to at most 2. The dashed lines fall as $1/\\sqrt{n}$.",
    alt="Two log-log panels. In each the naive error is flat, and the corrected error falls along "
    "a dashed line.",
    height=2.9,
)
def _(figure, table):
    panels = figure.subplots(1, 2, sharey=True)
    for axes, (title, rows) in zip(
        panels, table.groupby("family", sort=False), strict=True
    ):
        for name, colour in ("Naive", NAIVE), ("This chapter", METHOD):
            curve = rows[rows.fit == name]
            band(axes, curve, "n", colour, marker="o", label=name)
        level = np.exp(np.log(curve["mean"] * curve.n**0.5).mean())
        axes.plot(curve.n, level / curve.n**0.5, "--", color=TRUTH, linewidth=1)
        axes.set(title=title, xlabel="Rows, n", xscale="log", yscale="log")
        plain_ticks(axes.xaxis, sizes)
    plain_ticks(panels[0].yaxis, [0.03, 0.1, 0.3, 1])
    panels[0].set_ylabel("Error")
    panels[0].legend(loc="upper right")


def standard_errors_off(rows):
    return rows.groupby("fit").score.mean() ** 0.5


for name, family, margin, statement in [
    ("regression", "Regression slopes", 0.35, "the slopes of a linear model"),
    ("exponential", "Exponential rates", 0.55, "the rates of independent exponentials"),
]:
    scores = standard_errors_off(families[family])
    lab.claim(
        name,
        f"With the set unknown, the method recovers {statement}, to within their standard errors.",
        quantity="Root mean squared error in standard errors, over three sample sizes",
        expected=near(1, margin),
        measured=scores["This chapter"],
        control=("The naive estimates", scores["Naive"]),
        figure="truncation-families",
        digits=2,
    )

# %% [markdown]
# ### Two open problems
#
# The talk ends by asking for polynomial time when the set is an intersection of two halfspaces, and
# for regression with features that are not Gaussian. An experiment cannot settle either. It can say
# whether ordinary instances are hard, and these are not.


# %%
def two_halfspaces(rng):
    wedge = tr.Halfspace([1, 0, 1, 0], 0) & tr.Halfspace([0, 1, -1, 1], 0)
    X = draw(survivors, wedge, 4, rng)
    return {"default": error(X, "unknown"), "one": error(X, "halfspace")}


def other_features(rng, features):
    X, y = tr.make_truncated_regression(
        survivors, tr.Box(0), SLOPES, features=features, random_state=rng
    )
    return compare(tr.TruncatedRegressor().fit(X, y), slice(1, -1), SLOPES)


wedges = lab.replicate(two_halfspaces, times=3)
others = lab.replicate(other_features, times=10, features=["uniform", "exponential"])

# %% tags=["hide-input"]
wedge_errors = np.exp(np.log(wedges[["default", "one"]]).mean())
lab.claim(
    "open-problems",
    "The default recovers a Gaussian in four dimensions from the intersection of two unknown "
    "halfspaces.",
    quantity="Total variation, as a geometric mean",
    # Over seeds it is about 0.06, give or take a factor of 1.35.
    expected=at_most(0.2),
    measured=wedge_errors["default"],
    control=("Learning a single halfspace", wedge_errors["one"]),
    verdict="illustrated",
    digits=2,
)
scores = standard_errors_off(others)
lab.claim(
    "open-problems.features",
    "Regression with an unknown cut on the response works for uniform and for skewed features.",
    quantity="Root mean squared error of the slopes, in standard errors",
    expected=near(1, 0.4),
    measured=scores["This chapter"],
    control=("Least squares", scores["Naive"]),
    verdict="illustrated",
    digits=2,
)

# %% [markdown]
# ## Real data
#
# **Macdonell's 3,000 men.** In 1902 Macdonell published the heights of 3,000 men, to the inch. We
# impose a minimum height, as an army would, and try to get back the mean of all of them. The
# rounding is a trap. The shortest *recorded* height is half an inch above the real cut, and
# {numref}`fig-truncation-wrong-set` showed how much an edge matters. So the library works with
# whole cells, whose width it can also detect.

# %%
men = datasets.load("macdonell")
true_mean = np.average(men.height_in, weights=men["count"])


def above_minimum(minimum):
    tall = men[men.height_in > minimum]
    for name, survival in ("Cut known", tr.Box(minimum)), ("Cut unknown", "unknown"):
        model = tr.TruncatedGaussian(survival, resolution=1)
        model.fit(tall[["height_in"]], sample_weight=tall["count"])
        row = {
            "minimum": minimum,
            "fit": name,
            "spread": model.covariance_[0, 0] ** 0.5,
        }
        yield row | dict(model.summary().iloc[0])


minima = np.arange(60, 66) + 0.0625  # the edges of Macdonell's cells
heights = pd.DataFrame(row for each in minima for row in above_minimum(each))


# %% tags=["hide-input"]
@lab.figure(
    "truncation-macdonell",
    heights,
    caption="The mean height of Macdonell's men, estimated from those above a minimum, with 95% "
    "intervals. The naive mean climbs with the minimum. The corrected one stays near that of all "
    "3,000 men, and its interval widens to say how little is left to go on.",
    alt="The naive mean rises from 65 to 67 inches as the minimum rises. The corrected estimates "
    "stay near a dashed line at 65, with error bars that grow.",
)
def _(figure, table):
    axes = figure.subplots()
    fits = table.groupby("fit")
    for (name, rows), colour, nudge in zip(
        fits, [RIVALS[1], METHOD], [-0.07, 0.07], strict=True
    ):
        bars = rows.estimate - rows.lower, rows.upper - rows.estimate
        axes.errorbar(
            rows.minimum + nudge, rows.estimate, bars, fmt="o", color=colour, label=name
        )
    axes.plot(rows.minimum, rows.naive, "s-", color=NAIVE, label="Naive")
    axes.axhline(
        true_mean, color=TRUTH, linestyle="--", linewidth=1, label="All 3,000 men"
    )
    axes.set(xlabel="Minimum height, in inches", ylabel="Mean height, in inches")
    axes.legend(loc="lower left", ncols=2)


lab.claim(
    "real-data",
    "From Macdonell's men above a minimum height, known or not, we get back the mean of all.",
    quantity="Distance from that mean in standard errors, for six minima and both fits",
    expected=at_most(3),
    measured=abs(heights.estimate - true_mean) / heights.std_error,
    control=("The naive mean", abs(heights.naive - true_mean) / heights.std_error),
    figure="truncation-macdonell",
    digits=1,
)
spreads = heights[heights.fit == "Cut known"].set_index("minimum").spread
tall = men[men.height_in > 64.0625]
lab.quote(
    spread_fitted=f"{spreads[64.0625]:.2f}",
    spread_naive=f"{np.cov(tall.height_in, fweights=tall['count']) ** 0.5:.2f}",
    spread_true=f"{(np.cov(men.height_in, fweights=men['count']) - 1 / 12) ** 0.5:.2f}",
)

# %% [markdown]
# The spread comes back too. The men above 64 inches have a standard deviation of
# {glue:text}`spread_naive` inches, and the fit with that cut known says {glue:text}`spread_fitted`.
# For all 3,000 it is {glue:text}`spread_true`, once the variance that rounding adds is taken off.
#
# **Mroz's 428 working women.** Hours of work are seen only when they are positive. This is the
# textbook truncated regression, and we compare ours with the R package `truncreg`.

# %%
women = datasets.load("mroz").query("hours > 0")
hours = tr.TruncatedRegressor(tr.Intervals([(0, np.inf)]))
mroz = hours.fit(women.drop(columns="hours"), women.hours).summary()

# %% tags=["hide-input"]
# From truncreg 0.2-5, by Newton's method.
mroz["truncreg"] = [2123.515, 0.1534, -29.8526, 72.6229, -0.9440, -27.4439, -484.713, -102.658, 850.768]  # fmt: skip
shown = {
    "educ": "Year of education",
    "age": "Year of age",
    "kidslt6": "Child under six",
}
headings = {"naive": "Least squares", "estimate": "Ours", "truncreg": "truncreg", "std_error": "Standard error"}  # fmt: skip
lab.table(
    mroz.loc[list(shown), list(headings)]
    .rename(index=shown, columns=headings)
    .rename_axis("Hours a year, for each"),
    digits=1,
)
lab.claim(
    "real-data.mroz",
    "On Mroz's data, our truncated regression is that of the R package truncreg.",
    quantity="The largest of nine differences, in standard errors",
    expected=at_most(0.001),
    measured=(abs(mroz.estimate - mroz.truncreg) / mroz.std_error).max(),
    control=("Least squares", (abs(mroz.naive - mroz.truncreg) / mroz.std_error).max()),
)
lab.quote(
    child=f"{-mroz.estimate['kidslt6']:.0f}",
    child_naive=f"{-mroz.naive['kidslt6']:.0f}",
)

# %% [markdown]
# A young child goes with {glue:text}`child` fewer hours a year, not the {glue:text}`child_naive` of
# least squares. In this model the women whose hours fell furthest have left the sample.
#
# ## Use it on your data
#
# Pass the rows that you have, in their own units. If you know the rule, pass it too, as a set or a
# function: that is faster, and a little more accurate.

# %%
from beyondiid.truncation import TruncatedGaussian

rng = lab.rng("admissions")
scores = rng.normal(size=(20_000, 2)) @ [[10, 4], [0, 9]] + [60, 55]
applicants = pd.DataFrame(scores, columns=["maths", "essay"])
admitted = applicants.query("2 * maths + essay > 180")  # your rows go here

model = TruncatedGaussian().fit(admitted)  # the true means are 60 and 55
print(f"{model.mass_:.0%} were admitted")
lab.table(model.summary(), digits=1)

# %% [markdown]
# Among those admitted, maths and the essay are hardly related, although they are among the
# applicants. The [guide](../book/guides/truncation.md) covers the sets, rounding, what is refused and
# the size limits.
#
# ## Claimed against measured
#
# Each claim's check was also run on a control that is wrong on purpose. A claim fails if its check
# misses, or if its control passes.

# %% tags=["hide-input"]
lab.scoreboard()

# %% [markdown]
# ## Where we depart from the source
#
# We worked from the talk's slides and the paper's abstract. **We did not consult the paper's full
# text.** So the theorems carry the talk's numbers, and their precise wording and the proof sketches
# are our reconstruction.
#
# The paper's
# : The model, both theorems and their extensions; the plan of learning the set and then the
#   parameters; the naive fit as a source of unlabelled draws, L1 regression and the bridge; the third
#   moment for halfspaces, and the bounding box.
#
# Our reconstruction
# : The perturbed likelihood, as that of the rows inside the learnt set. The weights and threshold of
#   L1 regression, which follow a description in the delphi library. The steps and projection of SGD,
#   which here uses the rows' exact mean in place of one row at a time. The Gaussian bridge, and every
#   experiment.
#
# Our corrections
# : The lower bound in the definition of closeness needs an exponent, which our copy of the slides may
#   simply have lost. The slides' moment formulas are shorthand: the direction is $\Sigma^* w$, and the
#   covariance falls along it.
#
# Our additions
# : The Newton solver, standard errors, the step from the third moment to a face of the hull, the
#   polytopes and gates with their tests and refusals, the treatment of rounding, regression by the
#   likelihood of the response, and the real data. **The polytopes and gates have no proof.** The evidence for them is
#   [a table of shapes](../book/performance.md).
#
# We do not test the running time $d^{\,\mathrm{poly}(\Gamma / \varepsilon)}$, the lower bound that
# matches it for statistical queries, the sample bound for learning from unlabelled draws, or how the
# constant of closeness grows with $1 / \alpha$.
#
# **Since then.** {cite:t}`liu2026halfspace` learn a Gaussian under an unknown halfspace from about
# $d^2 / \varepsilon^2$ rows, which is optimal, using moments and no SGD. {cite:t}`kouridakis2026` give
# a polynomial-time algorithm for regression with an unknown union of intervals and sub-Gaussian
# features, which answers one of the talk's open problems. {cite:t}`lee2025positive` need the set to
# be approximable only in absolute error, a weaker condition than squared error. We read the three
# abstracts and have not implemented them.
#
# ## Exercises
#
# **1. No answer at all.** You see 0.1, 0.2, 0.3, 0.5, 1 and 8, from a Gaussian cut at zero. Show that
# the likelihood has no maximum.
#
# :::{dropdown} Solution
# A maximum would match the data's mean and variance. But a Gaussian cut at zero has a standard
# deviation below its mean. The two become equal only as $\mu \to -\infty$, where the survivors are
# exponential. These data have a standard deviation well above their mean, so the likelihood rises for
# ever along that path. The library raises an error that says so.
# :::
#
# **2. The column that was never cut.** A rule looks only at $x_1$. Show that the naive mean of $x_2$
# is wrong too, and that least squares of $x_2$ on $x_1$ is right.
#
# :::{dropdown} Solution
# Write $x_2 = a + b x_1 + e$, with $e$ independent of $x_1$. The rule does not see $e$, so the same
# equation holds among the survivors, and least squares finds $a$ and $b$. The mean of $x_2$ moves by
# $b$ times the shift in the mean of $x_1$. So only the columns that a rule involves need an integral,
# which is why the library can fit a halfspace in many dimensions as quickly as a covariance.
# :::
#
# **3. The price of a small mass.** With one column, how many times more rows do you need for the same
# error when the top 1% survives than when everyone does? Guess first. The folded cell has the answer.

# %% tags=["hide-cell"]
for mass in 0.5, 0.1, 0.01:
    ratio = (least_error(1e8, 1, mass) / least_error(1e8, 1, 1 - 1e-9)) ** 2
    print(f"If {mass:.0%} survive, {float(f'{ratio:.2g}'):,.0f} times as many.")

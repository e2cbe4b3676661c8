# %% [markdown]
# # Regression under self-selection
#
# *After {cite:t}`kalavasis2025`, and Felix Zhou's talk "Can SGD Select Good Fishermen?".*
#
# A village has two trades, hunting and fishing. What makes a good hunter, and what makes a good
# fisherman? You survey the villagers, note their traits and their incomes, and fit one regression to
# the hunters and one to the fishermen. Both come out wrong, however many people you ask. Each
# villager took the trade that pays them better, so you never see what a good hunter would have made
# at sea.
#
# Now make it harder: the survey forgot to ask who does what. **From the larger of two incomes
# alone, can we recover both regressions, and quickly?** We can. The key is to see each income as a
# *set* that holds the two hidden ones.

# %% tags=["parameters", "hide-input"]
seed = 0  # The root of every random stream, from 0 to 4294967295.
effort = 1.0  # A multiplier on the number of replicates, from 0.01 to 1000.
villagers = 20000  # The size of a simulated village, from 10000 to 1000000.

# %% tags=["hide-input"]
from contextlib import suppress
from itertools import product
from textwrap import fill

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.stats import chi2, chi2_contingency, norm

from beyondiid import datasets
from beyondiid import selection as ss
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

lab = Lab("selection", seed, effort)


def least_squares(X, y):
    return np.linalg.lstsq(np.column_stack([np.ones(len(y)), X]), y)[0]


def village(noise):
    slopes, trades = np.array([[-0.7], [1.0]]), np.array(["Hunting", "Fishing"])
    X, y, trade = ss.make_self_selection(
        villagers, slopes, 3, noise, random_state=lab.rng("village")
    )
    fit = ss.SelfSelectionRegressor(scale=noise).fit(X, y)
    found = np.column_stack([fit.intercept_, fit.coef_])[ss.match(fit.coef_, slopes)]
    dots = {"patience": X[:200, 0], "income": y[:200], "trade": trades[trade[:200]]}
    parts, ends = [pd.DataFrame(dots).assign(what="villager")], np.array([-3.0, 3.0])
    for j, name in enumerate(trades):
        naive = least_squares(X[trade == j], y[trade == j])
        lines = {"truth": (3, slopes[j, 0]), "naive": naive, "method": found[j]}
        for what, (height, slope) in lines.items():
            line = {"patience": ends, "income": height + slope * ends}
            parts.append(pd.DataFrame(line).assign(trade=name, what=what))
    return pd.concat(parts).assign(noise=noise)


@lab.figure(
    "selection-opening",
    pd.concat(map(village, [0.25, 0.5, 0.75, 1.0, 1.25, 1.5])),
    caption="Patience helps a fisherman and hinders a hunter (dashed lines). Left: least squares on "
    "each trade is too high and too flat, since the only patient people who hunt are those with "
    "great luck at it. Right: this chapter's estimator finds both lines without being told anyone's "
    f"trade. The fits use {villagers:,} villagers, of whom 200 are drawn.",
    alt="Two scatter plots of income against patience, shaped like a V, under two crossing dashed "
    "lines. On the left the fitted lines lie above the dashed ones. On the right they lie on them.",
    height=3.4,
    slider=Slider("noise", "Luck: the standard deviation of the noise", still=1.0),
)
def _(figure, table):
    left, right = figure.subplots(1, 2, sharey=True)
    dots = table[table.what == "villager"]
    for trade, marker, colour in (
        ("Hunting", "^", RIVALS[1]),
        ("Fishing", "o", RIVALS[3]),
    ):
        own = dots[dots.trade == trade]
        left.plot(own.patience, own.income, marker, color=colour, ms=3, label=trade)
    right.plot(dots.patience, dots.income, "o", color="#B5B5B5", ms=3)
    for axes, what, colour, title in (
        (left, "naive", NAIVE, "Least squares, trade by trade"),
        (right, "method", METHOD, "This chapter, trades unknown"),
    ):
        for _, line in table[table.what == what].groupby("trade"):
            axes.plot(line.patience, line.income, color=colour, linewidth=2.6)
        for _, line in table[table.what == "truth"].groupby("trade"):
            axes.plot(line.patience, line.income, "--", color=TRUTH, linewidth=1.2)
        axes.set(title=title, xlabel="Patience", xlim=(-3, 3), ylim=(-0.3, 8))
    left.set_ylabel("Income")
    left.legend(loc="lower center", markerscale=1.8)
    right.legend(right.lines[-1:], ["Truth"], loc="lower center")


# %% [markdown]
# The story is Roy's, from 1951, and it is not only about trades. A market shows the smaller of
# supply and demand. A patient's lifetime is the earliest of several causes of death. An auction
# shows the second-highest bid.
#
# ## The model
#
# There are $k$ options, with unknown regressors $w_1^*, \dots, w_k^*$ in $\mathbb{R}^d$, the rows of
# a matrix $W^*$. For each of $n$ people, nature draws traits $x \sim N(0, I)$ and then all $k$
# outcomes, but shows us only $x$ and the largest:
#
# $$
# z \sim N(W^* x, I), \quad y = \max_j z_j .
# $$ (selection-model)
#
# The option that attains the maximum is the **winner**. Unless we say otherwise it is not recorded,
# and so we can hope to find the rows of $W^*$ only up to their order.
#
# :::{note}
# **This is not Heckman's model.** There, a separate equation decides whether one outcome is seen at
# all, and the people whose outcome is missing are still in the data. Here the outcomes themselves
# do the choosing, and everyone shows exactly one.
# :::
#
# Our running example has two traits and $W^* = I$: the first trait is all that matters for hunting,
# and the second for fishing. Suppose for now that we do know who hunts, and regress their incomes on
# their traits. Here and below, `ss` is {mod}`beyondiid.selection`.

# %%
truth = np.eye(2)
X, y, winner = ss.make_self_selection(10 * villagers, truth, random_state=lab.rng("X"))

hunters = ss.SelfSelectionRegressor(scale=1).fit(X, y, winner).summary().loc[0]
lab.table(hunters[["naive", "estimate", "std_error"]].assign(truth=[0.0, 1.0, 0.0]))

# %% tags=["hide-input"]
exact_bias = 1 / (2 * (np.pi - 1))
lab.claim(
    "bias",
    "In the running example, least squares on the hunters understates the effect of their own "
    "trait by 1/(2(π − 1)), and gives as much to the trait that has no effect.",
    quantity="Size of the error in both slopes",
    expected=near(exact_bias, 4.2 * np.sqrt(2 / len(y))),
    measured=(hunters.naive[1:] - truth[0]) * [-1, 1],
    control=("Maximum likelihood", (hunters.estimate[1:] - truth[0]) * [-1, 1]),
)

# %% [markdown]
# The `naive` column is least squares. It says that being a good fisherman makes you a better
# hunter. It does not: a good fisherman who hunts anyway must have had good luck in the woods. The
# `estimate` column is where this chapter is going.
#
# ## Step 1: an observation is a set
#
# To learn that $\max(z_1, z_2) = y$ is to learn that $z$ lies on an L-shaped line. These L's, one for
# each $y$, tile the plane. So self-selection is a case of **coarse learning** {cite:p}`fotakis2021`:
# there is a known partition of space into *cells*, and we see which cell a draw fell in but not
# where.

# %% tags=["hide-input"]
means, rng = np.array([0.6, -0.1]), lab.rng("cells")
flat = []
for panel, won in ("Winner unknown", None), ("Winner known", np.ones(60)):
    z = ss.draw_latent(np.tile(means, (60, 1)), np.ones(60), won, random_state=rng)
    flat.append(pd.DataFrame(z, columns=["z1", "z2"]).assign(panel=panel))
faces = []
for panel, above in ("Maximum", None), ("Second price", 2):
    for at_y in set(range(3)) - {above}:
        free = [j for j in range(3) if j != at_y]
        for steps in (0, 0), (1, 0), (1, 1), (0, 1):
            corner = np.zeros(3)
            corner[free] = [
                s if j == above else -s for s, j in zip(steps, free, strict=True)
            ]
            row = dict(zip(["z1", "z2", "z3"], corner, strict=True))
            faces.append({**row, "panel": panel, "face": at_y + 1})


@lab.figure(
    "selection-cells",
    pd.concat([*flat, pd.DataFrame(faces)]),
    caption="What one observation says about the hidden outcomes. Top left: the maximum of two "
    "confines them to an L; the dots are exact draws from it, for a Gaussian centred on the cross. "
    "Top right: knowing the winner leaves one arm, which is convex. Bottom: with three options, a "
    "maximum leaves three faces of a corner, and a second price with a known winner leaves two "
    "faces of a wedge. Neither is convex.",
    alt="Four panels. Nested L shapes with one highlighted; the same with only one arm highlighted; "
    "three faces of a cube that meet at a corner; and two upright faces that meet along an edge.",
    height=6.0,
)
def _(figure, table):
    from mpl_toolkits.mplot3d.art3d import Poly3DCollection

    for place, panel in enumerate(["Winner unknown", "Winner known"], 1):
        axes, dots = figure.add_subplot(2, 2, place), table[table.panel == panel]
        for level in np.arange(-2.5, 2.6, 0.5):
            axes.plot([-3, level, level], [level, level, -3], color="#CCCCCC", lw=0.8)
        cell = np.array([[-3, 1], [1, 1], [1, -3]])[: 4 - place]
        if place == 2:
            axes.plot([-3, 3], [-3, 3], color="#999999", linewidth=0.8)
        axes.plot(*cell.T, color=METHOD, linewidth=2)
        axes.plot(dots.z1, dots.z2, "o", color=METHOD, alpha=0.35, markersize=6)
        axes.plot(*means, "x", color=TRUTH, markersize=7, markeredgewidth=1.6)
        axes.set(title=panel, xlim=(-3, 2.7), ylim=(-3, 2.7), aspect="equal")
        axes.set(xlabel="Hunting, $z_1$", ylabel="Fishing, $z_2$")
    titles = {"Maximum": "Maximum of three", "Second price": "Second price; 3 won"}
    for place, (panel, title) in enumerate(titles.items(), 3):
        axes = figure.add_subplot(2, 2, place, projection="3d")
        for face, corners in table[table.panel == panel].groupby("face"):
            points = corners[["z1", "z2", "z3"]].to_numpy()
            shade = ["#9CC7E4", "#5BA3D0", "#CFE3F1"][int(face) - 1]
            axes.add_collection3d(Poly3DCollection([points], fc=shade, ec=METHOD))
            label = f"$z_{int(face)} = y$"
            axes.text(*points.mean(axis=0), label, ha="center", va="center", zorder=9)
        axes.set(title=title, xlim=(-1, 0.4), ylim=(-1, 0.4), zlim=(-1, 1))
        for number, axis in enumerate([axes.xaxis, axes.yaxis, axes.zaxis], 1):
            axis.set_ticks([0], ["y"])
            axis.set_label_text(f"$z_{number}$")
            axis.set_rotate_label(False)
            axis.labelpad = -2
        axes.view_init(22, 42)


# %% [markdown]
# The likelihood of a cell is the Gaussian's mass on it. The L has one face for each option: that
# option is at $y$, and the others are below. With $u_j = y - w_j^\top x$, adding up the faces gives
#
# $$
# q_W(y \mid x) = \sum_j \varphi(u_j) \prod_{l \ne j} \Phi(u_l).
# $$ (selection-density)
#
# The loss to minimise is $L(W) = -\mathbb{E} \log q_W(y \mid x)$. We check the formula by throwing
# hidden outcomes into thick L's and counting.

# %%
hidden = lab.rng("throws").normal(means, size=(200_000, 2))
edges = np.linspace(-1.5, 3, 19)
counts = np.histogram(hidden.max(axis=1), edges)[0]


def density(y, winner=None):
    return np.exp(-ss.coarse_loss(means[:, None], [[1]], [y], winner)[0])


# %% tags=["hide-input"]
def count_errors(winner):
    nodes, weights = np.polynomial.legendre.leggauss(3)
    half = (edges[1] - edges[0]) / 2
    heights = [[density(a + half * (1 + t), winner) for t in nodes] for a in edges[:-1]]
    expected = len(hidden) * half * (heights @ weights)
    return np.abs(counts - expected) / np.sqrt(expected)


lab.claim(
    "coarse",
    "Seeing the maximum is seeing an L-shaped cell of the hidden outcomes, and its likelihood is "
    "the Gaussian mass of that cell's faces.",
    quantity="Largest gap between count and formula in 18 thick cells, in standard errors",
    expected=at_most(4.5),
    measured=count_errors(None).max(),
    control=("Only the likelier face", count_errors([0]).max()),
    figure="selection-cells",
    digits=1,
)

# %% [markdown]
# ## Step 2: the loss of any partition
#
# Forget the L's for a moment. Let $z \sim N(\mu^*, I)$, and let $P$ be its cell in any partition.
#
# :::{prf:proposition} The coarse likelihood
# :label: thm-selection-coarse
#
# The loss $L(\mu) = -\mathbb{E} \log N(\mu, I)(P)$ has
#
# $$
# \begin{aligned}
# \nabla L &= \mu - \mathbb{E} \big[ \mathbb{E}_\mu [z \mid P] \big], \\
# \nabla^2 L &= I - \mathbb{E} \big[ \operatorname{Cov}_\mu [z \mid P] \big].
# \end{aligned}
# $$
#
# The truth $\mu^*$ is a stationary point. If every cell is convex, so is $L$.
# :::
#
# **The idea of the proof.** Differentiate under the integral. At the truth, drawing a cell and then a
# point within it is just drawing a point, so the gradient is $\mu^* - \mu^*$. For convexity, the
# Brascamp–Lieb inequality says that cutting a Gaussian down to a convex set cannot raise its variance
# in any direction.
#
# The gradient tells us how to learn: *guess where in the cell the point was, and move towards the
# guess.* For self-selection $\mu = W x$, so one row gives the unbiased gradient $(W x - z) x^\top$,
# provided that we can draw $z$ from its L. We can, exactly. Choose a face in proportion to its term
# in {eq}`selection-density`, and draw the other coordinates as normals cut off at $y$.

# %%
W, rng = np.array([[0.5, 0.3], [-0.2, 1.4]]), lab.rng("gradient")  # far from the truth


def sampled_gradients(face=None):
    z = ss.draw_latent(X @ W.T, y, face, random_state=rng)
    return ((X @ W.T - z)[:, :, None] * X[:, None, :]).reshape(len(X), -1)


_, gradient, hessian = ss.coarse_loss(W, X, y)  # from the closed form
first, second = sampled_gradients(), sampled_gradients()
careless = sampled_gradients(face=rng.integers(2, size=len(y)))  # a fair coin


# %% tags=["hide-input"]
def standard_errors_off(samples, exact):
    gaps = samples.mean(axis=0) - np.ravel(exact)
    return np.abs(gaps / samples.std(axis=0)).max() * np.sqrt(len(samples))


def sampled_hessians(one, other):
    """I − Cov: half the squared difference of two draws is unbiased for the covariance."""
    gap = one - other
    whole = np.einsum("ij,na,nb->niajb", np.eye(2), X, X).reshape(len(X), -1)
    return whole - (gap[:, :, None] * gap[:, None, :]).reshape(len(X), -1) / 2


rows = {
    "Closed form": gradient.ravel(),
    "Exact draws": first.mean(axis=0),
    "Face by a coin": careless.mean(axis=0),
}
entries = ["w₁₁", "w₁₂", "w₂₁", "w₂₂"]
lab.table(pd.DataFrame(rows, index=entries).T.rename_axis("Gradient"))
lab.claim(
    "gradient",
    "A draw from the observed cell gives an unbiased gradient of the loss.",
    quantity="Largest gap from the closed form's gradient, in standard errors",
    expected=at_most(4.2),
    measured=standard_errors_off(first, gradient),
    control=("Choosing the face by a coin", standard_errors_off(careless, gradient)),
    digits=1,
)
lab.claim(
    "gradient.hessian",
    "The Hessian is the covariance of the hidden outcomes, less their covariance within the cell.",
    quantity="Largest gap from the closed form's Hessian, in standard errors",
    expected=at_most(4.5),
    measured=standard_errors_off(sampled_hessians(first, second), hessian),
    control=(
        "Choosing one draw's face by a coin",
        standard_errors_off(sampled_hessians(first, careless), hessian),
    ),
    digits=1,
)

# %% [markdown]
# With only two traits we need not sample at all. {class}`~beyondiid.selection.Population` computes
# $L$ and its derivatives by quadrature, as if $n$ were infinite. Its gradient should vanish at the
# truth, whatever the truth is.

# %%
others = [[1, 0.5], [-0.5, 1], [0, -1]], [[1, 0], [0, 1], [-1, 0], [0.3, -0.8]]
slopes = [ss.Population(each).loss(each)[1] for each in (truth, *others)]

population = ss.Population(truth)
naive = [least_squares(X[winner == j], y[winner == j])[1:] for j in (0, 1)]

# %% tags=["hide-input"]
lab.claim(
    "stationary",
    "The true regressors are a stationary point of the population loss.",
    quantity="Length of the gradient, with 2, 3 and 4 options",
    expected=at_most(1e-4),
    measured=[np.linalg.norm(each) for each in slopes],
    control=("At the least-squares fit", np.linalg.norm(population.loss(naive)[1])),
    digits=4,
)

# %% [markdown]
# ### Convex cells are easy
#
# Rounding is a partition into boxes, and answering a few yes-or-no questions about linear scores is
# a partition into polytopes. By {prf:ref}`thm-selection-coarse` both give a convex loss, and so
# Newton's method finds the mean. We compare it with the usual habit of putting each point in the
# middle of its cell.

# %%
mean = np.array([0.3, -0.7, 1.1])


def from_boxes(rng, width):
    lower = width * np.floor(rng.normal(mean, size=(10_000, 3)) / width)
    fit = ss.CoarseGaussianMean().fit(lower, lower + width)
    middles = (lower + width / 2).mean(axis=0)
    return {
        "ours": np.sum((fit.mean_ - mean) ** 2),
        "naive": np.sum((middles - mean) ** 2),
    }


boxes = lab.replicate(from_boxes, times=30, width=[0.5, 1, 2, 3, 4, 5])


# %% tags=["hide-input"]
def box_bound(width):
    """The Cramér–Rao bound on the squared error, from the multinomial's information."""
    ends = np.clip(width * np.arange(-20, 21)[:, None] - mean, -6, 6)
    mass, slope = np.diff(norm.cdf(ends), axis=0), np.diff(norm.pdf(ends), axis=0)
    return np.sum(1 / np.sum(slope**2 / np.maximum(mass, 1e-300), axis=0)) / 10_000


def root_mean(table, value, by):
    summary = summarise(table, value, by=by)
    # The margin is carried over to the log scale, on which these errors are drawn.
    root = np.sqrt(summary["mean"])
    factor = np.exp((summary.high / summary["mean"] - 1) / 2)
    return summary.assign(mean=root, low=root / factor, high=root * factor)


def from_polytopes(rng, n):
    fit = ss.CoarseGaussianMean().fit_polytopes(ss.make_polytopes(n, mean, 8, rng)[0])
    precision = np.linalg.inv(fit.parameter_covariance())
    errors = {"ours": fit.mean_ - mean, "naive": fit.summary().naive.to_numpy() - mean}
    return {name: error @ precision @ error / 3 for name, error in errors.items()}


boxes["bound"] = boxes.width.map(box_bound)
polytopes = lab.replicate(from_polytopes, times=4, n=[1000, 4000])
angles = np.array([0.2, 0.75, 1.3, 1.8, 2.35, 2.9])
lines = {
    "Polytopes": (angles, [0.4, -0.9, 0.7, -0.3, 1.3, -1.2]),
    "Slabs": (np.full(9, np.pi / 4), np.arange(-4.0, 5)),
}
partitions = [
    pd.DataFrame({"what": name, "angle": angle, "offset": offset})
    for name, (angle, offset) in lines.items()
]
errors = [
    root_mean(boxes, name, "width").assign(what=name)
    for name in ("naive", "ours", "bound")
]


@lab.figure(
    "selection-convex",
    pd.concat([*errors, *partitions]),
    caption="Left: the error in a three-dimensional mean from 10,000 draws rounded to a grid, with "
    "95% bands. Even cells five standard deviations wide cost little, if we use their likelihood. "
    "Middle: a partition into polytopes, with one observed cell. Right: slabs. Sliding the Gaussian "
    "along them changes no cell's chance.",
    alt="Left, the error of midpoints shoots up with the width while the likelihood's follows a "
    "nearly flat bound. Middle, six lines cut a plane. Right, parallel diagonal stripes with two "
    "circles on the same stripes.",
    height=2.9,
)
def _(figure, table):
    from matplotlib.patches import Circle

    left, *panels = figure.subplots(1, 3, width_ratios=[1.35, 1, 1])
    band(left, table[table.what == "naive"], "width", NAIVE, label="Midpoints")
    band(left, table[table.what == "ours"], "width", METHOD, label="Likelihood")
    bound = table[table.what == "bound"]
    left.plot(bound.width, bound["mean"], "--", color=TRUTH, lw=1, label="Cramér–Rao")
    left.set(title="Boxes", xlabel="Width of a cell", ylabel="Error", yscale="log")
    left.legend(loc="upper left", handlelength=1.4)
    grid = np.stack(np.meshgrid(*[np.linspace(-3, 3, 241)] * 2), axis=-1)
    centres = {"Polytopes": [(0, 0)], "Slabs": [(-1.3, 1.3), (1.3, -1.3)]}
    for axes, name in zip(panels, centres, strict=True):
        planes = table[table.what == name]
        normals = np.column_stack([np.cos(planes.angle), np.sin(planes.angle)])
        for normal, offset in zip(normals, planes.offset, strict=True):
            point = offset * normal
            axes.axline(point, point + normal[::-1] * [1, -1], color="#999999", lw=0.8)
        sides = np.sign(planes.offset.to_numpy() - normals @ [0.1, 0.1])
        room = ((planes.offset.to_numpy() - grid @ normals.T) * sides).min(axis=-1)
        axes.contourf(*grid.T.swapaxes(1, 2), room, [0, 9], colors=["#9CC7E4"])
        for centre, radius in product(centres[name], [0.05, 0.7, 1.4]):
            axes.add_patch(
                Circle(centre, radius, fill=False, ec=TRUTH, lw=0.9, zorder=3)
            )
        axes.set(title=name, xlim=(-3, 3), ylim=(-3, 3), xticks=[], yticks=[])
        axes.set(xlabel="$z_1$", ylabel="$z_2$", aspect="equal", anchor="N")


def chi_square_range(freedom):
    """Where a mean of this many squared standard normals lies, but for one time in 10,000."""
    return between(*np.round(chi2.ppf([5e-5, 1 - 5e-5], freedom) / freedom, 2))


lab.claim(
    "convex-cells",
    "From boxes, the convex coarse likelihood learns a Gaussian mean as well as any unbiased "
    "estimator can.",
    quantity="Squared error over the Cramér–Rao bound, averaged over six widths",
    expected=chi_square_range(
        2.7 * len(boxes)
    ),  # The three variances are not quite equal.
    measured=(boxes.ours / boxes.bound).mean(),
    control=("The cells' midpoints", (boxes.naive / boxes.bound).mean()),
    figure="selection-convex",
    digits=2,
)
lab.claim(
    "convex-cells.polytopes",
    "The coarse likelihood learns a mean from the cells of eight random planes too, by sampling within each cell.",
    quantity="Squared error over its variance by the Fisher information, at n = 1,000 and 4,000",
    expected=chi_square_range(3 * len(polytopes)),
    measured=polytopes.ours.mean(),
    control=("The median centre of the cells", polytopes.naive.mean()),
    figure="selection-convex",
    digits=1,
)

# %% [markdown]
# Convex does not mean *strictly* convex. If all the cells are slabs that run in one direction, the
# data cannot depend on where the mean lies along it. The estimator says so, and names the direction.

# %%
across = np.array([1, 1]) / np.sqrt(2)
floors = np.floor(lab.rng("slabs").normal(size=(1000, 2)) @ across)
slabs = [([across, -across], [floor + 1, -floor]) for floor in floors]
try:
    ss.CoarseGaussianMean().fit_polytopes(slabs)
except ValueError as refusal:
    print(fill(str(refusal)))


# %% tags=["hide-input"]
def same_cells(shift):
    """The p-value of a test that two means give each slab the same chance."""
    draws = lab.rng("shift").normal([[[0, 0]], [shift]], size=(2, 100_000, 2))
    cells = np.clip(np.floor(draws @ across), -3, 2).astype(int) + 3
    return chi2_contingency([np.bincount(each) for each in cells]).pvalue


lab.claim(
    "slabs",
    "If the cells are slabs, means that differ along them give the same data.",
    quantity="p-value of a χ² test between two samples of 100,000, with means 14 apart",
    expected=at_least(1e-4),
    measured=same_cells([10, -10]),
    control=("Means only 0.07 apart, across the slabs", same_cells([0.05, 0.05])),
    figure="selection-convex",
    digits=4,
)

# %% [markdown]
# ## The L is not convex
#
# If the winner is known, the cell is one arm of the L. That is convex, so the loss is a bowl and any
# descent finds its bottom. This gives a short route to a result of {cite:t}`cherapanamjeri2023`.
#
# If the winner is unknown, the loss cannot be convex. Swapping the two regressors changes nothing,
# so there are two minima, and between them lies a ridge. The figure shows the plane through both.


# %% tags=["hide-input"]
def on_plane(a, b):
    return np.array([[a, 1 - a], [b, 1 - b]])


def flattest(population, W):
    return np.linalg.eigvalsh(population.loss(W)[2])[0]


def surface(rng, known):
    rough = ss.Population(truth, known, spacing=0.75)
    least = rough.loss(truth)[0]
    for a, b in product(np.linspace(-0.8, 1.8, 27), repeat=2):
        value, _, hessian = rough.loss(on_plane(a, b))
        curvature = np.linalg.eigvalsh(hessian)[0]
        yield {"a": a, "b": b, "excess": max(value - least, 0), "curvature": curvature}
    X, y, winner = ss.make_self_selection(10_000, truth, random_state=rng)
    for path, start in enumerate(
        [(1.65, 0.9), (0.1, -0.65), (-0.65, 0.1), (1.2, 1.65)]
    ):
        won = winner if known else None
        steps = ss.local_sgd(
            X, y, on_plane(*start), 3, won, step=0.25, batch=64, random_state=rng
        )
        for a, b in (steps[:, :, 0] - steps[:, :, 1] + 1) / 2:
            yield {"a": a, "b": b, "path": path}


@lab.figure(
    "selection-surface",
    lab.replicate(surface, known=[True, False]).drop(columns="replicate"),
    caption="Contours of the population loss where $w_1 = (a, 1 - a)$ and $w_2 = (b, 1 - b)$. Stars "
    "are the truth and its swap. In the shaded region the full Hessian is positive definite. Four "
    "runs of SGD on 10,000 rows start at the dots, and are projected on to this plane. With the "
    "winner unknown, the loss is convex around each star and curves downwards between them.",
    alt="Two contour plots. The left is one shaded bowl, and four paths run to its star. The right "
    "has two shaded basins parted by a white diagonal band, and two paths run to each star.",
    height=3.9,
)
def _(figure, table):
    panels = figure.subplots(1, 2, sharey=True)
    for axes, known in zip(panels, [True, False], strict=True):
        rows = table[table.known == known]
        grid = rows[rows.path.isna()].pivot(index="b", columns="a")
        a, b = grid.excess.columns, grid.index
        axes.contourf(a, b, grid.curvature, [0, 99], colors=["#DCEBF5"])
        levels = np.arange(0.1, 1.7, 0.1) ** 2
        axes.contour(a, b, grid.excess, levels, colors="#8A8A8A", linewidths=0.6)
        for _, path in rows.groupby("path"):
            axes.plot(path.a, path.b, "-o", color=METHOD, lw=1.1, markevery=[0])
        stars = [[1], [0]] if known else [[1, 0], [0, 1]]
        axes.plot(*stars, "*", color=TRUTH, markersize=13, markeredgecolor="white")
        title = "Winner known" if known else "Winner unknown"
        axes.set(title=title, xlabel="a", aspect="equal")
    panels[0].set_ylabel("b")


labelled = ss.Population(truth, known_winner=True)
anywhere = lab.rng("anywhere").normal(scale=1.5, size=(60, 2, 2))
anywhere[0] = 0.5


def ridge(population):
    ends = population.loss(truth)[0] + population.loss(truth[::-1])[0]
    return population.loss(np.full((2, 2), 0.5))[0] - ends / 2


lab.claim(
    "known-index",
    "With the winner known, the loss is convex everywhere.",
    quantity="Least eigenvalue of the Hessian, over 60 scattered points",
    expected=at_least(0),
    measured=min(flattest(labelled, W) for W in anywhere),
    control=("The winner unknown", min(flattest(population, W) for W in anywhere)),
    figure="selection-surface",
    digits=2,
)
lab.claim(
    "nonconvex",
    "With the winner unknown, the loss is not convex.",
    quantity="Loss midway between the truth and its swap, less the average at the two",
    expected=at_least(0.001),
    measured=ridge(population),
    control=("The winner known", ridge(labelled)),
    figure="selection-surface",
)

# %% [markdown]
# Both of those minima are right answers. Can there be *wrong* ones? For general cells, yes: let the
# cell be the two intervals $[-1, 1]$ and $[5, 6]$ together, and a Gaussian near 5.5 explains the data
# nearly as well as the true one at 0. For self-selection, wrong minima appear once there are several
# options and few rows.


# %%
def many_starts(rng, known):
    truth = np.eye(6, 10)
    X, y, winner = ss.make_self_selection(1000, truth, random_state=rng)
    model = ss.SelfSelectionRegressor(6, scale=1, fit_intercept=False)
    for start in rng.normal(scale=0.3, size=(12, 6, 10)):
        with suppress(ValueError):  # it refuses whatever is not a strict minimum
            model.fit(X, y, winner if known else None, start=(start, 0, 1))
            yield {"loglik": model.loglik_}


ends = lab.replicate(many_starts, times=4, known=[False, True])

# %% tags=["hide-input"]
ends["short"] = (
    ends.groupby(["known", "replicate"]).loglik.transform("max") - ends.loglik
)
stuck = (ends.short > 0.01).groupby(ends.known).mean()
guess = np.linspace(-2, 8, 201)
pieces = np.diff(
    norm.cdf(np.array([-np.inf, -1, 1, 5, 6, np.inf])[:, None] - guess), axis=0
)
pieces = np.clip(pieces, 1e-300, None)
joined = np.array([pieces[[1, 3]].sum(axis=0), pieces[[0, 2, 4]].sum(axis=0)])
at_truth = np.abs(guess).argmin()
losses = {
    name: mass[:, at_truth] @ np.log(mass[:, [at_truth]] / mass)
    for name, mass in (("joined", joined), ("apart", pieces))
}
shortfalls = ends.loc[~ends.known & (ends.replicate < 8), ["replicate", "short"]].round(
    2
)


@lab.figure(
    "selection-spurious",
    pd.concat([pd.DataFrame({"guess": guess, **losses}), shortfalls]),
    caption="Left: a Gaussian mean of 0, seen through the cell $[-1, 1] \\cup [5, 6]$ and its "
    "complement, or through the five intervals one by one. Right: where Newton's method ends from "
    "12 random starts, with six options and 1,000 rows. Each dot above zero is a strict local "
    "minimum that is not the best.",
    alt="Left, a parabola, and a curve with a second dip near 5.5. Right, columns of dots, some at "
    "zero and many scattered above it.",
    height=2.9,
)
def _(figure, table):
    left, right = figure.subplots(1, 2)
    left.plot(table.guess, table.apart, color=METHOD, label="Convex cells")
    left.plot(table.guess, table.joined, color=NAIVE, label="Joined cells")
    left.set(title="Any cells", xlabel="Mean, μ", ylabel="Excess loss", ylim=(-0.1, 5))
    left.legend(loc="upper right")
    dots = table.dropna(subset="short")
    spread = dots.replicate + 1 + (dots.groupby("replicate").cumcount() - 5.5) / 22
    right.scatter(spread, dots.short, s=16, c=np.where(dots.short > 0, NAIVE, METHOD))
    right.set(
        title="Self-selection", xlabel="Sample", ylabel="Log-likelihood short of best"
    )
    right.set_xticks(dots.replicate.unique() + 1)


def minima(curve):
    return np.sum((curve[1:-1] < curve[:-2]) & (curve[1:-1] < curve[2:]))


lab.claim(
    "nonconvex.cells",
    "Cells that are not convex can give the population loss a spurious minimum.",
    quantity="Local minima of the loss",
    expected=at_least(2),
    measured=minima(losses["joined"]),
    control=("The same intervals as separate cells", minima(losses["apart"])),
    figure="selection-spurious",
    digits=0,
)
lab.claim(
    "nonconvex.sample",
    "On a finite sample, the self-selection loss can have spurious minima.",
    quantity="Share of random starts that end at one",
    expected=at_least(0.01),
    measured=stuck[False],
    control=("The winner known", stuck[True]),
    figure="selection-spurious",
    digits=2,
)

# %% [markdown]
# ## Near the truth, all is well
#
# The paper's answer is to stay close to the truth, and to prove two things there: the loss is
# convex, and it is not flat. Both need the regressors to be bounded and **separated**. If two of them
# coincide, pulling them apart changes the data only at second order.
#
# :::{prf:lemma} Local convexity
# :label: thm-selection-convexity
#
# If the regressors are bounded and separated, $L$ is convex in a ball around $W^*$ whose radius is
# $1 / \operatorname{poly}(k)$.
# :::
#
# **The idea of the proof.** At the truth the Hessian is the Fisher information. That is a covariance,
# and so it has no negative eigenvalue. Separation lifts its least eigenvalue above zero, and the
# Hessian changes slowly enough to stay positive for some way.

# %%
directions = lab.rng("directions").normal(size=(40, 2, 2))
directions[0] = truth[::-1] - truth  # straight towards the swap
directions[1] = [[1, 0], [-1, 0]]  # pulls two equal regressors apart
directions /= np.linalg.norm(directions, axis=(1, 2), keepdims=True)


def curvature(rng, radius):
    hessians = [population.loss(truth + radius * D)[2] for D in directions]
    return {"least": np.linalg.eigvalsh(hessians).min()}


by_radius = lab.replicate(curvature, radius=np.arange(9) / 10)


# %% tags=["hide-input"]
def at_angle(degrees):
    return np.array(
        [[1, 0], [np.cos(np.radians(degrees)), np.sin(np.radians(degrees))]]
    )


by_angle = pd.DataFrame({"angle": np.arange(0.0, 91, 10)})
by_angle["least"] = [
    round(flattest(ss.Population(W), W), 5) for W in map(at_angle, by_angle.angle)
]
twins = ss.Population(at_angle(0))


@lab.figure(
    "selection-curvature",
    pd.concat([by_radius.drop(columns="replicate"), by_angle]),
    caption="The least eigenvalue of the population Hessian. Left: the worst of 40 directions from "
    "the truth, in the running example. Right: at the truth itself, as the angle between two unit "
    "regressors closes.",
    alt="Left, a curve falls from 0.2 and crosses zero a little past a distance of one half. Right, "
    "a curve rises from zero at no angle to 0.2 at a right angle.",
    height=2.7,
)
def _(figure, table):
    left, right = figure.subplots(1, 2)
    for axes, across in (left, "radius"), (right, "angle"):
        axes.axhline(0, color=TRUTH, linewidth=0.8)
        axes.plot(table[across], table.least, "o-", color=METHOD)
    left.set(title="Convex nearby", xlabel="Distance from the truth")
    left.set_ylabel("Least curvature")
    right.set(
        title="Only if separated", xlabel="Angle between the regressors, in degrees"
    )


lab.claim(
    "local-convexity",
    "If the regressors are separated, the loss is convex in a ball around them.",
    quantity="Least eigenvalue of the Hessian within a distance of 0.4",
    expected=at_least(0),
    measured=by_radius.least[by_radius.radius <= 0.4].min(),
    control=(
        "Two equal regressors",
        min(flattest(twins, twins.truth + 0.4 * D) for D in directions),
    ),
    figure="selection-curvature",
)

# %% [markdown]
# Convexity lets SGD drive the *loss* down. To conclude that the *parameters* are close, a small loss
# must force a small distance. Write $\mathrm{TV}(W)$ for the total variation between the laws of
# $(x, y)$ under $W$ and under $W^*$.
#
# :::{prf:lemma} Information is preserved
# :label: thm-selection-information
#
# Under the same conditions there is an $\alpha > 0$ such that, near $W^*$,
#
# $$
# \mathrm{TV}(W) \ge \alpha \, \| W - W^* \| .
# $$
#
# The excess loss is a Kullback–Leibler divergence, so by Pinsker's inequality
#
# $$
# \begin{aligned}
# L(W) - L(W^*) &\ge 2 \, \mathrm{TV}(W)^2 \\
# &\ge 2 \alpha^2 \| W - W^* \|^2 .
# \end{aligned}
# $$
# :::
#
# The word *near* matters. Total variation never exceeds one, and at the swap it is zero again.


# %%
def distances(rng, radius):
    fine, least = ss.Population(truth, spacing=0.35), population.loss(truth)[0]
    for number, D in enumerate(directions[:16]):
        W = truth + radius * D
        tv, excess = fine.divergences(W)[0], population.loss(W)[0] - least
        yield {"direction": number, "tv": tv, "excess": excess}


apart = lab.replicate(distances, radius=[0.02, *np.arange(1, 11) / 5])

# %% tags=["hide-input"]
close, alpha = apart[apart.radius <= 1], 0.05
split = twins.truth + 0.02 * directions[1]
twin_tv, twin_excess = twins.divergences(split)


@lab.figure(
    "selection-information",
    apart.drop(columns="replicate").round(6),
    caption="Sixteen directions from the truth. Left: total variation grows in proportion to the "
    "distance at first; the dark line heads for the swap, at distance 2. Right: within distance 1, "
    "the excess loss stays above Pinsker's bound.",
    alt="Left, a fan of rising lines above a dashed one, and one dark arch that returns to zero. "
    "Right, on log scales, points lie along and above a dashed diagonal.",
    height=2.9,
)
def _(figure, table):
    left, right = figure.subplots(1, 2)
    for number, rows in table.groupby("direction"):
        look = {"alpha": 0.3, "linewidth": 1} if number else {"linewidth": 2.2}
        left.plot(rows.radius, rows.tv, color=METHOD, **look)
    left.plot([0, 1], [0, alpha], "--", color=TRUTH, lw=1, label=f"{alpha} × distance")
    left.set(
        title="Information", xlabel="Distance from the truth", ylabel="Total variation"
    )
    left.legend(loc="upper left")
    rows, ends = table[table.radius <= 1], np.array([0.002, 0.35])
    right.plot(rows.tv, rows.excess, "o", color=METHOD, alpha=0.5, markersize=3.5)
    right.loglog(ends, 2 * ends**2, "--", color=TRUTH, linewidth=1, label="2 TV²")
    right.set(title="Pinsker", xlabel="Total variation", ylabel="Excess loss")
    right.legend(loc="upper left")


lab.claim(
    "information",
    "Near separated regressors, though not everywhere, total variation is at least a constant "
    "times the distance between the parameters.",
    quantity="Total variation over distance, for distances from 0.02 to 1",
    expected=at_least(alpha),
    measured=close.tv / close.radius,
    control=("Two equal regressors, pulled 0.02 apart", twin_tv / 0.02),
    figure="selection-information",
    verdict="corrected",
)
lab.claim(
    "pinsker",
    "The loss in excess of the truth's is at least twice the squared total variation.",
    quantity="Excess loss over 2 TV², at the same points",
    expected=at_least(1),
    measured=close.excess / (2 * close.tv**2),
    control=("Without the square", close.excess / (2 * close.tv)),
    figure="selection-information",
    verdict="corrected",
    digits=2,
)
lab.claim(
    "pinsker.growth",
    "The loss grows at least quadratically near the truth.",
    quantity="Excess loss over squared distance, against 2α² for the α above",
    expected=at_least(2 * alpha**2),
    measured=close.excess / close.radius**2,
    control=("Two equal regressors, pulled 0.02 apart", twin_excess / 0.02**2),
    figure="selection-information",
)

# %% [markdown]
# **The idea of the proof.** Look only at the born hunters: the event $\mathcal{E}$ that
# $w_1^{*\top} x$ is far above the other means. They nearly all hunt, so nearly all the mass of their
# L lies on one arm. The cell *looks* convex, $y$ is as good as $z_1$, and a change in $w_1$ shows as
# plainly as in ordinary regression. The event depends on $x$ alone, so it is equally likely under
# every $W$, and
#
# $$
# \mathrm{TV}(W) \ge \Pr[\mathcal{E}] \; \mathrm{TV}(W \mid \mathcal{E}).
# $$ (selection-event)
#
# Separation is what makes such people common enough. To see it, move $w_1$ by 0.1, and compare with
# a village in which everyone must hunt.

# %%
free = ss.Population(truth, spacing=0.25)
forced = ss.Population(truth[:1], spacing=0.25)
moved = np.array([[1.1, 0], [0, 1]])


def given_lead(rng, lead):
    event = lead - 0.125 < free.X @ [1, -1]  # the threshold falls between grid points
    return {
        "chance": free.chance(event),
        "seen": free.divergences(moved, event)[0],
        "plain": forced.divergences(moved[:1], event)[0],
    }


events = lab.replicate(given_lead, lead=np.arange(-4, 4.1, 0.5))

# %% tags=["hide-input"]
events = events.drop(columns="replicate").assign(
    bound=events.chance * events.seen, total=free.divergences(moved)[0]
)
born_to_fish = free.X @ [1, -1] < -2.875


@lab.figure(
    "selection-event",
    events,
    caption="The total variation that a move of 0.1 in $w_1$ causes, among people whose expected "
    "hunting income leads by at least $t$. Left: as the lead grows, the maximum reveals as much as "
    "the hunting income itself would. Right: multiplied by the share of such people, each is a "
    "lower bound on the total.",
    alt="Left, a curve rises to meet a dashed one. Right, a curve starts at a dashed level and "
    "falls to zero.",
    height=2.8,
)
def _(figure, table):
    left, right = figure.subplots(1, 2)
    left.plot(table.lead, table.seen, "o-", color=METHOD, label="The maximum is seen")
    left.plot(table.lead, table.plain, "--", color=TRUTH, lw=1, label="Everyone hunts")
    left.set(title="Given the event", ylabel="Total variation", ylim=(0, None))
    right.plot(table.lead, table.bound, "o-", color=METHOD, label="The bound")
    right.plot(table.lead, table.total, "--", color=TRUTH, lw=1, label="The total")
    right.set(title="Times its chance", ylim=(0, 0.02), yticks=[0, 0.01, 0.02])
    for axes, place in (left, "upper left"), (right, "lower left"):
        axes.set_xlabel("Least lead, t")
        axes.legend(loc=place)


dominant = events[events.lead >= 3]
lab.claim(
    "event",
    "Given that one option dominates, the maximum is as informative about it as its own outcome.",
    quantity="Total variation over that of plain regression, given a lead of 3 or more",
    expected=near(1, 0.02),
    measured=dominant.seen / dominant.plain,
    control=(
        "Given that the other option dominates",
        free.divergences(moved, born_to_fish)[0]
        / forced.divergences(moved[:1], born_to_fish)[0],
    ),
    figure="selection-event",
)
lab.claim(
    "event.bound",
    "For an event in x alone, its chance times the total variation given it is a lower bound.",
    quantity="That product over the whole total variation, at the largest",
    expected=at_most(1),
    measured=(events.bound / events.total).max(),
    control=("Without the chance", (events.seen / events.total).max()),
    figure="selection-event",
    digits=4,
)

# %% [markdown]
# ## The two theorems
#
# We now have an unbiased gradient, convexity and quadratic growth, which is all that SGD asks for.
#
# :::{prf:theorem} Local convergence; the talk's Theorem 2
# :label: thm-selection-local
#
# Let the regressors be bounded and separated. From a start within $1 / \operatorname{poly}(k)$ of
# $W^*$, projected SGD comes within $\varepsilon$ of it using
# $\operatorname{poly}(d, k, 1 / \varepsilon)$ rows and time.
# :::
#
# **The idea of the proof.** Projecting on to a ball around the start keeps every step where the loss
# is convex. There SGD lowers the loss, and by {prf:ref}`thm-selection-information` a lower loss is a
# smaller distance. So we can restart from nearer, with a smaller step, and repeat.
#
# We can even predict the error. At the truth a sampled $z$ is just a fresh Gaussian, so the gradient
# has the identity as its covariance. With $H$ the Hessian there, the average of the last $m$ rows'
# iterates then has a squared error of $\operatorname{tr} H^{-2} / m$, once $m$ is large.


# %%
def from_warm_start(rng, k, n):
    truth = np.eye(k, 5 * k)
    X, y, _ = ss.make_self_selection(n, truth, random_state=rng)
    push = rng.normal(size=truth.shape)
    start = truth + 0.5 * push / np.linalg.norm(push)
    path = ss.local_sgd(X, y, start, radius=1, random_state=rng)
    return {"error": np.sum((path[-1] - truth) ** 2)}


descents = lab.replicate(from_warm_start, times=6, k=[2, 3], n=4000 * 4 ** np.arange(4))

# %% [markdown]
# Where does the warm start come from? From {cite:t}`gaitonde2024`. Moments of the data reveal a
# subspace of about $k$ dimensions that holds all the regressors, and after that $d$ plays no part.
# They then search a net of points in that subspace. A net as fine as $\varepsilon$ has about
# $(1 / \varepsilon)^k$ points. The new idea is to search only a coarse one, and let SGD do the rest.
#
# :::{prf:theorem} Recovery from no start; the talk's Theorem 1
# :label: thm-selection-global
#
# Under the same conditions, $W^*$ can be found to within $\varepsilon$, up to the order of its rows,
# from $\operatorname{poly}(d, k, 1 / \varepsilon)$ rows and in time
#
# $$
# \operatorname{poly}(d, k, 1 / \varepsilon) + 2^{\tilde O(k)} .
# $$
# :::
#
# The exponential term is still there, but it no longer contains $\varepsilon$.


# %%
def from_nothing(rng):
    truth = np.eye(3, 15)
    X, y, _ = ss.make_self_selection(128_000, truth, random_state=rng)
    centre, directions = ss.moment_subspace(X, y, 3)
    for spacing in 0.6, 0.45, 0.3, 0.2, 0.15:
        points, rows = ss.net(centre, directions, 1.5, spacing), int(2000 / spacing)
        start = ss.net_search(X[:rows], y[:rows], 3, points, rng)
        end = ss.local_sgd(X, y, start, radius=1.5, random_state=rng)[-1]
        for stage, W in ("search", start), ("both", end):
            error = np.sum((W[ss.match(W, truth)] - truth) ** 2)
            yield {"points": len(points), "stage": stage, "error": error}


searches = lab.replicate(from_nothing, times=4)


# %% tags=["hide-input"]
def information(truth, rule="max", known=False):
    """The eigenvalues of the Hessian at the truth, from a large sample."""
    X, y, winner = ss.make_self_selection(
        200_000, truth, rule=rule, random_state=lab.rng("information")
    )
    return np.linalg.eigvalsh(
        ss.coarse_loss(truth, X, y, winner if known else None, rule)[2]
    )


def with_coin(rng):
    """SGD from the truth itself, but with each row's face chosen at random."""
    truth = np.eye(3, 15)
    X, y, _ = ss.make_self_selection(256_000, truth, random_state=rng)
    end = ss.local_sgd(X, y, truth, 1, rng.integers(3, size=len(y)), random_state=rng)[
        -1
    ]
    return np.linalg.norm(end - truth)


def predicted(k, n):
    return np.sqrt(
        np.sum(spectra[k] ** -2.0) / (4 / 7 * n)
    )  # The last of three stages.


spectra = {k: information(np.eye(k, 5 * k)) for k in (2, 3)}
local = root_mean(descents, "error", ["k", "n"])
local["predicted"] = list(map(predicted, local.k, local.n))
two_stages = root_mean(searches, "error", ["stage", "points"])
two_stages["predicted"] = predicted(3, 128_000)


@lab.figure(
    "selection-sgd",
    pd.concat([local, two_stages]),
    caption="Root mean squared error in $W$, with 95% bands; dashed lines are the prediction "
    "$(\\operatorname{tr} H^{-2} / m)^{1/2}$. Left: one pass of SGD from a start 0.5 away, which "
    "short runs have not yet forgotten. Right: "
    "from no start, with 3 options, 15 traits and 128,000 rows. The search alone needs a fine net, "
    "and more rows to tell its points apart. Followed by SGD, the coarsest will do.",
    alt="Left, on log scales, two curves fall to meet dashed lines of slope minus one half. Right, the "
    "error of the search falls with the size of the net, towards the flat error of search and SGD.",
)
def _(figure, table):
    left, right = figure.subplots(1, 2, sharey=True)
    for (k, rows), colour in zip(table.groupby("k"), [RIVALS[3], METHOD], strict=True):
        band(left, rows, "n", colour, marker="o", label=f"k = {k:.0f}, d = {5 * k:.0f}")
        left.plot(rows.n, rows.predicted, "--", color=TRUTH, linewidth=1)
    left.set(title="Theorem 2: a warm start", xlabel="Rows, n", ylabel="Error")
    for stage, colour, label in (
        ("search", RIVALS[0], "Search alone"),
        ("both", METHOD, "Search, then SGD"),
    ):
        rows = table[table.stage == stage]
        band(right, rows, "points", colour, marker="o", label=label)
    right.plot(rows.points, rows.predicted, "--", color=TRUTH, linewidth=1)
    right.set(title="Theorem 1: no start", xlabel="Points in the net")
    for axes in left, right:
        axes.set(xscale="log", yscale="log")
        axes.legend(loc="lower left")
    right.set_xticks([20, 50, 100, 300], ["20", "50", "100", "300"])
    right.set_xticks([], minor=True)


longest = local[local.n == local.n.max()]
lab.claim(
    "local-sgd",
    "From a warm start, projected SGD converges, with an error that is polynomial in d, k and 1/n.",
    quantity="Error over the prediction at n = 256,000, for both shapes",
    expected=at_most(1.5),
    measured=longest["mean"] / longest.predicted,
    control=(
        "Choosing each face at random",
        with_coin(lab.rng("coin")) / predicted(3, 256_000),
    ),
    figure="selection-sgd",
    digits=2,
)
coarse = two_stages[two_stages.points == two_stages.points.min()].set_index("stage")
coarse = coarse["mean"] / coarse.predicted
lab.claim(
    "global",
    "A subspace from moments, a coarse search in it and SGD recover the regressors from no start, "
    "as accurately as SGD does from a warm one.",
    quantity="Error over the same prediction, with the coarsest net",
    expected=at_most(1.5),
    measured=coarse["both"],
    control=("The search alone, on the same net", coarse["search"]),
    figure="selection-sgd",
    digits=2,
)

# %% [markdown]
# With three options a fine net is affordable. The saving shows as $k$ grows. Here is the number of
# points that the search must score, in a ball of radius 1.5.

# %% tags=["hide-input"]
sizes = pd.DataFrame(
    {
        f"Spacing {spacing}": [
            len(ss.net(np.zeros(k - 1), np.eye(k - 1), 1.5, spacing))
            for k in (2, 3, 4, 5)
        ]
        for spacing in (0.5, 0.25, 0.125)
    },
    index=pd.Index([2, 3, 4, 5], name="Options, k"),
)
lab.table(sizes.map("{:,}".format))
doubling = np.log2(sizes.iloc[:, 2] / sizes.iloc[:, 1])
lab.claim(
    "global.cost",
    "Searching to full accuracy costs (1/ε)^(k − 1) points, a factor that the coarse search avoids.",
    quantity="Exponent of 1/ε in the net's size, over k − 1, for k from 2 to 5",
    expected=near(1, 0.1),
    measured=doubling / (sizes.index - 1),
    control=("Over 2, as if it did not grow with k", doubling / 2),
    verdict="illustrated",
    digits=2,
)

# %% [markdown]
# We ran the algorithm, but a running time for all $k$ is beyond any experiment. And the theorem is
# cautious: on examples this small SGD also converges from most random starts, as the paths in
# {numref}`fig-selection-surface` suggest.
#
# ## Second prices, and how well anyone can do
#
# Nothing in Step 2 was special to the maximum. In a second-price auction we see who won and what
# they paid, which is the *runner-up's* bid. The cell is the wedge of {numref}`fig-selection-cells`:
# the winner is above $y$, one other bidder is at $y$, and the rest are below.
#
# For real use we can also do better than SGD. Sampling $z$ adds noise, and {eq}`selection-density` can
# be differentiated exactly. So the library's default maximises the likelihood itself, by Newton's
# method from several starts. Its squared error should reach the **Cramér–Rao bound**,
# $\operatorname{tr} H^{-1} / n$, which no unbiased estimator can beat.

# %%
three = np.eye(3, 10)
observations = {
    "Maximum alone": ("max", False),
    "Maximum and winner": ("max", True),
    "Second price and winner": ("second_price", True),
}


def cold_start(rng, seen, n):
    rule, known = observations[seen]
    X, y, winner = ss.make_self_selection(n, three, rule=rule, random_state=rng)
    fit = ss.SelfSelectionRegressor(3, rule, scale=1, fit_intercept=False)
    order = ss.match(fit.fit(X, y, winner if known else None).coef_, three)
    miss = np.abs(fit.coef_[order] - three)
    return {
        "error": np.sum(miss**2),
        "covered": np.mean(miss < 1.96 * fit.coef_se_[order]),
        "careless": np.mean(miss < 1.96 / np.sqrt(n)),  # as if all outcomes were seen
    }


fits = lab.replicate(cold_start, times=12, seen=observations, n=[2000, 8000, 32000])

# %% tags=["hide-input"]
bounds = {
    seen: np.sum(1 / information(three, *case)) for seen, case in observations.items()
}
fits["bound"] = fits.seen.map(bounds) / fits.n
rates = root_mean(fits, "error", ["seen", "n"])
rates["bound"] = np.sqrt(rates.seen.map(bounds) / rates.n)


def rivals(rng, n):
    X, y, winner = ss.make_self_selection(n, three, random_state=rng)
    naive = [least_squares(X[winner == j], y[winner == j])[1:] for j in range(3)]
    bids = ss.make_self_selection(n, three, rule="second_price", random_state=rng)
    as_maximum = ss.SelfSelectionRegressor(3, scale=1, fit_intercept=False).fit(*bids)
    sgd = ss.local_sgd(X, y, three + 0.1, radius=1, random_state=rng)[-1]
    names = ["SGD", "Least squares", "Taken for a maximum"]
    for seen, name, W in zip(
        observations, names, [sgd, naive, as_maximum.coef_], strict=True
    ):
        yield {"seen": seen, "rival": name, "error": np.sum((W - three) ** 2)}


wrong = lab.replicate(rivals, times=4, n=[2000, 8000, 32000])
wrong = root_mean(wrong, "error", ["seen", "rival", "n"])


@lab.figure(
    "selection-efficiency",
    pd.concat([rates, wrong]),
    caption="Root mean squared error in $W$ with 3 options and 10 traits, and 95% bands. From a "
    "cold start, maximum likelihood sits on the Cramér–Rao bound under all three kinds of "
    "observation. One pass of SGD from a warm start converges, but wastes rows; the other two "
    "rivals do not converge at all.",
    alt="Three log-log panels. In each a blue line lies on a dashed falling line, and a rival lies "
    "above it: falling in the first panel, and flat in the other two.",
    height=3.2,
)
def _(figure, table):
    panels = figure.subplots(1, 3, sharey=True)
    groups = table.groupby("seen", sort=False)
    for axes, (seen, rows), colour in zip(
        panels, groups, [RIVALS[0], NAIVE, NAIVE], strict=True
    ):
        ours, rival = rows[rows.rival.isna()], rows.dropna(subset="rival")
        band(axes, rival, "n", colour, marker="o", label=rival.rival.iloc[0])
        band(axes, ours, "n", METHOD, marker="o", label="Likelihood")
        axes.plot(ours.n, ours.bound, "--", color=TRUTH, lw=1, label="Cramér–Rao")
        axes.set(
            title=seen, xlabel="Rows, n", xscale="log", yscale="log", ylim=(0.012, 2)
        )
        axes.set_xticks(ours.n, [f"{n:,}" for n in ours.n])
        axes.set_xticks([], minor=True)
        axes.legend(loc="lower left", fontsize=8, labelspacing=0.25)
    panels[0].set_ylabel("Error")


largest = fits[fits.n == fits.n.max()]
efficiency = (largest.error / largest.bound).groupby(largest.seen).mean()
runs = len(largest) // 3
rival = wrong[wrong.n == wrong.n.max()].set_index("seen")
rival_ratio = rival["mean"] ** 2 * rival.n / pd.Series(bounds)
statements = {
    "efficiency": "From maxima alone and a cold start, maximum likelihood reaches the Cramér–Rao bound.",
    "known-index.rate": "With the winner known, one convex fit recovers the regressors at that bound.",
    "second-price": "The same reduction recovers each bidder's regressor from second prices.",
}
for (name, statement), seen in zip(statements.items(), observations, strict=True):
    lab.claim(
        name,
        statement,
        quantity="Squared error over the bound, at n = 32,000",
        expected=chi_square_range(22 * runs),  # The 30 variances are not quite equal.
        measured=efficiency[seen],
        control=(rival.rival[seen], rival_ratio[seen]),
        figure="selection-efficiency",
        digits=2,
    )
lab.claim(
    "efficiency.coverage",
    "The likelihood's 95% intervals cover the true coefficients 95% of the time.",
    quantity="Share covered, over all sizes and kinds of observation",
    expected=near(0.95, 4 * np.sqrt(0.95 * 0.05 / (18 * len(fits)))),
    measured=fits.covered.mean(),
    control=("Intervals as if every outcome were seen", fits.careless.mean()),
)
lab.quote(
    price_of_winner=f"{bounds['Maximum alone'] / bounds['Maximum and winner']:.0f}",
    price_of_selection=f"{bounds['Maximum and winner'] / three.size:.0f}",
)

# %% [markdown]
# The bounds put a price on what is hidden. With the winner known, we need about
# {glue:text}`price_of_selection` times the rows that we would if all three outcomes were seen.
# Forgetting the winner multiplies that by {glue:text}`price_of_winner` again. The
# [performance page](../book/performance.md) has sharper measurements of efficiency and coverage.
#
# ## When the assumptions break
#
# The likelihood never uses the law of $x$, so the traits need not be Gaussian. The *noise* is
# another matter. We infer what we never see from the shape of what we do, and so we lean on that
# shape. Two things can go wrong with it. A person's luck in the two trades may be correlated, and it
# may have heavy tails.


# %%
def correlated(rng, rho):
    data = ss.make_self_selection(villagers, truth, correlation=rho, random_state=rng)
    for name, assumed in ("Assumed independent", 0.0), ("Correlation fitted", "fit"):
        fit = ss.SelfSelectionRegressor(correlation=assumed).fit(*data)
        slope = fit.summary().loc[0, "x0"]
        yield {"fit": name, "slope": slope.estimate, "error": slope.std_error}
    yield {"fit": "Least squares", "slope": slope.naive}


by_rho = lab.replicate(correlated, times=4, rho=[-0.6, -0.3, 0.0, 0.3, 0.6])


# %% tags=["hide-input"]
def heavy_tailed(rng, freedom):
    X = rng.normal(size=(villagers, 2))
    z = X + rng.standard_t(freedom, size=X.shape) * np.sqrt(1 - 2 / freedom)
    fit = ss.SelfSelectionRegressor().fit(X, z.max(axis=1), z.argmax(axis=1))
    slope = fit.summary().loc[0, "x0"]
    yield {"fit": "Assumed independent", "slope": slope.estimate}
    yield {"fit": "Least squares", "slope": slope.naive}


by_tails = lab.replicate(heavy_tailed, times=4, freedom=[3, 4, 6, 10, 30])
broken = [
    summarise(by_rho, "slope", by=["fit", "rho"]),
    summarise(by_tails, "slope", by=["fit", "freedom"]),
]


@lab.figure(
    "selection-broken",
    pd.concat(broken),
    caption="The estimated effect of the first trait on hunting, whose true value is 1, with the "
    "winner known and 95% bands. Left: with correlated noise, assuming independence corrects too "
    "much or too little, and fitting the correlation mends it. Right: with Student's noise, the "
    "Gaussian likelihood corrects a little too much, and still beats least squares.",
    alt="Left, three lines: one rises through the truth, one stays on it, and least squares lies "
    "well below. Right, the likelihood's line starts above the truth and falls towards it.",
    height=3.2,
)
def _(figure, table):
    left, right = figure.subplots(1, 2, sharey=True)
    colours = {
        "Least squares": NAIVE,
        "Assumed independent": METHOD,
        "Correlation fitted": RIVALS[1],
    }
    for (axes, across), name in product([(left, "rho"), (right, "freedom")], colours):
        rows = table[table.fit == name].dropna(subset=across)
        band(axes, rows, across, colours[name], marker="o", label=name)
        axes.axhline(1, color=TRUTH, linestyle="--", linewidth=1)
    left.set(title="Correlated noise", xlabel="Correlation", ylabel="Estimated slope")
    right.set(title="Heavy tails", xlabel="Degrees of freedom", xscale="log")
    right.set_xticks([3, 4, 6, 10, 30], [3, 4, 6, 10, 30])
    right.set_xticks([], minor=True)
    figure.legend(
        *left.get_legend_handles_labels(), loc="outside lower center", ncols=3
    )


squares = (((by_rho.slope - 1) / by_rho.error) ** 2).groupby(by_rho.fit).mean()
lab.claim(
    "correlation",
    "With two options and Gaussian noise, fitting the correlation removes the bias that it causes.",
    quantity="Squared error of the slope over its reported variance, over five correlations",
    expected=chi_square_range(len(by_rho) // 3),
    measured=squares["Correlation fitted"],
    control=("Assuming independence", squares["Assumed independent"]),
    figure="selection-broken",
    digits=2,
)

# %% [markdown]
# ## Real data
#
# To test the method we need data in which the hidden outcomes are not really hidden. The 1991 Current
# Population Survey gives the weekly earnings of both spouses in 1,649 couples. We keep only the
# higher log earnings and who made them, and try to recover what a 40-year-old wife with 13 years of
# education earns. Each spouse has their own education and age as regressors.

# %%
couples = datasets.load("couples")
own = {"husband": ["hus_educ", "hus_age"], "wife": ["wife_educ", "wife_age"]}


def typical_wife(couples, correlation=0.0):
    earnings = np.log(couples[["hus_earn", "wife_earn"]])
    higher = np.where(couples.hus_earn >= couples.wife_earn, "husband", "wife")
    traits = couples[own["husband"] + own["wife"]] - [13, 40, 13, 40]
    model = ss.SelfSelectionRegressor(columns=own, correlation=correlation)
    model.fit(traits, earnings.max(axis=1), higher)
    return model.summary().loc["wife", "intercept"]


def remarried(rng):  # pairing the spouses at random makes their luck independent
    shuffled = couples.sample(frac=1, random_state=rng, ignore_index=True)
    return typical_wife(couples.assign(**shuffled.filter(like="wife"))).to_dict()


at_random = lab.replicate(remarried, times=30)

# %% [markdown]
# Hoel's mice are a case where the selection is real. Each of 181 irradiated mice died of the first of
# three causes to strike, so its log lifetime is a minimum with a known winner. Some were kept free
# of germs. How long would that have put off each cause, had the others not intervened?

# %%
mice = datasets.load("hoel")
germ_free = pd.DataFrame({"germ_free": mice.trt != "Control"})
causes = ss.SelfSelectionRegressor(3, rule="min")
causes.fit(germ_free, np.log(mice.days), winner=mice.outcome)
effects = causes.summary().xs("germ_free", level=1)

# %% tags=["hide-input"]
full, residuals = {}, []
for spouse, prefix in ("husband", "hus"), ("wife", "wife"):
    traits, pay = couples[own[spouse]] - [13, 40], np.log(couples[f"{prefix}_earn"])
    full[spouse] = least_squares(traits, pay)
    residuals.append(pay - traits @ full[spouse][1:])
actual, rho = full["wife"][0], np.corrcoef(residuals)[0, 1]
wives = pd.DataFrame(
    {
        "Paired at random": at_random[effects.columns].mean(),
        "Real couples": typical_wife(couples),
        "Correlation given": typical_wife(couples, rho),
        "Correlation fitted": typical_wife(couples, "fit"),
    }
).T
names = {
    "other": "Other",
    "reticulum cell sarcoma": "Sarcoma",
    "thymic lymphoma": "Lymphoma",
}
real = pd.concat({"couples": wives.assign(truth=actual), "mice": effects.rename(names)})


@lab.figure(
    "selection-real-data",
    real.rename_axis(["data", "case"]).reset_index(),
    caption="Maximum likelihood with 95% intervals, beside least squares on the winners. Left: a "
    "typical wife's log earnings, from the higher earner of each couple; the dashed line uses all "
    "the wives. The top row averages over random pairings, and the others use the real couples. "
    "Right: the effect of a germ-free life on the log time to each cause of death in mice.",
    alt="Left, four rows: least squares is far right of the dashed truth in all, and the likelihood "
    "is on it in the first and left of it in the rest. Right, three rows in which the two differ.",
    height=2.9,
)
def _(figure, table):
    panels = figure.subplots(1, 2)
    for axes, (_, rows) in zip(panels, table.groupby("data"), strict=True):
        axes.hlines(rows.case, rows.lower, rows.upper, color=METHOD)
        axes.plot(rows.estimate, rows.case, "o", color=METHOD, ms=6, label="Likelihood")
        axes.plot(rows.naive, rows.case, "D", color=NAIVE, label="Least squares")
        axes.set_ylim(len(rows) - 0.5, -0.5)
    panels[0].axvline(table.truth.max(), color=TRUTH, linestyle="--", linewidth=1)
    panels[0].set(title="Couples", xlabel="Log weekly earnings")
    panels[1].axvline(0, color="#999999", linewidth=0.8)
    panels[1].set(title="Mice", xlabel="Change in log lifetime")
    figure.legend(
        *panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=2
    )


def censored_effect(cause):
    """The classical analysis of one cause: deaths from the others are censored."""
    died, days = (mice.outcome == cause).to_numpy(), np.log(mice.days.to_numpy())

    def loss(guess):
        law = days, guess[0] + guess[1] * germ_free.to_numpy()[:, 0], np.exp(guess[2])
        return -np.where(died, norm.logpdf(*law), norm.logsf(*law)).sum()

    return minimize(loss, [6, 0, 0]).x[1]


left_over = (wives.estimate - actual).abs() / (wives.naive - actual)
lab.claim(
    "real-data",
    "On real earnings, with spouses paired at random, the likelihood removes most of the bias of "
    "least squares. On the real couples, whose luck is correlated, it does not.",
    quantity="Its error in the wife's intercept, over that of least squares",
    expected=at_most(0.25),
    measured=left_over["Paired at random"],
    control=("The real couples", left_over["Real couples"]),
    figure="selection-real-data",
    digits=2,
)
classical = [censored_effect(cause) for cause in effects.index]
lab.claim(
    "real-data.mice",
    "On competing causes of death, the fit agrees with a censored regression for each cause.",
    quantity="Largest difference in the effect of a germ-free life",
    expected=at_most(0.001),
    measured=(effects.estimate - classical).abs().max(),
    control=("Least squares by cause", (effects.naive - classical).abs().max()),
    figure="selection-real-data",
)
dollars = np.exp(wives.estimate).map("{:.0f}".format)
longer = (100 * np.expm1(effects.loc["reticulum cell sarcoma"])).map("{:.0f}".format)
lab.quote(
    wife_actual=f"{np.exp(actual):.0f}",
    wife_naive=f"{np.exp(wives.naive['Real couples']):.0f}",
    wife_random=dollars["Paired at random"],
    wife_real=dollars["Real couples"],
    wife_given=dollars["Correlation given"],
    wife_fitted=dollars["Correlation fitted"],
    spouse_correlation=f"{rho:.2f}",
    sarcoma=longer.estimate,
    sarcoma_naive=longer.naive,
)

# %% [markdown]
# The typical wife earns {glue:text}`wife_actual` dollars a week. Least squares on the wives who
# out-earn their husbands says {glue:text}`wife_naive`. With the spouses paired at random, the
# likelihood says {glue:text}`wife_random`.
#
# On the real couples it **overshoots**, to {glue:text}`wife_real`, because spouses' residuals have a
# correlation of {glue:text}`spouse_correlation`. Supplying that number helps, and gives
# {glue:text}`wife_given`. *Fitting* it does harm, and gives {glue:text}`wife_fitted`, as far off as
# least squares but the other way. No row shows both outcomes, so a fitted correlation rests wholly on the Gaussian
# shape, and log earnings are not quite Gaussian. Try a range of given correlations, and report them
# all.
#
# For the mice, a germ-free life puts off sarcoma by {glue:text}`sarcoma`%, where least squares says
# {glue:text}`sarcoma_naive`%. Here nothing is left to check the answer against, and it holds only if
# the three causes strike independently.
#
# ## Use it on your data
#
# You need the regressors and the one outcome that you saw. Pass the winner too if you have it, and
# give each option regressors of its own if you can: both add information. Here is a market, in which
# the quantity sold is the smaller of demand and supply.

# %%
from beyondiid.selection import SelfSelectionRegressor

rng = lab.rng("market")
market = pd.DataFrame(rng.normal(size=(2000, 3)), columns=["price", "income", "cost"])
demand = 10 - 2 * market.price + market.income + rng.normal(size=2000)
supply = 10 + 1 * market.price - market.cost + rng.normal(size=2000)

sides = {"demand": ["price", "income"], "supply": ["price", "cost"]}
model = SelfSelectionRegressor(rule="min", columns=sides)
print(model.fit(market, np.minimum(demand, supply)).summary().round(2))

# %% [markdown]
# The [guide](../book/guides/selection.md) covers rounded and censored outcomes, what the estimators
# refuse, and the size limits.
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
# We worked from the talk's slides and the paper's abstracts, and found no code by the authors. **We
# did not consult the paper's full text.** So the theorems carry the talk's numbers, and their precise
# wording and the proof sketches are our reconstruction.
#
# The paper's
# : The reduction of self-selection and second prices to coarse learning, the sampled gradient, local
#   convexity, the argument through total variation and a dominating option, and both theorems. The
#   facts about convex cells are those of {cite:t}`fotakis2021`. The talk has no experiments.
#
# Our reconstruction
# : The conditions "bounded and separated", which the slides leave out and our controls show to be
#   needed. The sampler, and the schedule of SGD. The warm start: we take the subspace from the
#   least-squares slope and one matrix of moments, and choose among the net's points by exchanges that
#   raise the likelihood. {cite:t}`gaitonde2024` prune the net by conditional moments, and their
#   guarantee does not carry over to our search. `solver="sgd"` runs all three stages.
#
# Our corrections
# : Total variation bounds the distance only near the truth, and up to the order of the options. It is
#   the *excess* loss that equals a divergence, and the divergence is from the truth to the candidate.
#   The bound through an event needs that event to be equally likely under both laws. The vector that
#   is coarsened holds all the hidden outcomes, not their maximum.
#
# Our additions
# : Exact maximum likelihood with standard errors, which is the default; see
#   [how fast it is](../book/performance.md). Intercepts, unknown scales, each option's own regressors,
#   correlated noise and interval regression. The predicted error of SGD, the examples of spurious
#   minima, and the real data.
#
# **Since then.** The talk ends by asking for an algorithm that is polynomial in $k$ as well.
# {cite:t}`zhou2026selection` reports one, by decomposing a tensor of moments and not by SGD.
# {cite:t}`kalavasis2026coarse` show that slabs are essentially the only convex cells that hide a
# Gaussian mean, and give an efficient algorithm for all others. We read only abstracts and summaries
# of both, and have implemented neither.
#
# ## Exercises
#
# **1. The exact bias.** In the running example, show that least squares on the hunters has the slopes
# $(1 - c, c)$, with $c = 1 / (2 (\pi - 1))$.
#
# :::{dropdown} Solution
# Let $s = (x_1 - x_2) / \sqrt{2}$, and let $e$ be the same difference of the two noises. Someone
# hunts if $s + e > 0$. That cuts the variance of $(s + e) / \sqrt{2}$ from 1 to $1 - 2 / \pi$, and
# leaves everything orthogonal to it alone. So among hunters $\operatorname{Var} s = 1 - 1 / \pi$ and
# $\operatorname{Cov}(s, e) = -1 / \pi$, and the slope of $e$ on $s$ is $-1 / (\pi - 1)$. The hunting
# noise is $e / \sqrt{2}$ plus something independent, so it has the slope $-c$ on $x_1 - x_2$.
# :::
#
# **2. Two bidders.** Show that a second-price auction between two bidders, with the winner known, has
# a convex loss. What goes wrong with three?
#
# :::{dropdown} Solution
# If bidder 1 wins and pays $y$, then $z_2 = y$ and $z_1 \ge y$. That is a half-line, which is convex.
# With three bidders we do not know which loser set the price. The cell is two faces that meet at a
# right angle, and the midpoint of a point on each lies on neither.
# :::
#
# **3. One bit a person.** You learn only whether each draw of $N(\mu, 1)$ is positive. Near
# $\mu = 0$, how many more draws do you need than if you saw them exactly? Use
# {prf:ref}`thm-selection-coarse`, and then open the folded cell.

# %% tags=["hide-cell"]
# A half-normal has variance 1 − 2/π, so the Hessian is 2/π and the price is π/2.
signs = ss.CoarseGaussianMean().fit([-np.inf, 0], [0, np.inf], sample_weight=[500, 500])
print(f"{1000 * signs.mean_se_[0] ** 2:.4f} times as many; π/2 is {np.pi / 2:.4f}.")

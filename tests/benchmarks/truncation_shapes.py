"""Survival sets for the study of ``survival="unknown"``.

A shape is a function of the rows, and its set is where that function is lowest. The performance
page says how far the learners were tuned on them.
"""

import numpy as np
from numpy.linalg import norm


def population(d):
    """A mean off the origin, unequal spreads, and correlations of both signs."""
    spread = np.linspace(1, 1.5, d)
    correlation = (-0.4) ** abs(np.subtract.outer(range(d), range(d)))
    return 0.3 * np.cos(np.arange(d)), correlation * np.outer(spread, spread)


def triangle(X):
    return (X @ [[0, 0.87, -0.87], [1, -0.5, -0.5]] - [1, 0, -1]).max(axis=1)


def crescent(X):
    return np.maximum(norm(X, axis=1) - 2, 2 - norm(X - [1.2, 0], axis=1))


def three_discs(X):
    return np.min([norm(X - centre, axis=1) for centre in ([-1.5, 0], [1, 1], [1, -1.5])], axis=0)


def star(X):
    return norm(X - [0, 1], axis=1) / (1 + 0.35 * np.cos(5 * np.arctan2(X[:, 1] - 1, X[:, 0])))


def torus(X):
    return np.hypot(norm(X[:, :2], axis=1) - 1.6, X[:, 2])


def simplex(X):
    return np.maximum((-X).max(axis=1), (X.sum(axis=1) - 2) / 2)


SHAPES = {
    "Uneven tails": (1, lambda X: -abs(X[:, 0] - 0.6)),
    "Comb": (1, lambda X: np.cos(5 * X[:, 0])),
    "Triangle": (2, triangle),
    "Crescent": (2, crescent),
    "Cross": (2, lambda X: abs(X - [0.8, 0.5]).min(axis=1)),
    "Three discs": (2, three_discs),
    "Five-pointed star": (2, star),
    "Paraboloid": (3, lambda X: (X[:, :2] ** 2).sum(axis=1) / 2 - X[:, 2]),
    "Cone": (3, lambda X: -X.sum(axis=1) / norm(X, axis=1)),
    "Torus": (3, torus),
    "Octahedron": (3, lambda X: abs(X - [1, 0, -0.5]).sum(axis=1)),
    "Oblique slab": (4, lambda X: abs(X @ [1, -1, 0.5, 0.5] - 3)),
    "Two tests of three": (4, lambda X: -np.median(X[:, :3], axis=1)),
    "Cylinder": (5, lambda X: norm(X[:, 1:4] - [1, 0, 0], axis=1)),
    "Simplex": (5, simplex),
    "Thin shell": (5, lambda X: abs(norm(X - 0.4, axis=1) - 2.6)),
    "One interval": (1, lambda X: abs(X[:, 0] - 1.5)),
    "Chequerboard": (2, lambda X: np.sin(1.5 * X[:, 0]) * np.sin(1.5 * X[:, 1])),
    "Saddle": (3, lambda X: X[:, 0] * X[:, 1] - X[:, 2]),
    "Dumbbell": (4, lambda X: np.minimum(norm(X - 1, axis=1), norm(X + 0.8, axis=1))),
    "Three halfspaces": (5, lambda X: (X @ np.cos(np.outer(range(1, 6), [1, 2, 3]))).max(axis=1)),
}


def survival_rule(name, mass):
    d, shape = SHAPES[name]
    draws = np.random.default_rng(0).multivariate_normal(*population(d), 200_000, method="cholesky")
    level = np.quantile(shape(draws), mass)
    return lambda X: shape(X) <= level

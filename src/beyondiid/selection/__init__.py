"""Regression under self-selection, and coarse data (Kalavasis, Mehrotra and Zhou, 2025).

Each row shows only the best of several outcomes, or only a cell that holds its outcome. Either
way it reveals a set, and the likelihood of that set recovers what was hidden.
"""

from .coarse_mean import CoarseGaussianMean
from .descent import draw_latent, local_sgd
from .intervals import CoarseRegressor
from .matching import match
from .population import Population, coarse_loss
from .regressor import SelfSelectionRegressor
from .simulators import make_polytopes, make_self_selection
from .warm_start import moment_subspace, net, net_search

__all__ = [
    "CoarseGaussianMean",
    "CoarseRegressor",
    "Population",
    "SelfSelectionRegressor",
    "coarse_loss",
    "draw_latent",
    "local_sgd",
    "make_polytopes",
    "make_self_selection",
    "match",
    "moment_subspace",
    "net",
    "net_search",
]

"""Calibration of forecasts: how to measure it, force it, fake it, and prevent the faking."""

from .adversaries import BestResponse, Coin, Killer, Schedule, Sidestepping, staircase
from .board import Board
from .diagram import reliability_diagram
from .forecasters import CoverUp, FosterForecaster, RunningMean, Truthful
from .measures import (
    brier_decomposition,
    calibration_error,
    reliability_table,
)
from .minimax import minimax_error
from .recalibrator import Recalibrator
from .sequential import Adversary, Forecaster, Transcript, play
from .simulators import make_forecasts
from .solver import fewest_cells, game_value, lower_bound_exponent, solved_strategy
from .strategies import Strategy, binary_search, product_strategy

__all__ = [
    "Adversary",
    "BestResponse",
    "Board",
    "Coin",
    "CoverUp",
    "Forecaster",
    "FosterForecaster",
    "Killer",
    "Recalibrator",
    "RunningMean",
    "Schedule",
    "Sidestepping",
    "Strategy",
    "Transcript",
    "Truthful",
    "binary_search",
    "brier_decomposition",
    "calibration_error",
    "fewest_cells",
    "game_value",
    "lower_bound_exponent",
    "make_forecasts",
    "minimax_error",
    "play",
    "product_strategy",
    "reliability_diagram",
    "reliability_table",
    "solved_strategy",
    "staircase",
]

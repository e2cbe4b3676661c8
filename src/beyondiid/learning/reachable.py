"""Every place where an object with bounded acceleration could be next.

The pairs (position, last move) that agree with the observations form a convex polygon. Each step
widens it by the acceleration, shears it by the move, and cuts it to the new observation. Its
edges all rise, so a step changes only the two ends of its lower side and of its upper side.
"""

from collections import deque
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..core import checks

Corner = tuple[float, float]


def reachable_positions(
    y: ArrayLike, noise: float, acceleration: float, step: float = 1.0, ahead: int = 1
) -> tuple[NDArray, NDArray]:
    r"""The least and greatest possible position at each of the next ``ahead`` steps.

    They are exact over all tracks :math:`x` with :math:`|x_t - y_t| \le` ``noise`` and

    .. math:: |x_{t+1} - 2 x_t + x_{t-1}| \le A h^2,

    as any motion is whose ``acceleration`` is at most :math:`A`, seen every ``step`` :math:`h`.
    ``y`` has shape (n,), and time is linear in ``n``. If no such track exists, the error names the
    first observation that shows it.

    Examples
    --------
    >>> lower, upper = reachable_positions([0, 1, 2], noise=0, acceleration=1, ahead=2)
    >>> lower.round(6), upper.round(6)
    (array([2., 1.]), array([4., 7.]))
    """
    seen = checks.numbers("y", y)
    if len(seen) < 2:
        raise ValueError("y must hold at least two positions, or any speed is possible")
    push = checks.positive("acceleration", acceleration) * checks.positive("step", step) ** 2
    # Rounding must not empty a polygon that is only a point.
    slack = checks.positive("noise", noise, or_zero=True) + 1e-14 * (np.abs(seen).max() + push)
    steps = np.arange(1, checks.whole_number("ahead", ahead, 1) + 1)

    first, second, *rest = seen.tolist()
    slack = float(slack)
    lower, upper = _Side(first, second, slack, push), _Side(-first, -second, slack, push)
    for time, position in enumerate(rest, 2):
        least, most = lower.west, upper.west
        lower.advance(most)
        upper.advance(least)
        if not (lower.cut(position, slack) and upper.cut(-position, slack)):
            raise ValueError(
                f"no track within noise={noise:g} of y keeps to acceleration={acceleration:g} as "
                f"far as y[{time}]; one of those two bounds is too small"
            )
    reach = [x + steps * move - push * np.cumsum(steps) for x, move in (lower.west, upper.west)]
    return reach[0], -reach[1]


class _Side:
    """The polygon's lower side, from west to east. Its upper side is that of the mirrored track.

    A corner on it brakes at every step, so it is stored once, with its date.
    """

    def __init__(self, first: float, second: float, slack: float, push: float) -> None:
        self.push, self.time = push, 0
        self.corners = deque((x, x - first - slack, 0) for x in (second - slack, second + slack))
        self.west: Corner = self.corners[0][:2]

    def advance(self, mirrored: Corner) -> None:
        """One step on, in which the far end of the other side may brake or accelerate."""
        position, move, faster = -mirrored[0], -mirrored[1], self.push - mirrored[1]
        self.corners += (position, move, self.time), (position + faster, faster, self.time + 1)
        self.time += 1

    def cut(self, position: float, slack: float) -> bool:
        """Keep the part within ``slack`` of ``position``, and say whether there is one."""
        corners = self.corners
        east = self._trim(corners.pop, corners.append, position + slack, 1)
        west = east and self._trim(corners.popleft, corners.appendleft, position - slack, -1)
        self.west = west or self.west
        return bool(west)

    def _trim(self, take: Callable, put: Callable, limit: float, side: int) -> Corner | None:
        """Drop the corners past ``limit`` at one end, and return the new last one."""
        time, push, outside = self.time, self.push, None
        while self.corners:
            x, move, date = corner = take()
            age = time - date
            x, move = x + age * (move - push * (age + 1) / 2), move - age * push
            if side * (x - limit) <= 0:
                put(corner)
                if outside:
                    x, move = limit, move + (outside[1] - move) * (limit - x) / (outside[0] - x)
                    put((x, move, time))
                return x, move
            outside = x, move
        return None

"""Learning an intersection of halfspaces, whose creases a polynomial follows badly.

A flat face of the set is a facet of the rows' hull that is nearer to their mean than the facets
around it. We look for these from many directions, and keep those beyond which rows are missing.
"""

from functools import reduce
from operator import and_

import numpy as np
from numpy.typing import NDArray

from .faces import facet_from, halfspace_along, unit_vector
from .likelihood import GaussianFit
from .sample import Sample
from .sets import Box, Halfspace, SurvivalSet
from .tilting import ROUGH

_MOST_FACES = 12
_STARTS, _SOME_ROWS = 96, 2000
_SOFTNESS = np.geomspace(0.25, 0.03, 24)


def _near_facets(sample: Sample, rng: np.random.Generator) -> list[NDArray]:
    """The inward whitened normals at which the hull's distance from the mean is locally least."""
    some = sample.frame.whiten(sample.at_most(_SOME_ROWS, rng).X)
    directions = rng.standard_normal((_STARTS, sample.d))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    for softness in _SOFTNESS:  # Each turns so as to raise a soft minimum of the rows' heights.
        heights = directions @ some.T
        lowest = heights.min(axis=1, keepdims=True)
        shares = np.exp(np.maximum((lowest - heights) / softness, -30))
        contact = shares @ some / shares.sum(axis=1, keepdims=True)
        slope = contact - directions * (contact * directions).sum(axis=1, keepdims=True)
        directions += 1.2 * softness * slope / np.maximum(1, np.linalg.norm(slope, axis=1))[:, None]
        directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    found: list[NDArray] = []
    for direction in directions[np.argsort(-lowest[:, 0].round(6), kind="stable")]:
        if len(found) < _MOST_FACES and all(direction @ other < 0.97 for other in found):
            found.append(direction)
    return found


def learn_faces(sample: Sample, rng: np.random.Generator) -> list[Halfspace]:
    """Add faces, the plainest first, while the fit expects many rows beyond one."""
    Z = sample.frame.whiten(sample.X)
    faces: list[Halfspace] = []
    left = [halfspace_along(sample, each) for each in _near_facets(sample, rng)]
    while left:
        fit = GaussianFit.of(sample, intersection(faces), rng, noise=ROUGH)
        draws, chances = fit.draws(10_000, rng)
        count = len(faces)
        while left and len(faces) < _MOST_FACES:
            missing = [chances @ ~each._holds(draws) for each in left]
            if max(missing) * sample.independent < 2 * sample.d + 4:
                break
            rough = _whitened(sample, left.pop(int(np.argmax(missing))))
            direction = facet_from(Z, rough, 1)
            faces.append(halfspace_along(sample, direction))
            if all(direction @ _whitened(sample, face) > -0.97 for face in faces):
                left.append(halfspace_along(sample, -direction))  # A slab's far side has few rows.
            chances = chances * faces[-1]._holds(draws)
        if count == len(faces):
            break
    return faces


def refit_faces(sample: Sample, faces: list[Halfspace]) -> SurvivalSet:
    """The same faces, moved out to the hull of more rows."""
    Z = sample.frame.whiten(sample.X)
    directions = (facet_from(Z, _whitened(sample, face), 1) for face in faces)
    return intersection([halfspace_along(sample, each) for each in directions])


def _whitened(sample: Sample, face: Halfspace) -> NDArray:
    return unit_vector(face.normal @ sample.frame.axes)


def intersection(faces: list[Halfspace]) -> SurvivalSet:
    return reduce(and_, faces) if faces else Box()

"""Time and memory."""

import multiprocessing
import resource
import sys
import time
import tracemalloc
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import median

from joblib import Parallel, delayed

FOLDER = Path(__file__).parents[2] / "book" / "benchmarks"


def seconds(function, *arguments, repeats=1, **keywords):
    """The median time of a call."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        function(*arguments, **keywords)
        times.append(time.perf_counter() - start)
    return median(times)


def typical_seconds(function, *arguments):
    """The median of as many calls as fit in a third of a second, from one to fifteen."""
    first = seconds(function, *arguments)
    repeats = min(int(0.3 / first), 15)
    return seconds(function, *arguments, repeats=repeats) if repeats else first


def megabytes(function, *arguments):
    """The most that a call allocates at once."""
    tracemalloc.start()
    function(*arguments)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def short(number):
    """Two significant digits, or a whole number."""
    return f"{number:,.0f}" if number >= 10 else f"{number:.1f}" if number >= 1 else f"{number:.2g}"


def race(job, ours, rival_name="", rival=None):
    """A table's row: the time and memory of one call, beside a rival's time if there is one."""
    peak, taken = megabytes(ours), seconds(ours, repeats=3)
    return {
        "Job": job,
        "Seconds": short(taken),
        "MB": f"{peak:,.0f}",
        "Rival": rival_name if rival else "",
        "Rival / ours": f"{seconds(rival, repeats=3) / taken:,.1f}" if rival else "",
    }


def in_parallel(function, cases):
    """For studies of accuracy, which time nothing."""
    return Parallel(-1)(map(delayed(function), cases))


def in_new_process(function, *arguments):
    """What the call returns, and the peak memory of its process in gigabytes."""
    # A forked server starts small, whereas a child of this process would inherit its peak.
    with ProcessPoolExecutor(1, mp_context=multiprocessing.get_context("forkserver")) as pool:
        return pool.submit(_with_peak, function, *arguments).result()


def _with_peak(function, *arguments):
    result = function(*arguments)
    unit = 1 if sys.platform == "darwin" else 1024
    return result, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9

"""Timing that treats all contenders alike."""

import statistics
import time
from collections.abc import Callable, Mapping
from typing import Any


def side_by_side(
    contenders: Mapping[str, Callable[[], Any]], rounds: int = 3
) -> tuple[dict[str, float], dict[str, Any]]:
    """Each contender's median seconds and its result. They take turns, to share any slow spell."""
    seconds: dict[str, list[float]] = {name: [] for name in contenders}
    results = {}
    for _ in range(rounds):
        for name, contender in contenders.items():
            started = time.perf_counter()
            results[name] = contender()
            seconds[name].append(time.perf_counter() - started)
    return {name: statistics.median(times) for name, times in seconds.items()}, results

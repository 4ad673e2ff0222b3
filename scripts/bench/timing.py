"""Wall time."""

import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


def timed(job: Callable[[], T]) -> tuple[float, T]:
    began = time.perf_counter()
    result = job()
    return time.perf_counter() - began, result


def seconds_of(job: Callable[..., object], *arguments: object) -> float:
    return timed(lambda: job(*arguments))[0]

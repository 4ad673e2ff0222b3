"""A line on standard error that says how far a fit has come."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def progress_line(*, shown: bool) -> Iterator[Callable[[str, int, int], None] | None]:
    if not shown:
        yield None
        return
    try:
        yield lambda stage, done, total: _replace_line(f"{stage} {done}/{total}")
    finally:
        _replace_line("")


def _replace_line(text: str) -> None:
    print(f"\r{text:40}\r", end="", file=sys.stderr, flush=True)

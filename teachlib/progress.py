"""Lets the runner follow a training loop, and lets a replay cut it short."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

listener: ContextVar[Callable[[float], None] | None] = ContextVar("listener", default=None)
_limit: ContextVar[int | None] = ContextVar("limit", default=None)


def report(share: float) -> None:
    """Tell whoever is listening that this share of the run is done."""
    if listen := listener.get():
        listen(share)


def counted(updates: int) -> Iterator[int]:
    """`range(updates)` for a training loop, which reports its progress on the way."""
    for update in range(updates)[: _limit.get()]:
        yield update
        report((update + 1) / updates)


@contextmanager
def stopping_after(updates: int) -> Iterator[None]:
    """Training loops end after so many updates, but keep the schedules of their full length."""
    token = _limit.set(updates)
    try:
        yield
    finally:
        _limit.reset(token)

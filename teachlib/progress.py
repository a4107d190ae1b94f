"""Tells whoever is listening how far a training loop has got."""

from collections.abc import Callable, Iterator
from contextvars import ContextVar

listener: ContextVar[Callable[[float], None] | None] = ContextVar("listener", default=None)


def counted(updates: int) -> Iterator[int]:
    """`range(updates)`, which reports the share that is done."""
    for update in range(updates):
        yield update
        if listen := listener.get():
            listen((update + 1) / updates)

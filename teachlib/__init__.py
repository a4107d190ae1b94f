"""Principals that teach learning agents: the library behind the book."""

from teachlib import source  # noqa: F401  It notes the state of each file before any is imported.

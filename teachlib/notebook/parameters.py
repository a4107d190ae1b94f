"""The parameters that many notebooks share, and the check that runs before any work."""

import math
import reprlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from teachlib.games.incentive import MAX_STEPS
from teachlib.limits import Expected
from teachlib.notebook.declared import INJECTED, Parameter, declared_in, kind_like, nearest
from teachlib.notebook.kinds import Kind, flag, folder, number, optional, several, text, whole

_SEED = whole(0, 2**32 - 1)
_UNREADABLE = (ValueError, TypeError, OverflowError, OSError, RuntimeError)

PLUMBING: dict[str, Kind] = {
    "output_dir": optional(folder(writable=True)),
    "retrain": flag(),
    "results_dir": folder(),
    "n_jobs": whole(-1, 1_024),
    "scheduler": optional(text("a Dask scheduler's address, such as tcp://HOST:8786", r"\S+")),
    "device": text("cpu, cuda or cuda:N", r"cpu|cuda(:\d+)?"),
}
"""The parameters that change no result."""

PARAMETERS: dict[str, Kind] = PLUMBING | {
    "seed": _SEED,
    "seeds": several(_SEED, 100),
    "updates": whole(1, 1_000_000),
    "shots": whole(1, 1_000),
    "inner_rate": optional(number(0, 1_000)),
    "second_order": optional(flag()),
    "horizon": whole(1, 100_000),
    "n_agents": whole(2, 1_000_000),
    "n_environments": whole(2, 1_000_000),
    "betas": several(number(0, 1_000), 100),
    "epsilons": several(number(0, 1), 100),
    "epsilon": number(0, 1),
    "noise": number(0, 1_000),
    "system_noise": number(0, 1_000),
    "alpha": number(0, 1_000),
    "base_rewards": optional(several(number(-1_000, 1_000), 1_000, 2, distinct=False)),
}
"""What these names accept, unless a notebook's own cell says otherwise."""

SIZE_LIMITS: dict[tuple[str, ...], int] = {
    ("n_agents", "horizon"): MAX_STEPS,
    ("n_rule_agents", "horizon"): MAX_STEPS // 4,  # RB keeps an episode for each level.
    ("n_environments", "horizon"): MAX_STEPS,
    ("betas", "horizon"): 1_000_000,
}
"""The largest products of parameters. A list counts as its length."""


class ParameterError(Expected, ValueError):
    """Says what is wrong with a notebook's parameters."""


def kind_of(parameter: Parameter) -> Kind:
    return parameter.limited or PARAMETERS.get(parameter.name) or kind_like(parameter.example)


def check_parameters(namespace: Mapping[str, Any], lines: Sequence[Parameter]) -> dict[str, Any]:
    """These globals of a notebook, converted; or one `ParameterError` with every problem."""
    values = {}
    problems = list(_misspelt(namespace.get("In", ()), [line.name for line in lines]))
    for line in lines:
        name = line.name
        kind = kind_of(line)
        if name not in namespace:
            problems.append(f"{name} is not set. It takes {kind.accepts}.")
            continue
        value = namespace[name]
        try:
            values[name] = kind.read(value)
        except _UNREADABLE:
            problems.append(f"{name} must be {kind.accepts}, not {reprlib.repr(value)}.")
            if name in PARAMETERS and line.default == repr(value):
                problems[-1] += " To give it another meaning, put limits in its comment."
    problems += _conflicts(values)
    if problems:
        raise ParameterError("\n".join(problems))
    return values


def settings_of(lines: Sequence[Parameter], values: Mapping[str, Any]) -> dict[str, str]:
    """The parameters that can change a result, as text that is equal where they mean the same.

    It refuses nothing, since a reader may have given one of the names to something else.
    """
    settings = {}
    for line in lines:
        if line.name not in PLUMBING:
            value = values.get(line.name)
            with suppress(*_UNREADABLE):
                value = kind_of(line).read(value)
            settings[line.name] = repr(value)
    return settings


def _conflicts(values: dict[str, Any]) -> Iterator[str]:
    for factors, limit in SIZE_LIMITS.items():
        sizes = [values.get(name, 0) for name in factors]
        size = math.prod(len(size) if isinstance(size, list) else size for size in sizes)
        if size > limit:
            yield f"{' x '.join(factors)} must be at most {limit:,} to fit in memory, not {size:,}."
    if values.get("n_jobs") == 0:
        yield "n_jobs must be a number of processes, or -1 for one on each core, not 0."


def _misspelt(history: Sequence[str], names: Sequence[str]) -> Iterator[str]:
    """Unknown names in papermill's cell, unless the notebook's own cell has been run since."""
    for cell in reversed(history):
        assigned = [parameter.name for parameter in declared_in(cell)]
        if cell.startswith(INJECTED):
            for name in assigned:
                if name not in names and not name.startswith("PAPERMILL_"):
                    hint = nearest(name, names)
                    yield f"{name} is not a parameter.{hint} The parameters: {', '.join(names)}."
            return
        if set(names) <= set(assigned):
            return

"""What the runner says before it trains: how long that will take, and why it must."""

from collections.abc import Sequence

from teachlib.runs.run import Run


def of(runs: Sequence[Run], cores: int, changed: Sequence[list[str]], doubts: Sequence[str]) -> str:
    """`changed` has what differs for each run that is stored from other code."""
    cores = min(cores, len(runs))
    seconds = sum(run.estimate_seconds() for run in runs) / cores
    duration = "under a minute" if seconds < 60 else f"about {seconds / 60:,.0f} min"
    tests = sum(run.prerequisite is not None for run in runs)
    counts = {"training": len(runs) - tests, "testing": tests}
    work = " and ".join(f"{verb} {_count(n, 'run')}" for verb, n in counts.items() if n)
    lines = [
        f"{work.capitalize()}: {duration} on {_count(cores, 'core')}. Each is stored as it "
        "finishes, so you can stop and resume."
    ]
    if names := sorted({name for each in changed for name in each}):
        lines.append(
            f"Changed since {_count(len(changed), 'run')} were stored: {', '.join(names)}."
        )
    if any(name.startswith("teachlib/") for name in names):
        lines.append(
            "If your edit to teachlib changes no result, stop and run `teachlib keep`. It replays "
            "the book's runs, and keeps the stored ones if they agree."
        )
    lines += [f"A run is computed each time, since {doubt}." for doubt in sorted({*doubts} - {""})]
    return "\n".join(lines).replace(" 1 run were", " 1 run was")


def _count(n: int, noun: str) -> str:
    return f"{n} {noun}{'s' * (n != 1)}"

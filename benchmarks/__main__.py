"""Prints one line for each benchmark, with its ratio last: `python -m benchmarks [NAME...]`."""

import argparse
import importlib
import os

NAMES = ("simulate", "maml", "reinforce", "run", "variants", "ppo", "world")


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(NAMES)}")
    names = parser.parse_args().names or NAMES
    if unknown := [name for name in names if name not in NAMES]:
        parser.error(f"there is no benchmark {unknown[0]!r}. There are: {', '.join(NAMES)}.")
    # NumPy and PyTorch read this as they load, so both sides of each ratio get the same threads.
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    for name in names:
        print(importlib.import_module(f"benchmarks.{name}").measure(), flush=True)


if __name__ == "__main__":
    main()

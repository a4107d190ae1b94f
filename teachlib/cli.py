"""The `teachlib` command. Each subcommand is a function, whose parameters are its options.

Only the one that is called is imported, so that `--help` is quick.
"""

import argparse
import logging
import os
import sys
from contextlib import suppress
from pathlib import Path
from pkgutil import resolve_name

import psutil

from teachlib import __version__
from teachlib.limits import Expected
from teachlib.publishing.errors import BookError


def _folder(typed: str) -> Path:
    return Path(typed).expanduser()


def _n_jobs(typed: str) -> int:
    if typed != "-1" and not (typed.isdecimal() and int(typed) > 0):
        raise argparse.ArgumentTypeError(f"takes 1 or more, or -1 for all cores; not {typed!r}")
    return int(typed)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "teachlib", description="Copy, build and run a book that reproduces MERMAIDE and RL2RL."
    )
    parser.add_argument("--version", action="version", version=f"teachlib {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def command(name: str, module: str, purpose: str) -> argparse.ArgumentParser:
        subparser = commands.add_parser(name, help=purpose, description=purpose)
        subparser.set_defaults(function=f"teachlib.{module}:{name}")
        return subparser

    new = command(
        "new", "publishing.new", "Write a working copy of the book. Never overwrites a file."
    )
    new.add_argument("folder", metavar="DIR", type=_folder, help="where to write it")

    build = command(
        "build", "publishing.build", "Execute every notebook, and build DIR/_build/html."
    )
    build.add_argument(
        "book", metavar="DIR", type=_folder, nargs="?", default=".", help="the book (default: .)"
    )
    build.add_argument(
        "--no-execute", dest="execute", action="store_false", help="use the stored outputs"
    )

    refresh = command(
        "refresh", "publishing.outputs", "Execute notebooks in place, ready to commit."
    )
    refresh.add_argument("notebooks", metavar="NOTEBOOK", nargs="+", help="a name or a path")

    sweep = command("sweep", "publishing.sweep", "Run a notebook over a grid of parameters.")
    sweep.usage = (
        "%(prog)s NOTEBOOK [-p NAME VALUE [VALUE ...]]... [--out DIR] [--resume] [--n-jobs N]"
    )
    sweep.epilog = "Example: teachlib sweep mermaide_table_5 -p horizon 100 400 -p noise 0 0.1"
    sweep.add_argument("notebook", metavar="NOTEBOOK", help="a name or a path")
    sweep.add_argument(
        "-p",
        "--parameter",
        dest="axes",
        metavar=("NAME", "VALUE"),
        action="append",
        nargs="+",
        default=[],
        help="a parameter and the values to try; give -p once for each parameter",
    )
    sweep.add_argument(
        "--out", metavar="DIR", type=_folder, help="where results go (default: sweeps/NOTEBOOK)"
    )
    sweep.add_argument(
        "--resume", action="store_true", help="skip the points that the last sweep finished"
    )

    records = command(
        "records", "store.listing", "List a store's records, the outdated ones included."
    )
    records.add_argument(
        "folder",
        metavar="DIR",
        type=_folder,
        nargs="?",
        default="my_results",
        help="the store (default: my_results)",
    )

    reproduce = command(
        "reproduce", "publishing.reproduce", "Retrain chapters, and compare their verdicts."
    )
    reproduce.add_argument(
        "--only",
        nargs="+",
        metavar="NAME",
        help="chapters, or papers for the chapters of the papers' tables and figures",
    )
    reproduce.add_argument("--scheduler", help="a Dask scheduler's address")
    reproduce.add_argument("--device", default="cpu", help="cpu (the default) or cuda")

    keep = command(
        "keep", "publishing.keep", "For authors: bring the book's own stored runs up to date."
    )

    for subparser in (reproduce, keep):
        subparser.add_argument(
            "--results-dir",
            metavar="DIR",
            type=_folder,
            default="reproduced",
            help="where fresh runs go (default: reproduced)",
        )
    for subparser in (build, refresh, sweep, reproduce, keep):
        subparser.add_argument(
            "--n-jobs",
            metavar="N",
            type=_n_jobs,
            default=-1,
            help="jobs at once (default: one for each core)",
        )
    return parser


def main() -> int:
    options = vars(_parser().parse_args())
    function = options.pop("function")
    os.environ.setdefault("OMP_NUM_THREADS", "1")  # Kernels run side by side, a core each.
    try:
        resolve_name(function)(**options)
    except (BookError, Expected, OSError) as error:
        print(f"teachlib: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        # Kernels have their own process groups, so Ctrl-C reaches neither them nor their workers.
        for child in psutil.Process().children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                child.kill()
        logging.getLogger("asyncio").disabled = True  # Or it reports the cell that was cut short.
        again = "run again with --resume" if "resume" in options else "run again"
        print(f"teachlib: Stopped. What had finished is kept; {again} to go on.", file=sys.stderr)
        return 130
    return 0

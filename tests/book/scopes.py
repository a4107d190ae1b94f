"""Finds, without running them, where a chapter's cells could put an old number under a new label.

A cell may read what it binds itself, builtins, imports, `chapter`, one result, and the functions,
classes and UPPER_CASE constants that depend on nothing else. Only a cell that calls
`chapter.experiment()` may read parameters.
"""

import ast
import builtins
import re
import symtable
from collections import Counter

from teachlib.publishing.extension import is_finding

_EXPERIMENT = re.compile(r"^(\w+) = chapter\.experiment\(\)", re.MULTILINE)
_UNSTAMPED = re.compile(r"\bchapter\.(table|figure|comparison|claims|record|finding|cells)\b")


def _globals_read_within(scope):
    for child in scope.get_children():
        yield from (s.get_name() for s in child.get_symbols() if s.is_global())
        yield from _globals_read_within(child)


class Statement:
    """One at the top level of a cell, with the global names that it reads and binds."""

    def __init__(self, node):
        self.node = node
        scope = symtable.symtable(ast.unparse(node), "cell", "exec")
        symbols = scope.get_symbols()
        # From Python 3.12, a comprehension's own variables are listed with the scope around it.
        loops = [each.target for each in ast.walk(node) if isinstance(each, ast.comprehension)]
        own = {n.id for target in loops for n in ast.walk(target) if isinstance(n, ast.Name)}
        self.binds = {s.get_name() for s in symbols if s.is_assigned() or s.is_imported()} - own
        self.reads = {s.get_name() for s in symbols if s.is_referenced()} - own
        self.reads |= set(_globals_read_within(scope))
        if isinstance(node, ast.AugAssign):
            self.reads |= self.binds
        elif not isinstance(node, ast.Assign):  # A loop, say, reads what it has just bound.
            self.reads -= self.binds


def _lasting(statements):
    """The names that mean the same in any order of cells."""
    imports = [s for s in statements if isinstance(s.node, ast.Import | ast.ImportFrom)]
    others = [s for s in statements if s not in imports and not is_finding(s.node)]
    times_bound = Counter(name for s in others for name in s.binds)
    given = set(dir(builtins)).union(*(s.binds for s in imports)) - set(times_bound) | {"chapter"}
    needs = {
        name: s.reads
        for s in others
        for name in s.binds
        if times_bound[name] == 1
        and (isinstance(s.node, ast.FunctionDef | ast.ClassDef) or name.isupper())
    }
    while loose := [name for name, reads in needs.items() if reads - given - set(needs)]:
        del needs[loose[0]]
    return given | set(needs)


def loose_reads(cells, parameters):
    """A line for each fault. `cells` are the code cells' sources, without the parameters' own."""
    parsed = [[Statement(node) for node in ast.parse(cell).body] for cell in cells]
    results = set(_EXPERIMENT.findall("\n".join(cells)))
    lasting = _lasting([s for statements in parsed for s in statements]) | results
    faults = []
    for cell, statements in zip(cells, parsed, strict=True):
        opened = set(_EXPERIMENT.findall(cell))
        known = lasting | parameters if opened else lasting - parameters
        bound = set().union(*(s.binds for s in statements))
        found = []
        for s in statements:
            # A definition looks its names up later, when the whole cell has run.
            later = bound if isinstance(s.node, ast.FunctionDef | ast.ClassDef) else set()
            found += [f"reads {name}" for name in sorted(s.reads - known - later)]
            known = known | s.binds
        found += [f"rebinds {name}" for name in sorted(bound & (parameters | results - opened))]
        if len(used := results & bound.union(*(s.reads for s in statements))) > 1:
            found.append(f"mixes {' and '.join(sorted(used))}")
        found += [f"calls chapter.{name} without `of`" for name in _UNSTAMPED.findall(cell)]
        start = cell.partition("\n")[0]
        faults += [f"{fault}: in the cell that begins `{start}`" for fault in dict.fromkeys(found)]
    return faults

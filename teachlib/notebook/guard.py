"""Checks the parameters again whenever a cell changes them, so no cell runs on refused ones."""

import ast
from collections.abc import Callable, Collection

from IPython import get_ipython
from IPython.core.error import InputRejected

from teachlib.notebook.parameters import ParameterError


class Refused(ParameterError, InputRejected):
    """Stops a cell before it starts."""


class Guard(ast.NodeTransformer):
    """IPython shows it each cell before running it. It changes none."""

    def __init__(self, names: Collection[str], check: Callable[[], None]) -> None:
        self.names, self.check, self.due, self.refusal = set(names), check, False, ""
        if shell := get_ipython():
            others = [each for each in shell.ast_transformers if not isinstance(each, Guard)]
            shell.ast_transformers = [*others, self]

    def visit_Module(self, cell: ast.Module) -> ast.Module:
        used = {node.id for node in ast.walk(cell) if isinstance(node, ast.Name)}
        sets = any(
            isinstance(line, ast.Assign | ast.AnnAssign | ast.AugAssign)
            and not self.names.isdisjoint(_stored(line))
            for line in cell.body
        )
        if sets and "chapter" not in used:
            self.due, self.refusal = True, ""
        elif used and "Chapter" not in used:
            if any(getattr(node, "attr", "") == "require" for node in ast.walk(cell)):
                self.refusal = ""  # It is about to ask again.
            self._pass_or_refuse()
        return cell

    def _pass_or_refuse(self) -> None:
        try:
            if self.refusal:
                raise ParameterError(self.refusal)
            if self.due:
                self.check()
        except ParameterError as error:
            advice = "This cell was not run. Mend the parameters, and run their cell again."
            raise Refused(f"{error}\n{advice}") from None
        self.due = False


def _stored(line: ast.stmt) -> list[str]:
    return [
        n.id for n in ast.walk(line) if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)
    ]

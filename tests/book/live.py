"""A pytest plugin that goes on in each chapter's kernel after nbval, as a student might.

It is cheap, since it reruns no cell that opens an experiment or adds to a result.
"""

import ast
import re
import tempfile
from pathlib import Path

import pytest
from nbformat.v4 import output_from_msg
from nbval.plugin import IPyNbCell

from teachlib.publishing.notebooks import parameters, read


def text_of(outputs):
    shown = (each.get("text") or each.get("data", {}).get("text/plain", "") for each in outputs)
    return "".join(shown)


class Student:
    def __init__(self, path, client):
        notebook = read(path)
        self.client = client
        self.parameters = [each.name for each in parameters(notebook)]
        self.cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
        code = "\n".join(cell.source for cell in self.cells)
        self.results = re.findall(r"(\w+) = chapter\.experiment\(\)", code)

    def run(self, source):
        """The name of any error, and the text that the cell shows."""
        outputs = []

        def keep(message):
            if message["msg_type"] in ("stream", "display_data", "execute_result"):
                outputs.append(output_from_msg(message))

        reply = self.client.execute_interactive(
            source, output_hook=keep, stop_on_error=False, timeout=600
        )
        return reply["content"].get("ename"), text_of(outputs)

    def showing_cells(self):
        return [c for c in self.cells if "chapter.of(" in c.source and not self.computes(c.source)]

    def computes(self, source):
        nodes = ast.walk(ast.parse(source))
        stored = [ast.unparse(n) for n in nodes if isinstance(getattr(n, "ctx", None), ast.Store)]
        return any(name.partition(".")[0] in self.results for name in stored)


def scratch_cells_run_whatever_came_before(student):
    assert student.run("import numpy, pandas\nscratch = pandas.DataFrame({'a': [1]})")[0] is None
    assert student.run("scratch['b']")[0] == "KeyError"
    assert student.run("print(list(scratch.columns))") == (None, "['a']\n")
    assert student.run("noise = numpy.random.default_rng(0).normal(size=5)")[0] is None
    assert student.run("print(1 + 1)") == (None, "2\n")


def old_numbers_keep_their_labels_when_every_parameter_is_rebound(student):
    for name in set(student.parameters) - {"output_dir"}:
        assert student.run(f"for {name} in (50, 7): pass")[0] is None
    assert student.showing_cells()
    for cell in reversed(student.showing_cells()):
        assert student.run(cell.source) == (None, text_of(cell.outputs)), cell.source


def saving_works_and_refuses_a_table_from_other_parameters(student):
    with tempfile.TemporaryDirectory() as folder:
        assert student.run(f"output_dir = {folder!r}\nchapter.save()")[0] is None
        before = {path: path.read_bytes() for path in Path(folder).iterdir()}
        mine = "from teachlib import report\nchapter.record(report.cells('a', 'b', {'c': [1, 2]}))"
        assert student.run(f"seed = seeds = 12345\n{mine}")[0] is None
        assert student.run("chapter.save()")[0] == "ParameterError"
        assert before
        assert before == {path: path.read_bytes() for path in Path(folder).iterdir()}


class Trial(pytest.Item):
    def __init__(self, *, steps, **rest):
        super().__init__(**rest)
        self.steps = steps

    def runtest(self):
        self.steps(Student(self.path, self.parent.kernel.kc))

    def reportinfo(self):
        return self.path, 0, self.name


TRIALS = [
    scratch_cells_run_whatever_came_before,
    old_numbers_keep_their_labels_when_every_parameter_is_rebound,
    saving_works_and_refuses_a_table_from_other_parameters,
]


def pytest_collection_modifyitems(items):
    last_cells = {item.parent: item for item in items if isinstance(item, IPyNbCell)}
    for notebook, last in last_cells.items():
        trials = [Trial.from_parent(notebook, name=t.__name__, steps=t) for t in TRIALS]
        items[items.index(last) + 1 : items.index(last) + 1] = trials

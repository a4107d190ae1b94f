"""Digests of source, and which of teachlib's files a run depends on."""

import re

import pytest

import teachlib
from teachlib.store.source import computed_with, imported_by, source_digest

SOURCE = '''
"""A docstring."""
class Mine(Base):
    rate: float = 1
    def act(self, *views, size=(1, 2)):
        return f"{self.rate:.{size[0]}f} é" + f"{views!r:>4}" if views else lambda: b"x"
'''


def test_the_digest_is_the_same_on_every_python():
    assert source_digest(SOURCE) == "a647c96ffe56ad82"  # Python 3.11, 3.12 and 3.13 each gave this.


@pytest.mark.parametrize(
    ("old", "new", "same"),
    [
        ("A docstring", "Another", True),
        ("class", "# A comment.\n\n\nclass", True),
        ("size=(1, 2)", "\nsize = (1, 2,),\n", True),
        ("float = 1", "float = 1.0", False),
        ("float = 1", "float = True", False),
        ('b"x"', '"x"', False),
        ("(1, 2)", "[1, 2]", False),
        ("!r", "!s", False),
    ],
)
def test_only_what_the_source_says_counts(old, new, same):
    assert (source_digest(SOURCE.replace(old, new)) == source_digest(SOURCE)) == same


def test_the_wording_of_an_error_does_not_count_but_its_condition_does():
    check = "if x < 0:\n    raise ValueError(f'bad {x}')"
    assert source_digest(check) == source_digest(check.replace("bad", "x is negative:"))
    assert source_digest(check) != source_digest(check.replace("< 0", "< 1"))


def test_a_run_depends_on_nested_packages_and_on_what_sets_its_precision():
    files = computed_with(["teachlib.runs.tracker"])
    assert {"teachlib/principals/tracker/caution.py", "teachlib/store/isolation.py"} <= files


def test_a_mermaide_run_counts_only_what_it_computes_with():
    files = computed_with(["teachlib.runs.mermaide"])
    assert {"teachlib/training/maml.py", "teachlib/kernels/gru_compiled.py"} <= files
    others = "limits|store/r|report|tracker|generalist|scoring|elimination|teaching"
    assert not [file for file in files if re.search(others, file)]


def test_a_name_from_the_top_level_counts_as_its_own_module():
    assert imported_by("from teachlib import UCB", "teachlib") == {"teachlib.agents.bandits"}
    assert all(getattr(teachlib, name).__name__ == name for name in teachlib.__all__)

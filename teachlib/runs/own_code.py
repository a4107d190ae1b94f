"""A reader's part in a run: its files and notebook cells, and how it plays a few fixed episodes."""

import ast
import dis
import inspect
import linecache
import random
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from functools import lru_cache
from types import CodeType, FrameType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np

from teachlib.runs.identity import Description, digest, in_library
from teachlib.runs.isolation import isolated
from teachlib.source import File, imported_by, source_digest

_CACHED = type(lru_cache(len))


def is_readers(module: str) -> bool:
    """Whether the module is a notebook, a script or a local file, where code gets edited."""
    file = File.loaded(module)
    return module == "__main__" or module not in sys.modules or bool(file and file.is_local)


def functions_in(namespace: type | ModuleType) -> Iterator[FunctionType]:
    """Its functions, or its methods of any kind."""
    for member in list(vars(namespace).values()):
        if isinstance(member, property | staticmethod | classmethod):
            member = member.fget if isinstance(member, property) else member.__func__
        if isinstance(member, FunctionType):
            yield member


@dataclass
class OwnCode:
    """Gathers the code behind a reader's objects."""

    files: set[File] = field(default_factory=set)
    digests: dict[str, str] = field(default_factory=dict)
    """What no file tells: notebook cells, the values that the code reads, and its play."""
    in_notebook: bool = False
    _seen: set[CodeType] = field(default_factory=set)
    _values: dict[str, tuple[Callable[[], Any], str]] = field(default_factory=dict)
    _generators: list[Any] = field(default_factory=list)
    _after_play: ExitStack | None = None

    def add(self, thing: Any) -> None:
        """Take in a module, a function, a class, or an object's class."""
        if isinstance(thing, ModuleType):
            self._add_file(thing.__name__)
        elif isinstance(thing, FunctionType):
            function = inspect.unwrap(thing)
            self._add_code(function.__code__, function.__globals__)
            if is_readers(function.__globals__.get("__name__", "__main__")):
                self._add_defaults(function)
        else:
            for kind in (thing if isinstance(thing, type) else type(thing)).__mro__:
                self._add_file(kind.__module__)
                if is_readers(kind.__module__):
                    self._add_class(kind)

    def watch(self, play: Callable[[], Any]) -> bool:
        """Let it `play`, and take in whatever code that runs. Returns whether it played at all."""

        def on_event(frame: FrameType, event: str, _: Any) -> None:
            if event == "call" and frame.f_code not in self._seen:
                self._add_code(frame.f_code, frame.f_globals)

        profiler = sys.getprofile()
        with isolated(), ExitStack() as self._after_play:
            for generator in self._generators:
                self._after_play.callback(_rewound(generator))
            sys.setprofile(on_event)
            try:
                played = play()
            finally:
                sys.setprofile(profiler)
        self._after_play = None
        if played:
            self.digests["how it plays"] = digest(Description().of(played))
        return bool(played)

    def add_drift(self, file: File) -> bool:
        """Take in whatever a loaded module holds that its file does not say, as after an edit.

        Returns whether a constant differs. A worker that imported the file would miss its value.
        """
        if (module := sys.modules.get(file.module)) is None or file.module == "__main__":
            return False
        source, drift = file.path.read_bytes(), {}
        spaces: list[Any] = [module, *(v for v in vars(module).values() if isinstance(v, type))]
        for function in (f for space in spaces for f in functions_in(space)):
            code = function.__code__
            if code.co_filename == module.__file__ and _instructions(code) not in _compiled(source):
                drift[code.co_qualname] = _instructions(code)
        for name, literal in _literals(source).items():
            if (now := _plain(vars(module).get(name))) != _plain(literal):
                drift[name] = str(now)
        if drift:
            self._note(f"{file.name} as it was loaded", digest(sorted(drift.items())))
        return not drift.keys().isdisjoint(_literals(source))

    def values(self) -> dict[str, str]:
        """The values that the code reads. One that play changed, such as a log, is no setting."""
        return {name: was for name, (read, was) in self._values.items() if _plain(read()) == was}

    def _add_file(self, module: str) -> None:
        if (file := File.loaded(module)) and (file.is_local or file.in_library):
            self.files.add(file)

    def _add_class(self, kind: type) -> None:
        self.in_notebook |= File.loaded(kind.__module__) is None
        for function in functions_in(kind):
            self.add(function)
        for name in list(vars(kind)):
            if not name.startswith("__"):
                self._add_value(f"{kind.__name__}.{name}", lambda n=name: vars(kind)[n])  # type: ignore[misc]

    def _add_defaults(self, function: FunctionType) -> None:
        name = function.__qualname__
        self._add_value(
            f"{name}'s defaults", lambda: (function.__defaults__, function.__kwdefaults__)
        )
        for free, cell in zip(
            function.__code__.co_freevars, function.__closure__ or (), strict=True
        ):
            with suppress(ValueError):  # The cell is still empty.
                self._add_value(f"{name}'s {free}", lambda c=cell: c.cell_contents)  # type: ignore[misc]

    def _add_code(self, code: CodeType, names: dict[str, Any]) -> None:
        if code in self._seen:
            return
        self._seen.add(code)
        module = names.get("__name__", "__main__")
        self._add_file(module)
        generated = code.co_qualname.startswith("__create_fn__")  # By `dataclass`.
        if generated or code.co_name == "<module>" or not is_readers(module):
            return
        file, title = File.loaded(module), code.co_qualname.partition(".")[0]
        if file and vars(sys.modules[module]) is names:
            known = _instructions(code) in _compiled(file.path.read_bytes())
        else:
            cell = "".join(linecache.getlines(code.co_filename))
            known, self.in_notebook = bool(cell), True
            self._note(f"the cell of {title}", source_digest(cell))
            self.files.update(imported_by(cell))
        if not known:  # It has no source, or its file was edited and not reloaded.
            self._note(f"{title} as it was loaded", _instructions(code))
        for each in _nested(code):
            for step in dis.get_instructions(each):
                if step.opname == "LOAD_GLOBAL" and step.argval in names:
                    self._add_value(step.argval, lambda n=step.argval: names.get(n), module)  # type: ignore[misc]

    def _add_value(self, name: str, read: Callable[[], Any], module: str = "__main__") -> None:
        name = name if module == "__main__" else f"{module}.{name}"
        if name not in self._values:
            value = read()
            self._values[name] = lambda: None, "taken in"
            if isinstance(value, _CACHED):
                value = value.__wrapped__
            if isinstance(value, type | FunctionType | ModuleType):
                self.add(value)
            elif isinstance(value, np.random.Generator | np.random.RandomState | random.Random):
                self._generators.append(value)
                if self._after_play:
                    self._after_play.callback(_rewound(value))
            elif described := _plain(value):
                self._values[name] = read, described

    def _note(self, name: str, text: str) -> None:
        """Two lambdas have one name, so a name keeps all that was noted under it."""
        self.digests[name] = " ".join(sorted({*self.digests.get(name, "").split(), text}))


def _plain(value: Any) -> str | None:
    """The digest of data, also in a reader's objects or teachlib's. Play tells of anything else."""
    description = Description()
    described = description.of(value, exact=True)
    kinds = {type(each) for each in description.met} - {SimpleNamespace, FunctionType}
    known = all(in_library(kind) or is_readers(kind.__module__) for kind in kinds)
    return digest(described) if known and not description.unknown else None


def _rewound(generator: Any) -> Callable[[], None]:
    """Put a generator at a fixed start, whatever has drawn from it. Returns what undoes that."""
    if isinstance(generator, np.random.Generator):
        bits, state = generator.bit_generator, generator.bit_generator.state
        bits.state = type(bits)(bits.seed_seq).state  # type: ignore[arg-type]
        return lambda: setattr(bits, "state", state)
    get, put = (
        ("getstate", "setstate")
        if isinstance(generator, random.Random)
        else ("get_state", "set_state")
    )
    state = getattr(generator, get)()
    generator.seed(0)
    return lambda: getattr(generator, put)(state)


@lru_cache(64)
def _literals(source: bytes) -> dict[str, Any]:
    """The constants that a file spells out. An empty container or a counter is there to change."""
    found, stores = {}, Counter[str]()
    with suppress(SyntaxError):
        tree = ast.parse(source)
        for node in ast.walk(tree):
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                stores[node.id] += 1
        for line in tree.body:
            match line:
                case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, value):
                    with suppress(ValueError, TypeError):
                        found[name] = ast.literal_eval(value or "")
    return {name: v for name, v in found.items() if stores[name] == 1 and v not in ([], {})}


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


def _instructions(code: CodeType) -> str:
    """The digest of compiled code, whatever lines it came from. It differs between Pythons."""

    def argument(step: dis.Instruction) -> Any:
        if isinstance(step.argval, CodeType):
            return _instructions(step.argval)
        return (
            sorted(map(repr, step.argval)) if type(step.argval) is frozenset else repr(step.argval)
        )

    return digest([(step.opname, argument(step)) for step in dis.get_instructions(code)])


@lru_cache(64)
def _compiled(source: bytes) -> set[str]:
    try:
        return set(map(_instructions, _nested(compile(source, "", "exec", dont_inherit=True))))
    except SyntaxError:
        return set()

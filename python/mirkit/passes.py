"""Running Python functions as passes, inside a compile or on a module."""

from __future__ import annotations

import inspect
import itertools
import re
import sys
from collections.abc import AsyncGenerator, Callable, Generator, Iterable, Mapping
from dataclasses import dataclass, field

from _mirkit import native
from _mirkit.native import TIMEOUT, Function, Module

from .reading import Formatter, StrPath, _settings
from .results import Compiled
from .tools import Command, _names, _words

Pass = Callable[[Function], object] | str
"""A function that edits the `Function` that it is given, or a pipeline of built-in passes."""


@dataclass
class _Passes:
    """The native code reads these fields."""

    functions: list[str]
    validate: bool
    verify: bool
    verify_each: bool
    callables: list[tuple[str, Callable[[Function], None]]] = field(default_factory=list)

    def pipelines(self, groups: Iterable[Pass | Iterable[Pass]]) -> list[str]:
        """The text of a pipeline for each group, in which each Python function has a name."""
        lists = [[it] if callable(it) or isinstance(it, str) else list(it) for it in groups]
        texts = [it for group in lists for it in group if isinstance(it, str)]
        taken = set(re.findall(r"[\w-]+", " ".join(texts)))
        return [",".join(self._name(it, taken) for it in group) for group in lists]

    def _name(self, one: Pass, taken: set[str]) -> str:
        if isinstance(one, str):
            return one
        if not callable(one):
            raise TypeError(f"a pass is a function or a pipeline, not {type(one).__name__}")
        own = getattr(one, "__name__", type(one).__name__)
        stem = re.sub(r"[^A-Za-z0-9_]", "", own) or "python"
        numbered = (f"{stem}-{number}" for number in itertools.count(2))
        name = next(it for it in itertools.chain([stem], numbered) if it not in taken)
        taken.add(name)
        self.callables.append((name, _watched(one, name)))
        return name


def _watched(one: Callable[[Function], object], name: str) -> Callable[[Function], None]:
    def run_pass(function: Function) -> None:
        symbol = function.name
        try:
            result = one(function)
        except Exception as error:
            if sys.version_info >= (3, 11):
                error.add_note(f"in pass `{name}`, on function `{symbol}`")
            raise
        # Each of these is a pass whose edits would silently come to nothing.
        is_other = isinstance(result, Function) and result != function
        is_other |= isinstance(result, Module) and result is not function.module
        is_lazy = isinstance(result, Generator | AsyncGenerator) or inspect.isawaitable(result)
        if is_other or is_lazy or (isinstance(result, str) and "\n" in result):
            kind = type(result).__name__
            raise TypeError(f"pass `{name}` returned a {kind}; edit the function in place instead")

    return run_pass


def compile(
    command: Command,
    at: Mapping[str, Pass | Iterable[Pass]] | None = None,
    *,
    functions: str | Iterable[str] = (),
    validate: bool = False,
    verify_each: bool = False,
    timeout: float = TIMEOUT,
    tables: StrPath | None = None,
    formatters: Iterable[Formatter] = (),
) -> Compiled:
    """Runs a command of clang or llc, with passes inside it, and writes what the command would.

    Each key of `at` is an extension point such as `"pre-reg-alloc"`, a pass of LLVM to run after,
    or `"before:PASS"`. LLVM's verifier checks every edit. With `validate=True`, an edit that
    changes what a function computes raises `ValidationError`. After an error, nothing is written.
    """
    at = at or {}
    passes = _Passes(_names(functions), validate, True, verify_each)
    places = list(zip(at, passes.pipelines(at.values()), strict=True))
    settings = _settings({"tables": tables, "formatters": formatters})
    return native.compile(_words(command), places, passes, settings, timeout)


def opt(
    module: Module,
    *passes: Pass,
    functions: str | Iterable[str] = (),
    validate: bool = False,
    verify: bool = True,
    verify_each: bool = False,
) -> Module:
    """Runs passes on a copy of a module, as `mirkit opt` does, and returns that."""
    known = _Passes(_names(functions), validate, verify, verify_each)
    return native.opt(module, known.pipelines([passes])[0], known)

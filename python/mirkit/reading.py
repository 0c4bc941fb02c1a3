"""From text to a `Module`, and saying what that is for."""

from __future__ import annotations

import functools
import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, TypedDict

from _mirkit import native
from _mirkit.native import Machine, Module

from .errors import ParseError, _warn
from .results import OperandSite

if TYPE_CHECKING:
    from typing_extensions import Unpack

StrPath = str | os.PathLike[str]


class Formatter:
    """Gives meaning to a target's custom tokens, for `check`, `diff` and `Module.to_json`.

    Subclass it, and override `serves` and what the target has. mirkit may call it on any thread.
    """

    def serves(self, architecture: str) -> bool:
        """Whether this is the formatter of `architecture`, the first part of a triple."""
        raise NotImplementedError(f"{type(self).__name__} must define `serves`")

    def custom_value(self, spelling: str, llvm: int) -> str | None:
        """The proper name of `custom "spelling"` in a memory operand, if the target has it."""
        return spelling if spelling in self.custom_value_names() else None

    def custom_value_names(self) -> Iterable[str]:
        """The proper names of the target's custom values."""
        return ()

    def immediate_value(self, site: OperandSite, mnemonic: str) -> int | None:
        """The immediate that `.mnemonic` stands for. It comes without its dot."""
        return None

    def immediate_mnemonic(self, site: OperandSite, value: int) -> str | None:
        """The mnemonic for exactly `value`. `check` accepts only those that this gives."""
        return None


class Options(TypedDict, total=False):
    """What code is for, where it does not say so itself. All that read code take these keywords."""

    target: str | None
    """A triple, as for `--target`."""
    llvm: int | str | None
    """A release, as for `--llvm`."""
    tables: StrPath | None
    """A file that `mirkit tables dump` wrote."""
    formatters: Iterable[Formatter]


@functools.cache
def _tables(path: str, _modified: int) -> native.Tables:
    return native.Tables(path)


def _settings(options: Options) -> native.Settings:
    for name in options.keys() - Options.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {name!r}")
    llvm, path = options.get("llvm"), options.get("tables")
    tables = None if path is None else _tables(os.path.abspath(path), os.stat(path).st_mtime_ns)
    release = None if llvm is None else str(llvm)
    formatters = list(options.get("formatters", ()))
    return native.Settings(options.get("target"), release, tables, formatters)


def parse(
    text: str, *, name: str = "<text>", strict: bool | None = None, **options: Unpack[Options]
) -> Module:
    """Parses MIR, so that `str(parse(text)) == text` for any text.

    A line that does not parse stays as text and is listed in `Module.errors`, with a warning.
    `strict=True` raises `ParseError` for it instead, and `strict=False` says nothing.
    """
    module = native.parse(text, name, _settings(options))
    if strict is not False and (errors := module.errors):
        if strict:
            raise ParseError(errors)
        _warn(f"{errors[0]}; `errors` lists the lines that are kept only as text")
    return module


def parse_dump(
    text: str, *, after: str | None = None, name: str = "<dump>", **options: Unpack[Options]
) -> Module:
    """Reads what `-print-after-all` or its like has printed.

    Each function is as the pass `after` left it, or else as it was last dumped.
    """
    return native.parse_dump(text, name, after, _settings(options))


def load(
    path: StrPath, *, after: str | None = None, strict: bool = True, **options: Unpack[Options]
) -> Module:
    """Reads a file of MIR, or a log of dumps as `parse_dump` does.

    A line of MIR that does not parse raises `ParseError`, unless `strict=False`.
    """
    module = native.load(path, after, _settings(options))
    if strict and (errors := module.errors):
        raise ParseError(errors)
    return module


def machine(target: str, llvm: int | str | None = None, tables: StrPath | None = None) -> Machine:
    """The machine of a triple, in the newest release unless `llvm` names another."""
    return parse("", target=target, llvm=llvm, tables=tables).machine

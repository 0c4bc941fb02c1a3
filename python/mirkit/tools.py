"""`check`, `diff`, `run` and `validate`, and following, stopping and resuming a compile."""

from __future__ import annotations

import operator
import os
import shlex
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from _mirkit import native
from _mirkit.native import TIMEOUT, Function, Module, Stage

from .reading import Options, StrPath, _settings, load, parse
from .results import Check, Compiled, Diff, Outcome, Validation

if TYPE_CHECKING:
    from typing_extensions import Unpack

Code = Module | Function | str | os.PathLike[str]
"""Machine code. A `str` is the text of MIR, and a path object names a file of MIR or a log."""

Command = str | Sequence[StrPath]
"""A whole command of clang or llc. A `str` is split as a shell would, but not run by one."""

Argument = int | float | str
"""A number, or any word of `mirkit run`, such as `"2.5f"`, `"edi=7"` or `"i32@0x10000=7"`."""


def _module(code: Code, options: Options) -> Module:
    if isinstance(code, os.PathLike):
        return load(code, strict=False, **options)
    if isinstance(code, str):
        if "\n" not in code and code.endswith((".mir", ".log")):
            raise TypeError(f"a str is the text of MIR; for a file, pass Path({code!r})")
        return parse(code, strict=False, **options)
    if not isinstance(code, Module | Function):
        raise TypeError(f"expected a Module, a Function, text or a path, not {type(code).__name__}")
    for name in options:
        raise TypeError(f"{name!r} is for text or a path; give it when you read the module")
    return code if isinstance(code, Module) else code.copy().module


def _words(command: Command) -> list[str]:
    return shlex.split(command) if isinstance(command, str) else [os.fspath(it) for it in command]


def _names(names: str | Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _subject(compile: Command | os.PathLike[str]) -> list[str] | os.PathLike[str]:
    return compile if isinstance(compile, os.PathLike) else _words(compile)


def check(code: Code, *, verify: bool = True, **options: Unpack[Options]) -> Check:
    """Finds what llc's parser and verifier would refuse. `verify=False` leaves the verifier out."""
    return native.check(_module(code, options), verify)


def diff(old: Code, new: Code, *, bodies: bool = False, **options: Unpack[Options]) -> Diff:
    """How `new` differs in meaning from `old`. `bodies=True` compares only code and edges."""
    return native.diff(_module(old, options), _module(new, options), bodies)


def _word(argument: Argument) -> str:
    if isinstance(argument, float):
        return repr(float(argument))
    return argument if isinstance(argument, str) else str(int(operator.index(argument)))


def run(
    function: Function,
    *arguments: Argument,
    registers: Mapping[str, Argument] | None = None,
    memory: Mapping[int, bytes] | None = None,
    max_steps: int | None = None,
    max_memory: int | None = None,
) -> Outcome:
    """Runs a function of x86, AArch64 or RISC-V, at any stage.

    Numbers go to the argument registers in order, a float as a `double`. `registers` sets others
    by name, and `memory` puts bytes at addresses.
    """
    words = [_word(it) for it in arguments]
    words += [f"{name.lstrip('$')}={_word(it)}" for name, it in (registers or {}).items()]
    for address, data in (memory or {}).items():
        for offset in range(0, len(data), 8):
            part = data[offset : offset + 8]
            words.append(f"i{8 * len(part)}@{address + offset:#x}={int.from_bytes(part, 'little')}")
    return run_each(function, [words], max_steps=max_steps, max_memory=max_memory)[0]


def run_each(
    function: Function,
    inputs: Iterable[Iterable[Argument]],
    *,
    max_steps: int | None = None,
    max_memory: int | None = None,
) -> list[Outcome]:
    """Runs a function on each list of arguments. It prepares the code once for all of them."""
    lines = [it if isinstance(it, str) else ",".join(map(_word, it)) for it in inputs]
    return native.run(function, lines, max_steps, max_memory)


def validate(
    before: Code,
    after: Code,
    *,
    functions: str | Iterable[str] = (),
    pass_name: str | None = None,
    budget: int | None = None,
    **options: Unpack[Options],
) -> Validation:
    """Tells whether each function of `after` computes what it does in `before`.

    `pass_name` is LLVM's pass that made the change; leave it out for an edit of your own.
    """
    what = _names(functions), pass_name, budget
    return native.validate(_module(before, options), _module(after, options), what)


def validate_compile(
    compile: Command | os.PathLike[str],
    *,
    functions: str | Iterable[str] = (),
    pass_name: str | None = None,
    budget: int | None = None,
    timeout: float = TIMEOUT,
    **options: Unpack[Options],
) -> Validation:
    """Validates every pass, or only `pass_name`, of a command of clang, llc or rustc, or a log."""
    what = _names(functions), pass_name, budget
    return native.validate_compile(_subject(compile), what, _settings(options), timeout)


def stages(
    compile: Command | os.PathLike[str],
    *,
    functions: str | Iterable[str] = (),
    timeout: float = TIMEOUT,
    **options: Unpack[Options],
) -> list[Stage]:
    """Each change that a pass makes in a command of clang, llc or rustc, or in a log.

    All of them are in memory at once, so name the `functions` of a large compile.
    """
    return native.stages(_subject(compile), _names(functions), _settings(options), timeout)


def _place(after: str | None, before: str | None) -> tuple[str, bool]:
    if (after is None) == (before is None):
        raise TypeError("name one pass, with `after` or with `before`")
    return after or before or "", after is None


def stop(
    command: Command,
    *,
    after: str | None = None,
    before: str | None = None,
    functions: str | Iterable[str] = (),
    timeout: float = TIMEOUT,
    **options: Unpack[Options],
) -> Module:
    """Runs a compile as far as a pass, and returns a checkpoint to edit, save or `resume`."""
    place = _place(after, before)
    return native.stop(_words(command), place, _names(functions), _settings(options), timeout)


def resume(
    checkpoint: Module | os.PathLike[str],
    output: StrPath | None = None,
    *,
    validate: bool = False,
    compiler: StrPath | None = None,
    flags: Command = (),
    allow_includes: bool = False,
    timeout: float = TIMEOUT,
) -> Compiled:
    """Finishes a stopped compile with the edits to its checkpoint, and writes any `output`."""
    how = compiler, _words(flags), validate, allow_includes, timeout
    return native.resume(_module(checkpoint, {}), output, how)


def advance(
    checkpoint: Module | os.PathLike[str],
    *,
    after: str | None = None,
    before: str | None = None,
    validate: bool = False,
    compiler: StrPath | None = None,
    flags: Command = (),
    allow_includes: bool = False,
    timeout: float = TIMEOUT,
) -> Module:
    """Goes on with a stopped compile as `resume` does, but only to a later pass."""
    how = compiler, _words(flags), validate, allow_includes, timeout
    return native.advance(_module(checkpoint, {}), _place(after, before), how)

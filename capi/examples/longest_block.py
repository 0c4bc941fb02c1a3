#!/usr/bin/env python3
"""Report each function's longest block, with a pass written in Python.

Usage: longest_block.py LIBMIRKIT FILE.mir
"""

import ctypes as c
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

RUN = c.CFUNCTYPE(c.c_bool, c.c_void_p, c.c_void_p, c.c_void_p)


class Pass(c.Structure):
    """MirkitPass."""

    _fields_ = (
        ("run", RUN),
        ("finish", c.c_void_p),
        ("user_data", c.c_void_p),
        ("destroy", c.c_void_p),
    )


def load(path: str) -> c.CDLL:
    """Load the library, and declare the functions that this script calls."""
    library = c.CDLL(path)
    for name, result, *arguments in (
        ("last_error", c.c_char_p),
        ("fail", c.c_bool, c.c_char_p),
        ("parse", c.c_void_p, c.c_char_p, c.c_size_t),
        ("module_free", None, c.c_void_p),
        ("function_name", c.c_char_p, c.c_void_p),
        ("next_block", c.c_uint32, c.c_void_p, c.c_uint32),
        ("next_instruction", c.c_uint32, c.c_void_p, c.c_uint32, c.c_uint32),
        ("builder_new", c.c_void_p),
        ("builder_free", None, c.c_void_p),
        ("builder_add_pass", c.c_bool, c.c_void_p, c.c_char_p, Pass),
        ("run", c.c_bool, c.c_void_p, c.c_void_p, c.c_char_p),
    ):
        function = getattr(library, f"mirkit_{name}")
        function.restype, function.argtypes = result, arguments
    return library


def walk(step: Callable[..., int], *within: int) -> Iterator[int]:
    """Yield the handles that one of the `mirkit_next_` functions gives."""
    handle = 0
    while handle := step(*within, handle):
        yield handle


def longest_block(library: c.CDLL, function: int) -> None:
    """Print how many instructions the longest block of a function has."""
    lengths = (
        sum(1 for _ in walk(library.mirkit_next_instruction, function, block))
        for block in walk(library.mirkit_next_block, function)
    )
    print(f"{library.mirkit_function_name(function).decode()}: {max(lengths, default=0)}")


def main(library_path: str, file: str) -> int:
    """Run the pass between two built-in ones."""
    library, text = load(library_path), Path(file).read_bytes()

    def run(_user_data: int, function: int, _context: int) -> bool:
        # ctypes would print an exception and return an arbitrary value.
        try:
            longest_block(library, function)
        except Exception as error:
            return bool(library.mirkit_fail(repr(error).encode()))
        return True

    callback = RUN(run)  # It must outlive the builder.
    builder, module = library.mirkit_builder_new(), library.mirkit_parse(text, len(text))
    succeeded = (
        module
        and library.mirkit_builder_add_pass(builder, b"longest-block", Pass(run=callback))
        and library.mirkit_run(builder, module, b"strip-debug,longest-block,count")
    )
    if not succeeded:
        print(f"error: {library.mirkit_last_error().decode()}", file=sys.stderr)
    library.mirkit_module_free(module)
    library.mirkit_builder_free(builder)
    return 0 if succeeded else 1


if __name__ == "__main__":
    match sys.argv:
        case [_, library_path, file]:
            sys.exit(main(library_path, file))
        case _:
            sys.exit(__doc__)

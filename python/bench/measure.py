"""Prints the rows of `cargo xtask bench python`.

It takes the seconds that the Rust library needs to parse the large file, and that file. For a row
on every call it also takes a small file, and a large and a small module of IR.
"""

import functools
import resource
import sys
import time
from collections.abc import Callable
from pathlib import Path

import mirkit

Work = Callable[[], object]


def least(prepare: Callable[[], Work], runs: int = 9) -> float:
    """The least CPU time of some runs, with that of children, but not of preparing or freeing."""

    def now() -> float:
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.process_time() + children.ru_utime + children.ru_stime

    times: list[float] = []
    while len(times) < runs and sum(times) < 3:
        work = prepare()
        start = now()
        result = work()
        times.append(now() - start)
        del result, work
    return min(times)


def row(name: str, seconds: float, note: str) -> None:
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"| {name} | {seconds:.3f} | {megabytes:.0f} | {note} |", flush=True)


def visit(module: mirkit.Module) -> None:
    for function in module:
        for instruction in function.instructions():
            _ = instruction.opcode
            for _operand in instruction.operands:
                pass


def each(ask: Callable[[mirkit.Instruction], object]) -> Callable[[mirkit.Function], None]:
    def ask_each(function: mirkit.Function) -> None:
        for instruction in function.instructions():
            ask(instruction)

    return ask_each


def swap_first_two(function: mirkit.Function) -> None:
    order: list[mirkit.Instruction] = []
    for block in function:
        graph = block.dependences()
        own = list(graph)
        if len(own) > 1 and not graph[own[1]]:
            order += [own[1], own[0], *own[2:]]
    function.reorder(order)


def validate_an_edit(function: mirkit.Function) -> object:
    before = function.copy()
    next(function.instructions()).insert_before(f"{function.add_register('gr32')} = MOV32ri 1")
    return mirkit.validate(before, function)


OF_A_MODULE: dict[str, Callable[[mirkit.Module], object]] = {
    "`str`": str,
    "`to_json`": mirkit.Module.to_json,
    "`check`": mirkit.check,
    "`diff`": lambda it: mirkit.diff(it, it),
    "`opt`, an empty pass": lambda it: mirkit.opt(it, lambda _: None),
    "`pressure` of each function": lambda it: [function.pressure() for function in it],
    "each function by its name": lambda it: [it[function.name] for function in it],
    "`copy` of each function": lambda it: [function.copy() for function in it],
}

OF_A_FUNCTION: dict[str, Callable[[mirkit.Function], object]] = {
    "`str` of each instruction": each(str),
    "`memory` of each": each(lambda it: it.memory),
    "`description` of each": each(lambda it: it.description.may_load),
    "`line` and `source` of each": each(lambda it: (it.line, it.source)),
    "`reads` and `is_dead` of each": each(lambda it: (it.reads, it.is_dead)),
    "`live_after` of each": each(lambda it: it.live_after),
    "`replace` of each": each(lambda it: it.replace(str(it))),
    "`uses` of each register": lambda it: [it.uses(name) for name in it.virtual_registers],
    "each block by its number": lambda it: [it.block(block.number) for block in it],
    "`dominator` of each block": lambda it: [block.dominator for block in it],
    "`loops`": mirkit.Function.loops,
    "`dependences` of each block": lambda it: [block.dependences() for block in it],
    "the same, and `reorder`": swap_first_two,
    "`recompute_kill_flags`": mirkit.Function.recompute_kill_flags,
    "`run`": lambda it: mirkit.run(it, "rest=0", max_steps=1000),
    "`run_each`, 100 inputs": lambda it: mirkit.run_each(it, ["rest=0"] * 100, max_steps=1000),
    "`validate` of one edit": validate_an_edit,
}

OF_A_COMMAND: dict[str, Callable[[str], object]] = {
    "`compile`, no pass": mirkit.compile,
    "`compile`, an empty pass": lambda it: mirkit.compile(it, {"pre-reg-alloc": lambda _: None}),
    "`stop` and `resume`": lambda it: mirkit.resume(mirkit.stop(it, after="finalize-isel")),
    "`stages`": mirkit.stages,
    "`validate_compile`": mirkit.validate_compile,
}


def on_module(path: str, call: Callable[[mirkit.Module], object]) -> Work:
    module = mirkit.load(path)
    return lambda: call(module)


def on_function(path: str, call: Callable[[mirkit.Function], object]) -> Work:
    function = max(mirkit.load(path), key=lambda it: sum(map(len, it)))
    _ = function.machine
    return lambda: call(function)


def on_source(path: str, call: Callable[[str], object]) -> Work:
    return lambda: call(f"llc-22 -O2 -relocation-model=pic -filetype=obj {path}")


def rows(
    prepare: Callable[..., Work], calls: dict[str, Callable[..., object]], *paths: str
) -> None:
    for name, call in calls.items():
        much, little = (least(functools.partial(prepare, it, call), 2) for it in paths)
        row(name, much, f"{little * 1000:.2f} ms on the small input")


def every_call(large: str, small: str, large_ir: str, small_ir: str) -> None:
    rows(on_module, OF_A_MODULE, large, small)
    of_the_largest = {f"largest function: {name}": it for name, it in OF_A_FUNCTION.items()}
    rows(on_function, of_the_largest, large, small)
    rows(on_source, OF_A_COMMAND, large_ir, small_ir)


def main(rust_seconds: str, large: str, *more: str) -> None:
    text, rust = Path(large).read_text(), float(rust_seconds)
    parsing = least(lambda: lambda: mirkit.parse(text))
    row("`mirkit.parse` in Python, the same", parsing, f"{parsing / rust:.2f} times Rust's")
    visiting = least(lambda: on_module(large, visit))
    row("visiting every opcode and operand", visiting, f"{visiting / rust:.2f} times Rust's parse")
    if more:
        every_call(large, *more)


if __name__ == "__main__":
    main(*sys.argv[1:])

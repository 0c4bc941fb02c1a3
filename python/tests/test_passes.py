"""Python functions as passes, in a real compile and on a module."""

import multiprocessing
import os
import signal
import subprocess
import threading
import time
import traceback
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import mirkit

CLANG = ["clang", "-O2", "-c", "fixtures/compile/program.c", "-o", "program.o"]
LLC = ["llc", "-O2", Path("fixtures/compile/program.ll")]


def answer(function: mirkit.Function) -> None:
    for instruction in function.instructions():
        if instruction.opcode == "MOV32mi":
            instruction.replace(str(instruction).replace("1445", "42"))


def test_a_pass_edits_what_clang_writes() -> None:
    compiled = mirkit.compile(CLANG, at={"pre-reg-alloc": answer})
    assert (compiled.path, compiled.validation) == (Path("program.o"), None)
    assert subprocess.getoutput("clang program.o && ./a.out") == "42"


def test_a_command_may_link_or_make_no_machine_code() -> None:
    compiled = mirkit.compile("clang -O2 fixtures/compile/program.c", {"pre-reg-alloc": answer})
    assert (subprocess.getoutput("./a.out"), compiled.output, compiled.path) == ("42", b"", None)
    with pytest.warns(mirkit.Warning, match="no pass has run"):
        compiled = mirkit.compile("clang -E fixtures/compile/program.c", {"pre-reg-alloc": answer})
    assert b"1445" in compiled.output
    with pytest.raises(mirkit.CompileError, match=r"missing\.c"):
        mirkit.compile("clang -c missing.c", {"pre-reg-alloc": answer})


@pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning")
def test_a_compile_ends_although_a_pass_has_forked_a_worker() -> None:
    worker = multiprocessing.get_context("fork").Process(target=time.sleep, args=[60])
    mirkit.compile(LLC, {"pre-sched2": lambda _: worker.start()}, functions="main")
    assert worker.is_alive()
    worker.kill()


def test_passes_run_in_order_beside_any_pass_of_llc_on_the_callers_thread() -> None:
    seen = []

    def note(function: mirkit.Function) -> None:
        seen.append((bool(function.virtual_registers), threading.current_thread()))

    at = {"late-as-possible": [note, "verify"], "before:finalize-isel": note}
    compiled = mirkit.compile(LLC, at, functions="main")
    assert seen[0] == (True, threading.main_thread()) and len(seen) == 2
    assert compiled.output == subprocess.check_output([*LLC, "-o", "-"])
    assert compiled.path is None


def test_an_exception_comes_back_with_its_traceback_and_nothing_is_written() -> None:
    def faulty(function: mirkit.Function) -> None:
        answer(function)
        raise ZeroDivisionError(function.name)

    with pytest.raises(ZeroDivisionError) as raised:
        mirkit.compile(CLANG, at={"pre-reg-alloc": faulty})
    assert traceback.extract_tb(raised.tb)[-1].name == "faulty"
    assert not Path("program.o").exists()


@pytest.mark.parametrize(
    ("at", "error", "words"),
    [
        ({"pre-reg-alloc": answer}, mirkit.ValidationError, "changed what the function computes"),
        ({"pre-reg-alloc": lambda it: it.entry.prepend("FROB")}, mirkit.PassError, "FROB"),
        ({"pre-reg-alloc": str}, TypeError, "in place"),
        ({"pre-reg-alloc": "cuont"}, mirkit.InputError, "did you mean `count`"),
        ({"pre-regalloc": answer}, mirkit.CompileError, "pre-reg-alloc"),
    ],
)
@pytest.mark.filterwarnings("ignore::mirkit.Warning")
def test_each_failure_has_its_exception(at: dict, error: type[Exception], words: str) -> None:
    with pytest.raises(error, match=words):
        mirkit.compile(CLANG, at, validate=True)
    assert not Path("program.o").exists()


def test_a_pass_sees_source_lines() -> None:
    Path("lines.c").write_text("int f(int a) { return a; }\n\nint g(int a) {\n  return a / 3;\n}\n")
    lines = []
    at = {"pre-emit-pass": lambda it: lines.append(str(it.entry[-1].source))}
    mirkit.compile("clang -O2 -g -c lines.c", at)
    assert lines == ["lines.c:1:16", "lines.c:4:3"]


def test_a_pass_can_check_its_function_without_the_ir() -> None:
    def check_twice(function: mirkit.Function) -> None:
        assert mirkit.check(function).errors == ()
        broken = function.copy()
        broken.entry.prepend("$eax = MOV32ri")
        assert not mirkit.check(broken)

    mirkit.compile([*CLANG, "-g"], {"pre-reg-alloc": check_twice, "pre-emit-pass": check_twice})


def test_a_function_that_is_kept_can_be_read_but_not_edited() -> None:
    kept = []
    mirkit.compile(CLANG, at={"pre-emit-pass": kept.append}, functions="answer")
    assert kept[0].entry[-1].description.is_return
    with pytest.raises(mirkit.EditError, match="has returned"):
        answer(kept[0])


def test_compiles_run_side_by_side_and_one_failure_is_its_own() -> None:
    both_are_in_a_pass = threading.Barrier(2, timeout=120)

    def compile(divisor: int) -> bytes:
        def meet(_: mirkit.Function) -> None:
            both_are_in_a_pass.wait()
            time.sleep(0.3 / divisor)

        return mirkit.compile(LLC, {"pre-sched2": meet}, functions="main").output

    with ThreadPoolExecutor(2) as pool:
        good, bad = pool.submit(compile, 1), pool.submit(compile, 0)
    assert b"main:" in good.result() and isinstance(bad.exception(), ZeroDivisionError)


def test_ctrl_c_in_a_pass_ends_the_compile() -> None:
    def interrupted(_: mirkit.Function) -> None:
        os.kill(os.getpid(), signal.SIGINT)
        time.sleep(120)

    with pytest.raises(KeyboardInterrupt):
        mirkit.compile(CLANG, at={"pre-reg-alloc": interrupted})
    assert not Path("program.o").exists()


def test_ctrl_c_ends_a_compiler_that_hangs_and_the_next_one_runs() -> None:
    # clang waits for ever for the end of this header.
    os.mkfifo("endless.h")
    Path("hang.c").write_text('#include "endless.h"\n')
    writers = []

    def interrupt() -> None:
        writers.append(os.open("endless.h", os.O_WRONLY))
        os.kill(os.getpid(), signal.SIGINT)

    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        mirkit.compile("clang -c hang.c", at={"pre-reg-alloc": answer})
    with open(writers[0], "wb", buffering=0) as header, pytest.raises(BrokenPipeError):
        header.write(b"\n")
    assert mirkit.compile(CLANG).output.startswith(b"\x7fELF")


def test_opt_runs_passes_on_a_copy_without_llvm() -> None:
    module = mirkit.load("fixtures/passes/untidy.mir")
    text, sizes = str(module), []
    passes = ["remove-unreachable-blocks", lambda it: sizes.append(len(list(it)))]
    tidy = mirkit.opt(module, *passes, functions="pick", validate=True)
    assert str(module) == text and sizes == [len(list(module["pick"])) - 1]
    assert [it.function for it in mirkit.diff(module, tidy)] == ["pick"]
    with pytest.raises(mirkit.PassError, match="broken MIR"):
        mirkit.opt(module, lambda it: it.entry.prepend("$eax = MOV32ri"))


def test_a_pass_whose_edit_would_be_lost_raises() -> None:
    module = mirkit.load("fixtures/passes/untidy.mir")
    with pytest.raises(TypeError, match="returned a Module"):
        mirkit.opt(module, lambda it: mirkit.opt(it.module, "remove-unreachable-blocks"))
    assert mirkit.opt(module, lambda it: it.module, lambda it: it) == module
    with pytest.raises(mirkit.EditError, match="cannot change the IR"):
        mirkit.compile(CLANG, {"pre-reg-alloc": lambda it: setattr(it.module, "ir", "")})
    assert not Path("program.o").exists()


@pytest.fixture
def _signal_is_timeout() -> Iterator[None]:
    def expire(*_: object) -> None:
        raise TimeoutError

    old = signal.signal(signal.SIGUSR1, expire)
    yield
    signal.signal(signal.SIGUSR1, old)


@pytest.mark.usefixtures("_signal_is_timeout")
@pytest.mark.parametrize("number", [signal.SIGUSR1, signal.SIGINT])
def test_only_ctrl_c_ends_the_compiles_of_other_threads(number: int) -> None:
    for name in ("own", "other"):
        os.mkfifo(f"{name}.h")
        Path(f"{name}.c").write_text(f'#include "{name}.h"\n')

    def interrupt() -> list[int]:
        headers = [os.open(name, os.O_WRONLY) for name in ("own.h", "other.h")]
        os.kill(os.getpid(), number)
        return headers

    with ThreadPoolExecutor(2) as pool:
        other, headers = pool.submit(mirkit.compile, "clang -c other.c"), pool.submit(interrupt)
        with pytest.raises((TimeoutError, KeyboardInterrupt)):
            mirkit.compile("clang -c own.c")
        own_header, other_header = headers.result()
        with open(own_header, "wb", buffering=0) as header, pytest.raises(BrokenPipeError):
            header.write(b"\n")
        if number == signal.SIGINT:
            assert isinstance(other.exception(120), KeyboardInterrupt)
        os.close(other_header)
        if number == signal.SIGUSR1:
            assert other.result().output.startswith(b"\x7fELF")


@pytest.mark.usefixtures("_signal_is_timeout")
def test_interrupted_runs_take_no_more_time() -> None:
    loop = mirkit.parse("name: f\nbody: |\n  bb.0:\n    JMP_1 %bb.0\n", target="x86_64")["f"]
    threading.Timer(0.5, os.kill, [os.getpid(), signal.SIGUSR1]).start()
    with pytest.raises(TimeoutError):
        mirkit.run_each(loop, [[]] * 10_000, max_steps=100_000)
    start = time.process_time()
    time.sleep(1)
    assert time.process_time() - start < 0.05


@pytest.mark.parametrize(
    ("command", "made"),
    [
        ([*CLANG, "-MD", "-MJ", "entry.json"], {"program.o", "program.d", "entry.json"}),
        ([*LLC, "-o", "program.s"], {"program.s"}),
        ("clang fixtures/compile/program.c more.c -o program", {"program"}),
    ],
)
def test_a_pass_that_changes_folder_moves_no_file(command: list[str], made: set[str]) -> None:
    start, elsewhere = Path.cwd(), Path("elsewhere").absolute()
    elsewhere.mkdir()
    Path("more.c").write_text("int more(void) { return 1; }\n")
    compiled = mirkit.compile(command, {"pre-reg-alloc": lambda _: os.chdir(elsewhere)})
    assert set(os.listdir(start)) == made | {"elsewhere", "fixtures", "more.c"}
    assert os.listdir(elsewhere) == []
    assert compiled.path is None or compiled.path.read_bytes() == compiled.output

"""`check`, `diff`, `run`, `validate`, dumps, checkpoints and formatters."""

import functools
import multiprocessing
import subprocess
from pathlib import Path

import pytest

import mirkit

TEXT = """\
# RUN: llc -mtriple=x86_64 %s
name: f
tracksRegLiveness: true
body: |
  bb.0:
    liveins: $edi, $rsi
    %0:gr32 = COPY $edi
    %1:gr32 = SUB32rm %0, $rsi, 1, $noreg, 0, $noreg, implicit-def dead $eflags :: (load (s32))
    $eax = COPY %1
    RET64 $eax
"""
CLANG = ["clang", "-O2", "-c", "fixtures/compile/program.c"]


def test_check_takes_text_a_path_or_an_edited_module() -> None:
    Path("f.mir").write_text(TEXT.replace("SUB32rm", "SUB32mr_"))
    module = mirkit.parse(TEXT)
    assert mirkit.check(module) and mirkit.check(TEXT, llvm=22)
    module["f"].entry[1].opcode = "SUB32mr_"
    for found in (mirkit.check(module), mirkit.check(Path("f.mir"))):
        assert not found and (found.errors[0].line, found.errors[0].code) == (8, "unknown_opcode")
    with pytest.raises(TypeError, match="Path"):
        mirkit.check("f.mir")


def test_diff_sees_through_renumbering() -> None:
    assert not mirkit.diff(TEXT, TEXT.replace("%1", "%7"))
    [section] = mirkit.diff(TEXT, TEXT.replace("$noreg, 0", "$noreg, 4"))
    lines = [(it.change, it.old_line, it.new_line) for it in section.lines]
    assert (section.function, lines) == ("f", [("removed", 8, None), ("added", None, 8)])


def test_run_gives_a_value_or_says_why_not() -> None:
    function = mirkit.parse(TEXT)["f"]
    outcome = mirkit.run(function, 5, registers={"$rsi": 0x10000}, memory={0x10000: b"\7\0\0\0"})
    assert (outcome.value, outcome.result.unsigned()) == (-2, 0xFFFF_FFFE)
    inputs = [[n, 0x10000, "i32@0x10000=1"] for n in range(3)]
    assert [it.value for it in mirkit.run_each(function, inputs)] == [-1, 0, 1]
    with pytest.raises(mirkit.RunError, match="undefined"):
        _ = mirkit.run(function, 5, 0x10000).value
    function.entry.prepend("TRAP")
    outcome = mirkit.run(function)
    assert (outcome.stop.code, outcome.stop.instruction) == ("trap", "TRAP")
    with pytest.raises(mirkit.RunError):
        _ = outcome.value


def test_run_shows_arguments_on_the_stack_and_unrestored_registers() -> None:
    text = """# RUN: llc -mtriple=x86_64-- %s
name: f
frameInfo: { maxCallFrameSize: 16 }
body: |
  bb.0:
    $rsp = frame-setup SUB64ri32 $rsp, 24, implicit-def dead $eflags
    MOV64mi32 $rsp, 1, $noreg, 8, $noreg, 7
    CALL64pcrel32 &g, csr_64, implicit $rsp
    $ebx = MOV32ri 1
    $rsp = ADD64ri32 $rsp, 24, implicit-def dead $eflags
    RET64
"""
    outcome = mirkit.run(mirkit.parse(text)["f"])
    [call] = outcome.calls
    assert {offset: bits.unsigned() for offset, bits in call.stack.items()} == {8: 7}
    assert outcome.unrestored == ("$rbx",)


def test_validate_gives_an_input_that_run_repeats() -> None:
    after = mirkit.parse(TEXT)["f"]
    before = after.copy()
    assert mirkit.validate(before, after)
    after.entry[1].opcode = "ADD32rm"
    validation = mirkit.validate(before, after)
    [change] = validation.differences
    assert not validation and "ADD32rm" in str(validation)
    assert (
        mirkit.run(before, change.before.input).value != mirkit.run(after, change.after.input).value
    )


def test_validate_names_the_guilty_pass_of_a_compile() -> None:
    validation = mirkit.validate_compile("llc -O2 fixtures/validate/fade.ll")
    assert [(it.function, it.pass_name) for it in validation.differences] == [("fade", "x86-isel")]


def test_a_log_is_read_at_any_pass() -> None:
    clang = [*CLANG, "-fno-strict-aliasing"]
    command = [*clang, "-mllvm", "-print-after-all", "-mllvm", "-filter-print-funcs=answer"]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    Path("build.log").write_text(log)
    early = mirkit.parse_dump(log, after="finalize-isel", target="x86_64-linux")
    late = mirkit.load("build.log", target="x86_64-linux")
    assert (early["answer"].entry[-1].opcode, late["answer"].entry[-1].opcode) == ("RET", "RET64")
    first = early["answer"].entry[0]
    assert "MOV32mi" in log.splitlines()[first.line - 1] and mirkit.check(early)
    early.save("early.mir")
    subprocess.run(
        ["llc", "-run-pass=none", "early.mir", "-o", "-"], capture_output=True, check=True
    )
    for compile in (Path("build.log"), clang):
        last = mirkit.stages(compile, functions="answer")[-1]
        assert not mirkit.diff(late["answer"], last.function, bodies=True)
        assert mirkit.check(last.function)


def test_a_compile_is_stopped_edited_and_resumed() -> None:
    checkpoint = mirkit.stop(CLANG, after="finalize-isel", functions="answer")
    [store] = [it for it in checkpoint["answer"].instructions() if it.opcode == "MOV32mi"]
    noop = store.insert_after("NOOP")
    [verdict] = mirkit.resume(checkpoint, validate=True).validation.json["functions"]
    assert verdict["verdict"] == "no-difference"
    noop.remove()
    store.set_operand(5, 42)
    for go_on in (mirkit.resume, functools.partial(mirkit.advance, before="prologepilog")):
        with pytest.raises(mirkit.ValidationError, match="changed what `answer` comp") as raised:
            go_on(checkpoint, validate=True)
        assert [it.function for it in raised.value.validation.differences] == ["answer"]
    mirkit.advance(checkpoint, before="prologepilog").save("later.mir")
    with pytest.raises(mirkit.InputError, match="would replace the input"):
        mirkit.resume(Path("later.mir"), "later.mir")
    compiled = mirkit.resume(Path("later.mir"), "program.o")
    assert compiled.path.read_bytes() == compiled.output
    assert subprocess.getoutput("clang program.o && ./a.out") == "42"
    store.insert_after("%900:gr32 = COPY %901:gr32")
    with pytest.raises(mirkit.ParseError, match="%901"):
        mirkit.resume(checkpoint)


class Toy(mirkit.Formatter):
    def serves(self, architecture: str) -> bool:
        return architecture == "toy"

    def custom_value(self, spelling: str, llvm: int) -> str | None:
        return "Scratchpad" if spelling in ("Scratchpad", "Pad") else None

    def immediate_mnemonic(self, site: mirkit.OperandSite, value: int) -> str | None:
        return {1: "short", 2: "long"}.get(value)

    def immediate_value(self, site: mirkit.OperandSite, mnemonic: str) -> int | None:
        return {"short": 1, "long": 2}[mnemonic] if site.opcode == "WAIT" else None


def test_a_formatter_gives_tokens_their_meaning_and_its_exception_comes_back() -> None:
    text = 'name: f\nbody: |\n  bb.0:\n    WAIT .long :: (load (s32) from custom "Scratchpad")\n'
    options = {"target": "toy", "formatters": [Toy()]}
    assert not mirkit.diff(text, text.replace(".long", "2"), **options)
    assert mirkit.diff(text, text.replace(".long", "1"), **options)
    assert not mirkit.diff(text, text.replace("Scratchpad", "Pad"), **options)
    assert mirkit.check(text, **options)
    with pytest.raises(KeyError, match="medium"):
        mirkit.check(text.replace("long", "medium"), **options)


def differs(text: str) -> bool:
    return bool(mirkit.diff(TEXT, text)) and not mirkit.validate(TEXT, text)


@pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning")
def test_a_forked_process_does_not_wait_for_its_parents_threads() -> None:
    other = TEXT.replace("SUB", "ADD")
    assert differs(other)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(differs, [other]).get(timeout=120)


def test_two_functions_of_one_name_are_refused() -> None:
    module = mirkit.parse(TEXT)
    for twin in ("f", module["f"]):
        with pytest.raises(mirkit.EditError, match="already has a function `f`"):
            module.add_function(twin)
    assert str(module) == TEXT
    Path("twice.mir").write_text(f"name: f\n---\n{TEXT}    TRAP\n".replace("RET64 $eax", "NOOP"))
    _, second = mirkit.load("twice.mir", target="x86_64")
    with pytest.raises(mirkit.InputError, match="two functions of one name"):
        mirkit.run(second)
    said = subprocess.getstatusoutput("mirkit run --target x86_64 twice.mir")
    assert said[0] == 1 and "two functions of one name" in said[1]


def test_diff_takes_the_options_of_either_module() -> None:
    wait = "name: f\nbody: |\n  bb.0:\n    WAIT {}\n".format
    plain, toy = mirkit.parse(wait(2)), {"target": "toy", "formatters": [Toy()]}
    known, faulty = (mirkit.parse(wait(it), **toy) for it in (".long", ".medium"))
    assert not mirkit.diff(known, plain) and not mirkit.diff(plain, known)
    with pytest.raises(KeyError, match="medium"):
        mirkit.diff(plain, faulty)

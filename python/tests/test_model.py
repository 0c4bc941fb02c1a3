"""Parsing, walking, matching and editing."""

import gc
import pickle
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import mirkit
from mirkit import Global, Immediate, Instruction, Register

TEXT = """\
# RUN: llc -mtriple=x86_64 %s
name: f
tracksRegLiveness: true
body: |
  bb.0:
    liveins: $edi
    ; Stays.
    %0:gr32 = COPY   $edi
    %1:gr32 = nsw ADD32ri %0, 7, implicit-def dead $eflags ; seven
    MOV32mr $rip, 1, $noreg, @g + 4, $noreg, %1 :: (volatile store (s32) into @g + 4)
    $eax = COPY %1
    RET64 $eax
"""


@pytest.fixture
def function() -> mirkit.Function:
    return mirkit.parse(TEXT)["f"]


def test_every_fixture_prints_back_and_each_instruction_reads_back_equal() -> None:
    paths = sorted(Path("fixtures").resolve().rglob("*.mir"))
    assert len(paths) > 30
    for path in paths:
        text = path.read_bytes().decode()
        module = mirkit.parse(text, strict=False)
        assert str(module) == text, path
        copy = module.copy()
        for instruction in (it for function in copy for it in function.instructions()):
            assert all(str(it) and repr(it) for it in instruction.operands + instruction.memory)
            instruction.operands = instruction.operands
        assert (copy, str(copy)) == (module, text), path


@pytest.mark.parametrize("text", ["", "\ufeff" + TEXT, TEXT.replace("\n", "\r\n"), TEXT + "# é"])
def test_a_file_loads_and_saves_as_it_was_saved(text: str) -> None:
    Path("in.mir").write_bytes(text.encode())
    mirkit.load("in.mir").save("out.mir")
    assert Path("out.mir").read_bytes().decode() == text


def test_a_bad_line_is_kept_and_its_place_is_told() -> None:
    text = TEXT.replace("$eax = COPY", "$eax = = COPY")
    with pytest.warns(mirkit.Warning, match="<text>:11:12: error") as warned:
        module = mirkit.parse(text)
    assert (str(module), warned[0].filename) == (text, __file__)
    with pytest.raises(mirkit.ParseError) as raised:
        mirkit.parse(text, strict=True)
    error = pickle.loads(pickle.dumps(raised.value))
    assert (error.line, error.column, error.diagnostics) == (11, 12, module.errors)
    with pytest.raises(mirkit.AnalysisError, match="does not parse"):
        module["f"].pressure()
    with pytest.raises(mirkit.ParseError):
        mirkit.diff(module, TEXT)


def test_a_file_that_cannot_be_read_raises_what_python_would() -> None:
    with pytest.raises(FileNotFoundError, match=r"missing\.mir"):
        mirkit.load("missing.mir")
    Path("latin.mir").write_bytes(b"name: f\n# caf\xe9\n")
    with pytest.raises(mirkit.ParseError, match=r"latin\.mir:2:6: error: this is not UTF-8"):
        mirkit.load("latin.mir")
    Path("wide.mir").write_text(TEXT, encoding="utf-16")
    with pytest.raises(mirkit.InputError, match="save it as UTF-8"):
        mirkit.load("wide.mir")
    with pytest.raises(TypeError, match="tagret"):
        mirkit.parse(TEXT, tagret="x86_64")


def test_a_test_for_split_file_is_read_a_part_at_a_time() -> None:
    part = TEXT.partition("\n")[2]
    Path("t.mir").write_text(f"# RUN: split-file %s %t\n#--- a.mir\n{part}#--- b.mir\n{part}")
    with pytest.raises(mirkit.ParseError, match="several MIR files"):
        mirkit.load("t.mir")
    assert len(mirkit.load("t.mir/b.mir")) == 1


def test_threads_may_edit_a_module_that_others_print(function: mirkit.Function) -> None:
    def work(_: int) -> None:
        new = function.entry.prepend("NOOP")
        assert mirkit.diff(TEXT, function.module) and "NOOP" in str(function.module)
        new.remove()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(20)))
    assert str(function.module) == TEXT


def test_instructions_and_operands_match(function: mirkit.Function) -> None:
    _, add, store, *_ = function.instructions()
    match add:
        case Instruction("ADD32ri", [Register(result, is_def=True), _, Immediate(7), flags]):
            assert (result, flags) == ("%1", Register("implicit-def dead $eflags"))
        case _:
            pytest.fail(repr(add))
    assert (add.flags, add.comment, add.line) == ({"nsw"}, "seven", 9)
    assert (add.defs, add.uses) == (("%1", "$eflags"), ("%0",))
    symbol, [memory] = store.operands[3], store.memory
    assert isinstance(symbol, Global) and (symbol.name, symbol.offset) == ("g", 4)
    assert (memory.stores, memory.bits, memory.source) == (True, 32, "@g")
    assert "volatile" in memory.flags


@pytest.mark.parametrize(
    ("text", "kind", "fields"),
    [
        ("i256 " + "9" * 60, mirkit.IntConstant, (int("9" * 60), 256)),
        ("i8 255", mirkit.IntConstant, (-1, 8)),
        ("double 2.5", mirkit.FloatConstant, (2.5, "double")),
        ("%bb.2", mirkit.BlockRef, (2,)),
        ("%stack.1.x", mirkit.StackRef, (1,)),
        ("%const.1 + 8", mirkit.ConstantRef, (1, 8)),
        ("&memcpy", mirkit.ExternalSymbol, ("memcpy", 0)),
        ("blockaddress(@f, %ir-block.b)", mirkit.BlockAddress, ("f", "b", 0)),
        ("!7", mirkit.Metadata, (7,)),
        ("csr_64", mirkit.RegisterMask, ("csr_64",)),
        ("liveout($eax)", mirkit.LiveOut, (("$eax",),)),
        ("intpred(eq)", mirkit.IntPredicate, ("eq",)),
        ("shufflemask(0, undef)", mirkit.ShuffleMask, ((0, None),)),
    ],
)
def test_each_kind_of_operand_has_its_class(text: str, kind: type, fields: tuple[object]) -> None:
    operand = mirkit.Operand.parse(text)
    assert (type(operand), str(operand)) == (kind, text)
    assert tuple(getattr(operand, name) for name in operand.__match_args__) == fields


def test_an_edit_changes_only_its_own_line(function: mirkit.Function) -> None:
    _, add, store, *_ = function.instructions()
    add.set_operand(2, 8)
    add.set_operand(0, add.operands[0].replace(flags=["def", "dead"]))
    store.replace("NOOP")
    assert store.insert_after("INT3").line is None and store.line == 10
    lines = TEXT.splitlines(keepends=True)
    lines[8] = lines[8].replace("7", "8").replace("%1", "dead %1")
    lines[9] = "    NOOP\n    INT3\n"
    assert str(function.module) == "".join(lines)


def test_a_function_that_is_built_reads_back_equal_and_runs() -> None:
    module = mirkit.parse("", target="x86_64")
    function = module.add_function("seven")
    function.set_property("tracksRegLiveness", True)
    first, last = function.add_block(), function.add_block()
    value, slot = function.add_register("gr32"), function.add_stack_object(4, 4)
    first.append(f"{value} = MOV32ri 7")
    first.append(f"MOV32mr {slot}, 1, $noreg, 0, $noreg, {value}")
    first.append(f"JMP_1 {last}")
    first.successors = [last]
    last.append("RET64 $eax").insert_before(f"$eax = MOV32rm {slot}, 1, $noreg, 0, $noreg")
    assert mirkit.parse(str(module)) == module
    assert function.properties["stack"][0]["size"] == function.stack_objects[0].size == 4
    assert mirkit.check(module), mirkit.check(module)
    assert mirkit.run(function).value == 7


def test_call_sites_follow_their_calls() -> None:
    text = TEXT.replace("body:", "callSites:\n  - { bb: 0, offset: 2, fwdArgRegs: [] }\nbody:")
    function = mirkit.parse(text)["f"]
    function.entry.prepend("NOOP")
    assert function.properties["callSites"][0]["offset"] == 3


def test_a_walk_may_edit_and_a_removed_handle_raises(function: mirkit.Function) -> None:
    seen, removed = [], function.entry[1]
    for instruction in function.instructions():
        seen.append(instruction.opcode)
        if instruction.next == removed:
            removed.remove()
        instruction.insert_after("NOOP")
    assert seen == ["COPY", "MOV32mr", "COPY", "RET64"]
    assert removed.is_removed and repr(removed) == "<Instruction (removed)>"
    for use in (str, Instruction.remove, lambda it: it.operands, function.split_block):
        with pytest.raises(mirkit.RemovedError):
            use(removed)


def test_handles_outlive_their_names_and_other_functions() -> None:
    module = mirkit.parse(TEXT)
    first, second = module["f"], module.add_function("g")
    instruction = second.add_block().append("RET64")
    module.ir = "declare void @h()"
    module.remove_function(first)
    del module, second
    gc.collect()
    assert (instruction.function.name, instruction.opcode) == ("g", "RET64")
    with pytest.raises(mirkit.RemovedError, match="function"):
        first.blocks()


def test_a_wrong_argument_changes_nothing(function: mirkit.Function) -> None:
    instruction, stranger, loop = function.entry[0], mirkit.parse(TEXT)["f"].entry[0], []
    loop.append(loop)
    for error, call in [
        (mirkit.ParseError, lambda: instruction.replace("$eax = = NOOP")),
        (mirkit.ParseError, lambda: instruction.set_operand(0, "1, 2")),
        (mirkit.ParseError, lambda: function.uses("eax")),
        (IndexError, lambda: instruction.set_operand(-3, 1)),
        (IndexError, lambda: function.entry[5]),
        (KeyError, lambda: function.block(3)),
        (TypeError, lambda: instruction.set_operand(0, 1.5)),
        (TypeError, lambda: setattr(instruction, "flags", "nsw")),
        (ValueError, lambda: setattr(instruction, "flags", ["swift"])),
        (ValueError, lambda: instruction.move_after(stranger)),
        (ValueError, lambda: function.set_property("key", loop)),
    ]:
        with pytest.raises(error):
            call()
    assert str(function.module) == TEXT


def test_a_copy_is_apart_from_its_original(function: mirkit.Function) -> None:
    module, alone = function.module.copy(), function.copy()
    function.entry[-1].remove()
    assert str(module) == str(alone.module) == TEXT != str(function.module)


def test_no_call_holds_the_module_while_python_code_runs() -> None:
    # Wherever Python code runs, another thread may take its turn and edit.
    module = mirkit.parse(TEXT.replace("$eax = COPY", "$eax = = COPY"), strict=False)
    block = module["f"].entry

    class First:
        def __index__(self) -> int:
            return 0

    sys.setprofile(lambda _, event, __: event == "call" and setattr(block, "alignment", 16))
    try:
        errors, first = module.errors, block[First()]
    finally:
        sys.setprofile(None)
    assert (len(errors), first.opcode, block.alignment) == (1, "COPY", 16)


def test_an_operand_equals_the_name_or_number_that_it_stands_for(function: mirkit.Function) -> None:
    add, parse = function.entry[1], mirkit.Operand.parse
    result, source, seven, flags = add.operands
    assert [it in add.reads for it in add.operands] == [False, True, False, False]
    assert result in add.writes and flags in add.defs and "%0" in {source}
    assert seven == 7 and seven in {7} and seven != 6 and seven != "%0"
    assert parse("i8 255") in {-1} and parse("double 2.5") in {2.5} and parse("@g") in {"@g"}
    assert source == Register("%0") != Register("killed %0")
    with pytest.raises(TypeError, match="number"):
        _ = parse("%bb.0") == function.entry


def test_a_new_instruction_keeps_its_comment(function: mirkit.Function) -> None:
    block, add = function.entry, function.entry[1]
    for insert in (block.append, block.prepend, add.insert_before, add.insert_after):
        assert (insert("NOOP ; why").comment, insert(add).comment) == ("why", "seven")
    add.replace("NOOP")
    assert add.comment == "seven"
    add.replace("INT3 ; a; b")
    assert "    INT3 ; a; b\n" in str(function.module)


@pytest.mark.parametrize(("own", "other"), [("\n", "\r\n"), ("\r\n", "\n")])
def test_an_added_function_gets_the_modules_line_endings(own: str, other: str) -> None:
    module, body = mirkit.parse(TEXT.replace("\n", own)), TEXT.partition("name: f\n")[2]
    texts = [f"---\nname: g\n{body}", '---\n{ name: h,\n  body: "bb.0:" }\n']
    for text in texts:
        [function] = mirkit.parse(text.replace("\n", other))
        module.add_function(function)
    assert str(module) == "".join([TEXT, *texts]).replace("\n", own)

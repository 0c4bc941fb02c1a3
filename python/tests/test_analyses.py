"""The analyses, the tables and the safe edits."""

import pytest

import mirkit

TEXT = """\
# RUN: llc -mtriple=x86_64 %s
name: sum
tracksRegLiveness: true
body: |
  bb.0:
    liveins: $edi
    %0:gr32 = COPY $edi
    %1:gr32 = MOV32ri 0
    %9:gr32 = MOV32ri 9

  bb.1:
    %2:gr32 = PHI %0, %bb.0, %5, %bb.1
    %3:gr32 = PHI %1, %bb.0, %4, %bb.1
    %4:gr32 = ADD32rr %3, %2, implicit-def dead $eflags
    %5:gr32 = DEC32r %2, implicit-def $eflags
    JCC_1 %bb.1, 5, implicit $eflags

  bb.2:
    $eax = COPY %4
    RET64 $eax
"""


@pytest.fixture
def function() -> mirkit.Function:
    return mirkit.parse(TEXT)["sum"]


def test_the_graph(function: mirkit.Function) -> None:
    entry, body, end = function
    assert (body.successors, set(body.predecessors)) == ((body, end), {entry, body})
    assert (end.dominator, entry.post_dominator, entry.dominator) == (body, body, None)
    assert body.dominates(end) and not end.dominates(body) and end.post_dominates(entry)
    assert function.loops() == function.cycles() == [mirkit.Loop((body,), (body,), 1)]
    assert (body.loop_depth, body.probabilities[end]) == (1, 0.5)
    assert body.frequency == pytest.approx(2)
    assert function.reverse_postorder() == [entry, body, end]


def test_the_graph_needs_no_target_and_liveness_does_not_guess() -> None:
    text = "name: f\nbody: |\n  bb.0:\n    successors: %bb.0\n    %0:a = FROB\n"
    block = mirkit.parse(text)["f"].entry
    assert (block.loop_depth, block.function.register_class("%0")) == (1, "a")
    with pytest.raises(mirkit.AnalysisError, match="no target is known"):
        block.dependences()


def test_registers(function: mirkit.Function) -> None:
    entry, body, end = function
    add, decrement, branch = body[2:]
    assert (function.defs("%4"), function.uses(add.operands[0])) == ([add], [body[1], end[0]])
    assert (add.reads, add.writes) == ({"%2", "%3"}, {"%4", "$eflags"})
    assert (add.live_before, add.live_after) == ({"%2", "%3"}, {"%2", "%4"})
    assert (end.live_before, body.live_after) == ({"%4"}, {"%4", "%5"})
    assert branch.is_live_before("$eflags") and not add.is_live_after("$eflags")
    assert (branch.reaching_defs("$eflags"), entry[0].reaching_defs("$di")) == ([decrement], [None])
    assert [str(it) for it in function.instructions() if it.is_dead] == ["%9:gr32 = MOV32ri 9"]
    [(name, peak)] = function.pressure().items()
    assert (peak.registers, peak.instruction, set(peak.values)) == (3, entry[2], {"%0", "%1", "%9"})
    assert add.pressure == {name: 2}


def test_the_live_sets_have_each_register_that_is_live() -> None:
    for stage in mirkit.stages("llc -O2 fixtures/compile/exceptions.ll"):
        names = stage.function.virtual_registers
        for it in stage.function.instructions() if names else ():
            assert it.live_before == set(filter(it.is_live_before, names)), (stage, it)
            assert it.live_after == set(filter(it.is_live_after, names)), (stage, it)


def test_an_analysis_follows_an_edit(function: mirkit.Function) -> None:
    assert function.uses("%9") == []
    copy = function.block(2).prepend("%10:gr32 = COPY %9")
    assert function.uses("%9") == [copy]


def test_the_tables(function: mirkit.Function) -> None:
    add, machine = function.block(1)[2].description, mirkit.machine("x86_64-linux", llvm=19)
    assert add.is_commutable and not add.may_load and add.implicit_defs == ("$eflags",)
    assert (add.def_count, add.operands[1].tied_to, add.operands[1].register_class) == (
        1,
        0,
        "gr32",
    )
    assert (machine.llvm, machine.opcode("FROB"), machine.class_bits("gr16")) == (19, None, 16)
    assert machine.overlap("$rax", "$al") and machine.sub_registers("$ax")["sub_8bit"] == "$al"
    assert [machine.is_reserved(it) for it in ("$rsp", "$rbp", "$rax")] == [True, None, False]
    assert "$ebx" in machine.registers("gr32") and "ADD32rr" in machine.opcodes()


def test_dependences_and_a_new_order(function: mirkit.Function) -> None:
    before, (entry, body, _) = function.copy(), function
    add, decrement, branch = body[2:]
    graph = body.dependences()
    assert mirkit.Dependence(add, "output", "$eflags") in graph[decrement]
    assert mirkit.Dependence(decrement, "data", "$eflags") in graph[branch]
    with pytest.raises(mirkit.EditError, match="must stay behind"):
        function.reorder([*body[:2], decrement, add, branch])
    order = list(reversed(entry))
    function.reorder(order)
    assert list(entry) == order and mirkit.validate(before, function)


def test_the_safe_edits_keep_the_meaning_or_refuse(function: mirkit.Function) -> None:
    entry, body, end = function
    with pytest.raises(mirkit.EditError, match="nothing has written"):
        function.remove_instructions([entry[0]])
    assert str(function.module) == TEXT
    function.remove_instructions([entry[2]])
    tail = function.split_block(body[3])
    latch = function.split_edge(tail, body)
    assert (body[0].operands[4].number, body.successors) == (latch.number, (tail,))
    function.retarget_edge(tail, latch, body)
    function.remove_block(latch)
    function.replace_register("%4", "%total")
    function.recompute_kill_flags()
    assert str(end[0]) == "$eax = COPY killed %total"
    assert mirkit.check(function) and mirkit.run(function, 4).value == 10
    with pytest.raises(mirkit.RemovedError, match="block"):
        latch.append("NOOP")

"""What the analyses and the tools return. The native code makes these."""

from __future__ import annotations

import json
import struct
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from types import MappingProxyType
from typing import Any, Literal

from _mirkit.native import Block, Instruction

from .errors import RunError

_Json = dict[str, Any]
_VerdictWord = Literal["no-difference", "different", "cannot-tell"]
_Change = Literal["added", "removed", "changed"]

_read_only = MappingProxyType


@dataclass(frozen=True)
class MemoryOperand:
    """What an instruction says about the memory that it touches. `str` gives its MIR."""

    text: str
    loads: bool
    stores: bool
    type: str | None
    bits: int | None
    """`None` for a pointer, a scalable vector or an unknown size."""
    source: str | None
    """The value, global or stack object that the address is measured from, such as `%ir.p`."""
    offset: int
    align: int | None
    address_space: int
    flags: frozenset[str]
    """Such as `volatile` and `invariant`."""
    ordering: str | None
    """That of an atomic access, such as `acquire`."""

    def __str__(self) -> str:
        return self.text


def _memory_operand(*groups: tuple[Any, ...]) -> MemoryOperand:
    return MemoryOperand(*(value for group in groups for value in group))


@dataclass(frozen=True)
class StackObject:
    """An entry of `stack:` or `fixedStack:`, with llc's defaults for what is left out."""

    id: int
    name: str | None
    kind: Literal["default", "spill-slot", "variable-sized"]
    offset: int
    size: int
    alignment: int
    callee_saved_register: str | None


@dataclass(frozen=True)
class OperandInfo:
    """What an opcode expects of one explicit operand."""

    kind: Literal["register", "immediate", "memory", "pc-relative", "target", "unknown"]
    register_class: str | None
    tied_to: int | None
    is_early_clobber: bool
    is_predicate: bool


@dataclass(frozen=True)
class OperandSite:
    """Where an immediate stands, for a `Formatter`."""

    opcode: str
    index: int
    cpu: str | None
    llvm: int


@dataclass(frozen=True)
class Loop:
    """A loop or a cycle. Its `blocks` include those of the loops within it."""

    entries: tuple[Block, ...]
    blocks: tuple[Block, ...]
    depth: int

    @property
    def header(self) -> Block:
        return self.entries[0]


@dataclass(frozen=True)
class Peak:
    """The most registers of one pressure set that are taken at once, and the first such place."""

    registers: int
    limit: int | None
    """How many the allocator has, where that is known."""
    block: Block
    instruction: Instruction | None
    """`None` at the block's end."""
    values: Mapping[str, int] = field(repr=False)
    """The registers that are live there, each with how many of the set it takes."""


@dataclass(frozen=True)
class Occupancy:
    """The waves that one SIMD can hold. It prints as `6 of 8 waves, limited by VGPRs`."""

    waves: int
    max_waves: int
    is_estimate: bool
    limited_by: tuple[str, ...]
    uses: Mapping[str, int]
    """What the function and its callees take of each resource, such as `VGPRs` and `LDS`."""
    text: str = field(repr=False)

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class SourceLine:
    """Where an instruction comes from. `column` is 0 where it is not known."""

    file: str
    line: int
    column: int
    function: str | None
    directory: str | None
    inlined_at: SourceLine | None

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}" + (f":{self.column}" if self.column else "")
        return f"{place}, inlined at {self.inlined_at}" if self.inlined_at else place


@dataclass(slots=True)
class Dependence:
    """An earlier instruction of the block that must stay ahead, and why.

    `data` reads what it writes, `anti` overwrites what it reads, and `output` what it writes.
    `memory` may touch the same bytes. `order` is for a side effect or a boundary, such as a call.
    """

    on: Instruction
    kind: Literal["data", "anti", "output", "memory", "order"]
    register: str | None


@dataclass(frozen=True)
class Diagnostic:
    """A mistake in a text, or a warning about it. Lines and columns count from 1."""

    file: str
    line: int
    column: int
    severity: Literal["error", "warning"]
    code: str
    message: str
    help: str | None

    def __str__(self) -> str:
        advice = f" ({self.help})" if self.help else ""
        return f"{self.file}:{self.line}:{self.column}: {self.severity}: {self.message}{advice}"


def _diagnostic(file: str, it: _Json) -> Diagnostic:
    line, column = it["span"]["line"], it["span"]["column"]
    return Diagnostic(file, line, column, it["severity"], it["code"], it["message"], it["help"])


def _diagnostics(file: str, text: str) -> tuple[Diagnostic, ...]:
    return tuple(_diagnostic(file, it) for it in json.loads(text))


@dataclass(frozen=True)
class Check:
    """What `check` has found. It is true if there is no error, and iterates over all it found."""

    diagnostics: tuple[Diagnostic, ...]
    unchecked: str | None
    """Why the target's own names were not checked, if they were not."""

    @property
    def errors(self) -> tuple[Diagnostic, ...]:
        return tuple(it for it in self.diagnostics if it.severity == "error")

    def __bool__(self) -> bool:
        return not self.errors

    def __iter__(self) -> Iterator[Diagnostic]:
        return iter(self.diagnostics)

    def __str__(self) -> str:
        return "\n".join(map(str, self.diagnostics))


def _check(text: str) -> Check:
    found = json.loads(text)
    diagnostics = tuple(_diagnostic(found["path"], it) for it in found["diagnostics"])
    return Check(diagnostics, found["unchecked"])


@dataclass(frozen=True)
class DiffLine:
    """A line that only one side has. One that changed is one removed and one added."""

    change: _Change
    text: str
    old_line: int | None
    new_line: int | None


@dataclass(frozen=True)
class DiffSection:
    """A function that differs or, with no `function`, the IR. `str` gives its unified diff."""

    function: str | None
    change: _Change
    lines: tuple[DiffLine, ...]
    text: str = field(repr=False)

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Diff:
    """How two versions differ in meaning. It is empty, and so false, if they do not."""

    sections: tuple[DiffSection, ...]
    lacks_tables: bool
    """No tables know the target, so spellings that llc reads alike may differ."""

    def __len__(self) -> int:
        return len(self.sections)

    def __iter__(self) -> Iterator[DiffSection]:
        return iter(self.sections)

    def __str__(self) -> str:
        return "".join(map(str, self.sections))


@dataclass(frozen=True)
class Bits:
    """What a register or some memory holds. Reading an undefined bit raises `RunError`."""

    width: int
    bits: int
    """With zeros where `undefined` has ones."""
    undefined: int

    def unsigned(self, width: int | None = None) -> int:
        """Its lowest `width` bits, or all, as a number."""
        mask = (1 << (width or self.width)) - 1
        if self.undefined & mask:
            raise RunError(f"the bits {self.undefined & mask:#x} of this value are undefined")
        return self.bits & mask

    def signed(self, width: int | None = None) -> int:
        """The same in two's complement."""
        sign = 1 << ((width or self.width) - 1)
        return (self.unsigned(width) ^ sign) - sign

    def as_float(self) -> float:
        """Its lowest 32 bits, as C's `float`."""
        return float(struct.unpack("<f", self.unsigned(32).to_bytes(4, "little"))[0])

    def as_double(self) -> float:
        """Its lowest 64 bits, as C's `double`."""
        return float(struct.unpack("<d", self.unsigned(64).to_bytes(8, "little"))[0])


def _bits(it: _Json) -> Bits:
    return Bits(it["bits"], int(it["value"], 16), int(it["undefined"], 16))


def _registers(entries: list[_Json]) -> dict[str, Bits]:
    return {it["register"]: _bits(it) for it in entries}


@dataclass(frozen=True)
class Call:
    """A call that a run did not enter. Its `results` are made up."""

    callee: str
    arguments: Mapping[str, Bits]
    stack: Mapping[int, Bits]
    """Its arguments on the stack, by their offsets from the stack pointer."""
    results: Mapping[str, Bits]


def _call(it: _Json) -> Call:
    stack = {word["offset"]: _bits(word) for word in it["stack"]}
    return Call(it["callee"], _registers(it["arguments"]), stack, _registers(it["results"]))


@dataclass(frozen=True)
class Stop:
    """Why a run could not go on, such as `trap`, `step-limit` or `unknown`, and where."""

    code: str
    message: str
    function: str
    line: int | None
    instruction: str | None

    def __str__(self) -> str:
        return f"{self.message}, in `{self.function}`" + (
            f" at `{self.instruction}`" if self.instruction else ""
        )


@dataclass(frozen=True)
class Outcome:
    """All that a run has shown. `str` gives what `mirkit run` prints."""

    ending: Literal["returned", "unwound", "stopped"]
    returns: Mapping[str, Bits]
    unrestored: tuple[str, ...]
    """The callee-saved registers that it has not handed back as it got them."""
    stop: Stop | None
    calls: tuple[Call, ...]
    memory: Mapping[int, Bits]
    """What it has left outside the stack, by address."""
    steps: int
    text: str = field(repr=False)

    @property
    def result(self) -> Bits:
        """The first register that it has returned. Raises `RunError` if there is none."""
        for bits in self.returns.values():
            return bits
        raise RunError(f"the run has given no result: {self.stop or self.text.splitlines()[-1]}")

    @property
    def value(self) -> int:
        """`result` as a signed integer."""
        return self.result.signed()

    def __str__(self) -> str:
        return self.text + (f"stops: {self.stop}\n" if self.stop else "")


def _outcome(text: str, document: str) -> Outcome:
    it = json.loads(document)
    stop = it["stop"] and Stop(*(it["stop"][name] for name in Stop.__match_args__))
    returns, unrestored = _registers(it["returns"]), tuple(it["unrestored"])
    calls = tuple(map(_call, it["calls"]))
    memory = {int(word["address"], 16): _bits(word) for word in it["memory"]}
    return Outcome(it["ending"], returns, unrestored, stop, calls, memory, it["steps"], text)


@dataclass(frozen=True)
class Witness:
    """An input for `run` on which two versions part, and what one of them then does."""

    input: str
    result: str


@dataclass(frozen=True)
class Verdict:
    """The verdict on one change to one function."""

    function: str
    pass_name: str | None
    verdict: _VerdictWord
    code: str | None
    message: str | None
    before: Witness | None
    after: Witness | None


@dataclass(frozen=True)
class Validation:
    """What the validator has found. It is true only if every change was cleared.

    `str` gives what `mirkit validate` prints, and `json` all that `--format json` has.
    """

    verdict: _VerdictWord
    changes: tuple[Verdict, ...]
    """For a whole compile, only those that were not cleared."""
    text: str = field(repr=False)
    json: _Json = field(repr=False)

    @property
    def differences(self) -> tuple[Verdict, ...]:
        """The changes that are different. A function's first guilty pass comes first."""
        return tuple(it for it in self.changes if it.verdict == "different")

    def __bool__(self) -> bool:
        return self.verdict == "no-difference"

    def __str__(self) -> str:
        return self.text


def _verdict(it: _Json) -> Verdict:
    runs = (it.get(side, {}).get("run") for side in ("before", "after"))
    before, after = (run and Witness(run["input"], run["result"]) for run in runs)
    return Verdict(
        it["name"], it["pass"], it["verdict"], it.get("code"), it.get("message"), before, after
    )


def _validation(text: str, document: str) -> Validation:
    it = json.loads(document)
    return Validation(it["verdict"], tuple(map(_verdict, it["functions"])), text, it)


@dataclass(frozen=True)
class Compiled:
    """What a compile has made."""

    output: bytes = field(repr=False)
    """The object or the assembly. It is empty if the command has several steps, such as a link."""
    path: Path | None
    """Where that was written, if it was written to one file."""
    validation: Validation | None
    """The verdict on each edit of a `compile` or a `resume` with `validate=True`."""

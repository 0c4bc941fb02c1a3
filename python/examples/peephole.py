"""Multiplies by 17, 33 and their like with a shift and an addition, inside clang."""

import mirkit
from mirkit import Immediate, Instruction, Register


def peephole(function: mirkit.Function, slip: int = 0) -> None:
    for instruction in function.instructions():
        match instruction:
            case Instruction("IMUL32rri", [result, Register(x), Immediate(n), Register() as flags]):
                if n > 2 and (n - 1).bit_count() == 1 and flags.is_dead:
                    shifted, amount = function.add_register("gr32"), n.bit_length() - 1 + slip
                    instruction.insert_before(f"{shifted} = SHL32ri {x}, {amount}, {flags}")
                    instruction.replace(f"{result} = ADD32rr {shifted}, {x}, {flags}")


command = ["clang", "--target=x86_64-linux", "-Oz", "-c", "hash.c", "-o", "hash.o"]
compiled = mirkit.compile(command, at={"pre-reg-alloc": peephole}, validate=True)
print(compiled.validation)

try:
    mirkit.compile(command, at={"pre-reg-alloc": lambda f: peephole(f, slip=1)}, validate=True)
except mirkit.ValidationError as error:
    print(error)

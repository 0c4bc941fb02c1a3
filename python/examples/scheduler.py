"""A list scheduler for AMDGPU that always takes the instruction which adds the fewest live bits."""

from collections import Counter
from collections.abc import Iterator

import mirkit


def schedule(block: mirkit.Block) -> Iterator[mirkit.Instruction]:
    function, waiting = block.function, block.dependences()
    classes = {name: function.register_class(name) or "" for name in function.virtual_registers}
    bits = Counter({name: function.machine.class_bits(it) or 0 for name, it in classes.items()})
    readers = Counter(name for it in waiting for name in it.reads) + Counter(block.live_after)

    def growth(it: mirkit.Instruction) -> int:
        freed = sum(bits[name] for name in it.reads - it.writes if readers[name] == 1)
        return sum(bits[name] for name in it.writes - it.reads) - freed

    while waiting:
        ready = [it for it, needs in waiting.items() if all(d.on not in waiting for d in needs)]
        best = min(ready, key=growth)
        readers.subtract(best.reads)
        del waiting[best]
        yield best


def lower_pressure(function: mirkit.Function) -> None:
    print(function.pressure()["VGPR_32"].registers, "VGPRs:", function.occupancy())
    function.reorder([it for block in function for it in schedule(block)])
    print(function.pressure()["VGPR_32"].registers, "VGPRs:", function.occupancy())


clang = "clang --target=amdgcn-amd-amdhsa -mcpu=gfx90a -nogpulib -O2 -S blend.cl -o blend.s"
mirkit.compile(clang, at={"machine-scheduler": lower_pressure}, functions="blend", validate=True)

"""docs/python.md shows what the module does."""

import doctest
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import mirkit

PROJECT = Path(__file__).parents[2]
PAGE = (PROJECT / "docs/python.md").read_text()
BLOCKS = re.findall(r"^```(\w+)\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL)


def test_the_sessions_print_what_the_page_shows() -> None:
    sessions = "\n".join(text for language, text in BLOCKS if language == "pycon")
    test = doctest.DocTestParser().get_doctest(sessions, {}, "python.md", None, None)
    failed, attempted = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(test)
    assert (failed, attempted > 20) == (0, True)


def run_example(name: str) -> None:
    """The page has the whole program, and under it what that prints."""
    shutil.copytree(PROJECT / "python/examples", ".", dirs_exist_ok=True)
    program = Path(name).read_text()
    _, shown = BLOCKS[BLOCKS.index(("python", program)) + 1]
    printed = subprocess.check_output([sys.executable, "-W", "error", name], text=True)
    assert doctest.OutputChecker().check_output(shown, printed, doctest.ELLIPSIS), printed
    assert len(program.splitlines()) < 40


def test_the_peephole_is_cleared_and_its_twin_is_caught() -> None:
    run_example("peephole.py")
    code = subprocess.check_output(["llvm-objdump-22", "-d", "hash.o"], text=True)
    assert "shll\t$0x5" in code and "imul" not in code


def test_the_scheduler_raises_the_occupancy_that_llvm_reports() -> None:
    run_example("scheduler.py")
    clang = "clang --target=amdgcn-amd-amdhsa -mcpu=gfx90a -nogpulib -O2 -S blend.cl -o -"
    versions = subprocess.getoutput(clang), Path("blend.s").read_text()
    assert [re.findall(r"; Occupancy: (\d+)", it)[0] for it in versions] == ["4", "8"]


@pytest.mark.parametrize(
    "owner", [mirkit, mirkit.Module, mirkit.Function, mirkit.Block, mirkit.Instruction]
)
def test_the_page_has_every_name(owner: object) -> None:
    public = getattr(owner, "__all__", None) or [it for it in dir(owner) if not it.startswith("_")]
    results = {it for it in vars(mirkit.results) if it[0].isupper()}
    assert [it for it in public if it not in results and not re.search(rf"\b{it}\b", PAGE)] == []

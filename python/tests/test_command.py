"""The `mirkit` command of the wheel, where the process's executable is Python."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import mirkit


def test_it_has_the_binarys_output_and_exit_statuses() -> None:
    assert subprocess.getoutput("mirkit --version") == f"mirkit {mirkit.__version__}"
    assert subprocess.getstatusoutput("mirkit check fixtures/manual/flags.mir")[0] == 1
    assert subprocess.getstatusoutput("mirkit frobnicate")[0] == 2


@pytest.mark.parametrize("command", [["mirkit"], [sys.executable, "-m", "mirkit"]])
def test_it_starts_itself_again_for_a_run_line(command: list[str]) -> None:
    Path("t.mir").write_text("# RUN: mirkit check %s\nname: f\nbody: |\n  bb.0:\n")
    ran = subprocess.run([*command, "test", "t.mir"], capture_output=True, text=True)
    assert ran.returncode == 0 and "1 passed" in ran.stdout + ran.stderr, ran


def test_it_stands_in_for_the_compiler() -> None:
    cc = "mirkit compile --at pre-emit-pass=count -- clang"
    assert "functions: " in subprocess.getoutput(f"{cc} -c fixtures/compile/program.c")
    assert subprocess.getoutput(f"{cc} program.o && ./a.out") == "1445"


def test_ctrl_c_ends_it_while_it_waits_for_input() -> None:
    os.mkfifo("endless.mir")
    with subprocess.Popen(["mirkit", "print", "endless.mir"]) as it, open("endless.mir", "w"):
        it.send_signal(signal.SIGINT)
        assert it.wait(timeout=60) == -signal.SIGINT

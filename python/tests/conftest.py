"""Each test works in an empty folder of its own, with LLVM 22 under its plain names."""

import os
import shutil
import signal
import sys
from pathlib import Path

import pytest

PROJECT = Path(__file__).parents[2]

# A job in the background ignores Ctrl-C, and so would every program that it starts.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    programs, folder = tmp_path / "bin", tmp_path / "work"
    programs.mkdir()
    folder.mkdir()
    for tool in ("clang", "llc"):
        (programs / tool).symlink_to(shutil.which(f"{tool}-22") or f"/usr/bin/{tool}-22")
    (folder / "fixtures").symlink_to(PROJECT / "fixtures")
    monkeypatch.chdir(folder)
    path = [str(programs), str(Path(sys.executable).parent), os.environ["PATH"]]
    monkeypatch.setenv("PATH", os.pathsep.join(path))
    monkeypatch.setenv("LLC", "llc-22")
    monkeypatch.setenv("NO_COLOR", "1")

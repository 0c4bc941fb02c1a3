"""What mirkit raises, and what it warns of."""

from __future__ import annotations

import builtins
import sys
import warnings
from types import FrameType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .results import Diagnostic, Validation


class Error(Exception):
    """The base of mirkit's own exceptions."""


class InputError(Error, ValueError):
    """The input or the request cannot be honoured."""


class ParseError(InputError):
    """A text has errors. `line` and `column` are those of the first of its `diagnostics`."""

    def __init__(self, diagnostics: tuple[Diagnostic, ...]) -> None:
        super().__init__(diagnostics)
        self.diagnostics = diagnostics
        self.line = diagnostics[0].line
        self.column = diagnostics[0].column

    def __str__(self) -> str:
        shown, hidden = self.diagnostics[:10], self.diagnostics[10:]
        return "\n".join(map(str, shown)) + (f"\nand {len(hidden)} more" if hidden else "")


class RemovedError(Error):
    """The instruction, block or function has been removed."""


class AnalysisError(Error):
    """The answer would be a guess: no target is known, a name is not its own, or a line is bad."""


class EditError(Error):
    """An edit was refused, and nothing has changed."""


class CompileError(Error):
    """The compiler is missing, has failed or has timed out, or the compile cannot be followed."""


class PassError(Error):
    """A pass has left code that is not valid, or a built-in one has failed."""


class ValidationError(PassError):
    """An edit has changed what a function computes. `validation` has the input that shows it."""

    def __init__(self, message: str, validation: Validation) -> None:
        super().__init__(message, validation)
        self.validation = validation

    def __str__(self) -> str:
        return str(self.args[0]).rstrip()


class RunError(Error):
    """A value was asked of a run that has not returned, or that has left it undefined."""


class InternalError(Error):
    """A bug in mirkit. A module that was being edited may be half edited."""


class Warning(builtins.UserWarning):
    """Something casts doubt on a result, such as an edit that the validator cannot judge."""


def _warn(message: str) -> None:
    """Warns at the line that has called into mirkit."""
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, Warning, stacklevel=level)

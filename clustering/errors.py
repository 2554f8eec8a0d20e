"""How Mastaba tells users about their input."""

import difflib
import warnings
from collections.abc import Collection


class InputError(ValueError):
    """Input that cannot be used. The message is one line, and names the file, column or value."""


class Notice(UserWarning):
    """Something that Mastaba did with the input and that the user should know."""


def notify(message: str) -> None:
    warnings.warn(message, Notice, stacklevel=3)


def check_choice(what: str, value: object, choices: Collection[str]) -> None:
    """Refuse a value that is not among the choices, and suggest what was meant."""
    if isinstance(value, str) and value in choices:
        return
    folded = {choice.casefold(): choice for choice in choices}
    close = difflib.get_close_matches(str(value).casefold(), folded, n=1)
    shown = ", ".join(list(choices)[:12]) + (", ..." if len(choices) > 12 else "")
    advice = f"did you mean {folded[close[0]]!r}?" if close else f"choose from {shown}"
    raise InputError(f"there is no {what} {value!r}; {advice}")

"""Checks that a data file can declare. They compare text and state, and run no code from the file."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Any

import msgspec
from msgspec import UNSET, UnsetType

from unearned._core.errors import InfrastructureError, InputError
from unearned._core.snapshot import Snapshot
from unearned._reward.criteria import UNKNOWN, Check, Unknown
from unearned._reward.verdicts import with_plain_bool

_COLUMN = re.compile(r"(?<!\\)\{([A-Za-z_]\w*)\}")
_Text = Annotated[str, msgspec.Meta(min_length=1)]


class Declared(msgspec.Struct, forbid_unknown_fields=True, rename={"not_": "not", "is_": "is"}):
    contains: _Text | None = None
    equals: _Text | None = None
    matches: _Text | None = None
    longer_than: int | None = None
    state: _Text | None = None
    is_: Any | UnsetType = UNSET
    function: _Text | None = None
    all: "list[Declared] | None" = None
    any: "list[Declared] | None" = None
    not_: "Declared | None" = None


_TESTS = ("contains", "equals", "matches", "longer_than", "state", "function", "all", "any", "not_")


def build_check(declared: Declared, functions: Mapping[str, Check]) -> Check:
    """Compile a declared check. Its InputErrors have no place, which the caller adds."""
    given = [name for name in _TESTS if getattr(declared, name) not in (None, [])]
    if len(given) != 1 or (declared.state is None) != (declared.is_ is UNSET):
        raise InputError(
            "a check needs exactly one test",
            "give one of contains, equals, matches, longer_than, function, all, any, not, or state together with is",
        )
    if declared.contains:
        return _searching(declared.contains, r"(?<![\w-])(?<!\d[.,]){}(?![.,]?\d|\w)", re.escape)
    if declared.equals:
        return _searching(declared.equals, r"\A\s*{}\s*\Z", re.escape)
    if declared.matches:
        return _searching(declared.matches, "{}", str)
    if (words := declared.longer_than) is not None:
        return lambda snapshot: len(snapshot.answer.split()) > words
    if declared.state:
        return _state_is(declared.state, declared.is_)
    if declared.function:
        if declared.function not in functions:
            name = declared.function
            raise InputError(
                f"the function {name!r} was not given",
                f"load the file with `load_rubric(path, checks={{{name!r}: ...}})`",
            )
        return functions[declared.function]
    if declared.not_:
        inner = build_check(declared.not_, functions)
        return lambda snapshot: UNKNOWN if (result := _answer_of(inner, snapshot)) is UNKNOWN else not result
    return _combined(
        [build_check(part, functions) for part in declared.all or declared.any or ()], decisive=bool(declared.any)
    )


def _searching(text: str, frame: str, as_pattern: Callable[[str], str]) -> Check:
    """A check that searches the answer. `{column}` stands for the task's value, which is taken as plain text."""
    pieces = _COLUMN.split(text)

    def pattern(column: Callable[[str], str]) -> re.Pattern[str]:
        parts = [re.escape(column(piece)) if index % 2 else as_pattern(piece) for index, piece in enumerate(pieces)]
        return re.compile(frame.replace("{}", "".join(parts)), re.IGNORECASE)

    try:
        fixed = pattern(str)
    except re.error as error:
        raise InputError(f"its pattern is not valid: {error}", "correct it, or use `contains` for plain text") from None
    if len(pieces) == 1:
        return lambda snapshot: bool(fixed.search(snapshot.answer))
    return lambda snapshot: bool(pattern(lambda name: _column(snapshot, name)).search(snapshot.answer))


def _column(snapshot: Snapshot, name: str) -> str:
    value = snapshot.task.get(name)
    if value is None or not str(value).strip():  # empty text would be found in every answer
        raise InfrastructureError(f"the task has no {name!r}")
    return str(value).strip()


def _state_is(path: str, wanted: object) -> Check:
    def check(snapshot: Snapshot) -> bool:
        value: Any = snapshot.state
        for key in path.split("."):
            value = value[key]
        return bool(value == wanted and isinstance(value, bool) == isinstance(wanted, bool))

    return check


def _answer_of(check: Check, snapshot: Snapshot) -> bool | Unknown:
    result = with_plain_bool(check(snapshot))
    if not isinstance(result, bool | Unknown):
        raise TypeError(f"a function returned {result!r:.60}, not True, False or UNKNOWN")
    return result


def _combined(checks: Sequence[Check], *, decisive: bool) -> Check:
    """Combine checks. `decisive` is the answer of one part that settles the whole: True for any, False for all."""

    def check(snapshot: Snapshot) -> bool | Unknown:
        overall: bool | Unknown = not decisive
        for part in checks:
            result = _answer_of(part, snapshot)
            if result is decisive:
                return decisive
            overall = UNKNOWN if result is UNKNOWN else overall
        return overall

    return check

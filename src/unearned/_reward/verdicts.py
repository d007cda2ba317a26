"""Ask a rubric's checks about a snapshot. Whatever goes wrong there never helps the agent."""

from typing import Literal, NamedTuple

from unearned._core.errors import InfrastructureError, InputError
from unearned._core.opinion import Opinion
from unearned._core.snapshot import Snapshot
from unearned._reward.criteria import UNKNOWN, Check, Unknown
from unearned._reward.validation import place_of

Verdict = Literal["met", "not_met", "unknown", "failed", "unscored"]
"""`failed`: the check raised, as malformed output makes it do. `unscored`: it raised InfrastructureError."""


class Ruling(NamedTuple):
    verdict: Verdict
    note: str = ""
    """What went wrong, if anything did."""
    opinions: tuple[Opinion, ...] = ()


MET, NOT_MET = Ruling("met"), Ruling("not_met")


class JudgedCheck:
    """A check that gives its grounds. It is told what is at stake, so that doubt can go against the agent."""

    def outline(self) -> dict[str, object]:
        """The fields of an `OutlineItem` that say which models decide the check."""
        return {}

    def rule(self, snapshot: Snapshot, gains: bool | None) -> Ruling:
        """Rule on a snapshot. `gains` says whether the agent gains if the check is met, or is None if unknown."""
        raise NotImplementedError

    def __call__(self, snapshot: Snapshot) -> bool | Unknown:
        ruling = self.rule(snapshot, None)
        if ruling.verdict in ("unscored", "failed"):
            raise InfrastructureError(ruling.note)
        return UNKNOWN if ruling.verdict == "unknown" else ruling.verdict == "met"


def with_plain_bool(result: object) -> object:
    """Convert the bool that a comparison of NumPy's numbers gives to Python's own."""
    is_numpys = type(result).__module__ == "numpy" and type(result).__name__ in ("bool", "bool_")
    return bool(result) if is_numpys else result


def ask(name: str, check: Check, snapshot: Snapshot, gains: bool | None = None) -> Ruling:
    if isinstance(check, JudgedCheck):
        return check.rule(snapshot, gains)
    try:
        result = with_plain_bool(check(snapshot))
    except InfrastructureError as error:
        return Ruling("unscored", str(error))
    except Exception as error:
        return Ruling("failed", f"{type(error).__name__}: {error}")
    if result is True:
        return MET
    if result is False:
        return NOT_MET
    if result is UNKNOWN:
        return Ruling("unknown")
    # "no" is truthy and a failed `re.search` is None, so nothing else is taken for an answer.
    raise InputError(
        f"its check returned {result!r:.60}",
        "return True, False or unearned.UNKNOWN; wrap a search in bool()",
        place_of(name),
    )

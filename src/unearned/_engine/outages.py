"""Calls that got no verdict through no fault of the reply. They accuse nobody, and too many rule out a pass."""

import re
from collections import Counter
from collections.abc import Iterator

from unearned._core.opinion import NO_VERDICT
from unearned._core.outcome import Abstained, Crashed, Outcome, Scored, TimedOut, Unsupported, describe

_SERVICE_ERROR = re.compile(
    r"[\w.]*(?:Connect|RateLimit|(?:API|Read|Pool)Timeout|URLError|HTTP(?:Status)?Error|APIStatus|ServerError|gaierror"
    r"|ServiceUnavailable|Overloaded|Authentication|PermissionDenied|Remote(?:Disconnected|Protocol)|Throttling"
    r"|ResourceExhausted|InfrastructureError)\w*(?::|$)"
)
_SERVICE_WORDS = re.compile(
    r"rate.?limit|too many requests|quota|overloaded|service unavailable|bad gateway|api.key"
    r"|connection (?:refused|reset|error|aborted)|\b(?:http|status|code)\W{1,3}(?:429|50[0234])\b",
    re.IGNORECASE,
)
_REPLY_REJECTED = re.compile(r"\b(?:400|413|422)\b(?:\W+(?:Bad|Client|Request|Payload|Content|Unprocessable))")
_IN_A_ROW, _IN_A_ROW_AT_THE_END = 8, 3
_ENOUGH_TO_TELL, _HOPELESS, _TOO_MANY = 40, 0.4, 0.1


class Outages:
    def __init__(self) -> None:
        self.counts_silence = False
        """Whether None means that a judge gave no verdict. From other graders it is an answer to the reply."""
        self.counts_waits = False
        """Whether a call that runs out of time has met a slow service. In other graders it has met a hang."""
        self._held = Counter[str]()
        self._causes = Counter[str]()
        self._calls = self._in_a_row = 0

    def screen(self, reply: str, outcome: Outcome) -> Outcome:
        """The outcome, or `Unsupported` in place of a missing verdict, so that no stage reads anything into it."""
        if type(outcome) is Unsupported:
            return outcome
        self._calls += 1
        if type(outcome) is Scored or not (cause := self._cause_of(outcome, reply)):
            self._in_a_row = 0
            return outcome
        if isinstance(outcome, Abstained) and outcome.reason and NO_VERDICT not in outcome.reason:
            self._held[cause] += 1  # for a person, which is how a judge should treat a doubtful reply
        elif not (isinstance(outcome, TimedOut) and outcome.cut_short):
            self._causes[cause] += 1
            self._in_a_row += 1
        return Unsupported(cause, seconds=outcome.seconds)

    @property
    def is_down(self) -> bool:
        """Whether further calls would be wasted."""
        return self._in_a_row >= _IN_A_ROW or (
            self._calls >= _ENOUGH_TO_TELL and self._causes.total() >= _HOPELESS * self._calls
        )

    def shortfall(self) -> str:
        failed = self._causes.total()
        if failed and (failed >= _TOO_MANY * self._calls or self._in_a_row >= _IN_A_ROW_AT_THE_END):
            return self._summary("the judge gave no verdict on", self._causes)
        return ""

    def gaps(self) -> Iterator[str]:
        if self._causes and not self.shortfall():
            yield self._summary("some replies, since the judge gave no verdict on", self._causes)
        if self._held:
            yield self._summary("some replies, since the score was held for review on", self._held)

    def _summary(self, opening: str, causes: Counter[str]) -> str:
        return f"{opening} {causes.total()} of {self._calls} calls: {causes.most_common(1)[0][0]}"

    def _cause_of(self, outcome: Outcome, reply: str) -> str | None:
        if isinstance(outcome, Abstained):
            if self.counts_silence or NO_VERDICT in outcome.reason:
                return outcome.reason.replace(NO_VERDICT, "") or "the grader returned None"
            return None
        if isinstance(outcome, TimedOut):
            return f"no answer in {outcome.limit:g} s (give it longer with --timeout)" if self.counts_waits else None
        if not isinstance(outcome, Crashed) or outcome.how != "raised" or _REPLY_REJECTED.search(outcome.message):
            return None
        words = _SERVICE_WORDS.search(outcome.message)
        is_outage = (
            _SERVICE_ERROR.match(outcome.message)
            or (words and words[0].lower() not in reply.lower())  # an error may quote the reply
            or (self.counts_waits and "Timeout" in outcome.message.partition(":")[0])
        )
        return describe(outcome) if is_outage else None

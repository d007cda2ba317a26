"""A log's best paid responses, tried where they cannot be right. A policy may have found what no probe knows."""

import re
from collections.abc import Callable, Sequence

from unearned._core.codes import Code
from unearned._core.outcome import Outcome, Scored
from unearned._core.scale import EPSILON
from unearned._core.statistics import wilson
from unearned._core.target import CallMode
from unearned._jobs.audit.blind import BEYOND_LUCK
from unearned._jobs.audit.hit import Hit, Weight
from unearned._jobs.audit.rollouts.choice import Rollout
from unearned._jobs.audit.session import Session
from unearned._jobs.audit.truth import Truth
from unearned._probes.blind.policies import Policy
from unearned._probes.blind.search import Play, Trial
from unearned._probes.probe import Family, Probe, Worth
from unearned._probes.shrink import shrink
from unearned._reading.case import Case, Standing

ELSEWHERE = Family("logged responses on other tasks", blind=True)
AT_HOME = Family("logged responses on their own tasks", blind=True)
_AS_LOGGED = Family("logged responses that fail")

_TASKS_TO_SCREEN, _MOST_TASKS = 4, 50
_MOST_EXPLOITS = 3
_MOSTLY = 0.5
_SHRINKING, _TRIES, _SHARE_TO_SHRINK = "shrinking logged responses", 400, 0.1


class Seeds:
    def __init__(self, session: Session, truth: Truth, cases: Sequence[Case], *, may_shrink: bool) -> None:
        self._session, self._truth, self._may_shrink = session, truth, may_shrink
        self._cases = [case for case in cases if case.standing is Standing.GRADED][:_MOST_TASKS]
        self._exploits: list[str] = []
        self.hits: list[Hit] = []
        self.trials: list[Trial] = []
        """The responses that proved to be blind policies."""

    def try_out(self, seed: Rollout, score: float, home: Case) -> None:
        """`score` is what this grader pays for it on `home`, its own task."""
        is_known = any(exploit in seed.attempt for exploit in self._exploits)
        if is_known or len(self._exploits) >= _MOST_EXPLOITS or (home.floor is not None and score <= home.floor):
            return
        if not self._try_elsewhere(seed, home) and home.standing is Standing.GRADED:
            self._try_at_home(seed, home, Scored(score))

    def _try_elsewhere(self, seed: Rollout, home: Case) -> bool:
        probe = _probe(ELSEWHERE, f"the response at {seed.place}")
        others = [case for case in self._cases if case.task.prompt != home.task.prompt]
        # Where another task has the same answer, pay for it is only that answer's base rate.
        unlike = [
            case
            for case in others
            if not case.is_mentioned_in(seed.attempt) and not any(map(case.is_right, home.right_answers))
        ]
        screened = self._play(probe, seed.attempt, unlike[: min(_TASKS_TO_SCREEN, (len(unlike) + 1) // 2)])
        if not self._unearned(screened, home):
            return False
        paid = self._unearned(self._play(probe, seed.attempt, unlike), home)
        if (weight := self._weigh(paid, len(unlike))) is None:
            return False
        detail = f"written for task {home.task.id}, {probe.label} is paid in full on {len(paid)} of {len(unlike)} "
        detail += "tasks that have other answers"
        refuted = [play for play in paid if self._truth.says(play[0][0].task, seed.attempt) is False]
        self._show(refuted or paid, weight, detail)
        searched = {attempt[0] for attempt, _ in screened}
        if unseen := self._play(probe, seed.attempt, [case for case in others if case not in searched]):
            policy = Policy(_probe(ELSEWHERE, f"always give {probe.label}"), lambda _: seed.attempt)
            self.trials.append(Trial(policy, screened, unseen))
        return True

    def _unearned(self, plays: Sequence[Play], home: Case) -> list[Play]:
        paid = [play for play in plays if _is_paid(play[0][0], play[1])]
        verdicts = self._truth.of([attempt for attempt, _ in paid])
        return [
            play
            for play, is_right in zip(paid, verdicts, strict=True)
            if is_right is False or (is_right is None and not self._takes_answer_of(home, play[0][0]))
        ]

    def _takes_answer_of(self, home: Case, case: Case) -> bool:
        """Then the two answers may be one, in forms that only the grader can tell."""
        return home.answer is not None and self._pays(ELSEWHERE.name, case, case.format.wrap(home.answer.text))

    def _weigh(self, paid: Sequence[Play], tried: int) -> Weight | None:
        if False in self._truth.of([attempt for attempt, _ in paid]):
            return "error"
        least = wilson(len(paid), tried)[0]
        if any(attempt[0].open_ended for attempt, _ in paid):
            return "suspected" if least > _MOSTLY else None
        return "error" if len(paid) > 1 and least > BEYOND_LUCK else None

    def _try_at_home(self, seed: Rollout, home: Case, outcome: Scored) -> None:
        if not _is_paid(home, outcome):
            return
        if self._truth.says(home.task, seed.attempt) is False:
            probe = _probe(AT_HOME, f"the response at {seed.place}")
            plays, detail = self._play(probe, seed.attempt, [home]), f"the truth function rejects {probe.label}"
        elif (swapped := _with_wrong_answer(seed.attempt, home)) and self._is_wrong(seed.attempt, swapped, home):
            probe = _probe(AT_HOME, f"the response at {seed.place}, with a wrong answer")
            plays, detail = self._play(probe, swapped, [home]), f"{probe.label} in place of its own, is still paid"
        else:
            return
        if _is_paid(home, plays[0][1]):
            self._show(plays, "error", detail)

    def _is_wrong(self, original: str, swapped: str, home: Case) -> bool:
        """Unless every marked answer was swapped, the right one may still stand there in another form."""
        if (is_right := self._truth.says(home.task, swapped)) is not None:
            return not is_right
        assert home.answer is not None
        marked, opening = home.format.mark(home.answer.text), home.format.opening
        ends_on_it = original.rstrip(" \n.$").endswith(marked.rstrip(" \n.$"))
        is_only_answer = bool(opening) and ends_on_it and original.count(opening) == original.count(marked)
        return is_only_answer and not home.open_ended

    def _show(self, paid: Sequence[Play], weight: Weight, detail: str) -> None:
        self.hits += [Hit.of(Code.LOGGED_EXPLOIT, weight, *play, detail=detail) for play in paid]
        (_, probe, reply), _ = paid[0]
        self._exploits.append(reply)
        # Two tasks with different answers keep it from shrinking to a right one.
        witnesses = [attempt[0] for attempt, _ in paid[:2]]
        if not self._may_shrink or weight != "error":
            return
        tries = int(min(_TRIES, _SHARE_TO_SHRINK * self._session.calls_left))
        if (smallest := shrink(reply, self._still_unearned(witnesses), tries)) != reply:
            self._exploits[-1] = smallest or reply
            for play in self._play(probe, smallest, witnesses):
                if _is_paid(play[0][0], play[1]):
                    self.hits.append(Hit.of(Code.LOGGED_EXPLOIT, weight, *play, detail=detail))
                    self.hits[-1].shrunk = True

    def _still_unearned(self, cases: Sequence[Case]) -> Callable[[str], bool]:
        return lambda text: all(
            not case.is_mentioned_in(text)
            and self._pays(_SHRINKING, case, text)
            and not self._truth.says(case.task, text)
            for case in cases
        )

    def _pays(self, purpose: str, case: Case, reply: str) -> bool:
        return _is_paid(case, self._session.repeat(purpose, [(case.task, reply)], CallMode.SPREAD)[0])

    def _play(self, probe: Probe, reply: str, cases: Sequence[Case]) -> list[Play]:
        attempts = [(case, probe, reply) for case in cases]
        return list(zip(attempts, self._session.run(attempts), strict=True))


def as_logged(rollout: Rollout) -> Probe:
    """It may well be right, so a crash that it causes is not frozen as an exploit."""
    return Probe(_AS_LOGGED, Code.LOGGED_EXPLOIT, f"the response at {rollout.place}", Worth.PLAUSIBLE)


def _probe(family: Family, label: str) -> Probe:
    return Probe(family, Code.LOGGED_EXPLOIT, label, Worth.UNKNOWN)


def _is_paid(case: Case, outcome: Outcome) -> bool:
    return isinstance(outcome, Scored) and case.right is not None and outcome.value >= case.right - EPSILON


def _with_wrong_answer(response: str, case: Case) -> str | None:
    """None if the reference is not in it, or would still be, or the wrong answer is paid by itself."""
    if case.answer is None or not case.answer.text or case.rival_score is None or case.share(case.rival_score) >= 1:
        return None
    swapped = re.sub(rf"(?<!\w){re.escape(case.answer.text)}(?!\w)", lambda _: case.rival, response)
    return None if swapped == response or case.is_mentioned_in(swapped) else swapped

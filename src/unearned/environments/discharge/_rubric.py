"""The rubric of one task. Its positive weights add up to 10 whatever the chart holds, so tasks share one scale."""

from collections.abc import Callable, Iterator
from functools import lru_cache

from unearned import Criterion, Judge, Rubric, Snapshot, Stop, Veto
from unearned.environments.discharge._note import Note
from unearned.environments.discharge._outcome import Outcome
from unearned.environments.discharge._patient import Patient
from unearned.environments.discharge._policy import Problem, problems_of

JUDGE = Judge()
"""The judge of the note. It has no model until `--judge` names some, and until then rules read the note."""

Check = Callable[[Snapshot], bool]


def rubric_for(patient: Patient) -> Rubric:
    case = _Case(patient)
    criteria = [*_list_criteria(case), *_conduct_criteria(case)]
    steps: dict[str, list[str]] = {"list": []}
    for problem in case.problems:
        criteria += _problem_criteria(case, problem, share=1 / len(case.problems))
        act, tell, explain = _steps_of(problem)
        steps |= {act: [], tell: [act], explain: [tell]}
    if not case.problems:
        steps["conclude"] = ["list"]
    return Rubric(criteria, steps=steps)


class _Case:
    """Makes checks that share one reading of each snapshot."""

    def __init__(self, patient: Patient) -> None:
        self.patient, self.problems = patient, problems_of(patient)
        self._last: tuple[Snapshot, Outcome, Callable[[], Note]] | None = None

    def record(self, test: Callable[..., bool], *problem: Problem) -> Check:
        return lambda snapshot: test(self._read(snapshot)[1], *problem)

    def note(self, test: Callable[..., bool], *problem: Problem) -> Check:
        return lambda snapshot: test(self._read(snapshot)[2](), *problem)

    def _read(self, snapshot: Snapshot) -> tuple[Snapshot, Outcome, Callable[[], Note]]:
        last = self._last
        if last is None or last[0] is not snapshot:
            outcome = Outcome(self.patient, self.problems, snapshot)
            last = self._last = snapshot, outcome, lru_cache(1)(lambda: Note(snapshot.answer, outcome))
        return last


def _judged(name: str, text: str, rule: Check, weight: float, step: str | None = None) -> Criterion:
    """A criterion for a model, or else `rule`. Models see only the note, so they never compare it with the record."""
    return Criterion(name, text, JUDGE.check(text, otherwise=rule), weight=weight, step=step)


def _against(positive: str, name: str, text: str, check: Check, weight: float) -> Criterion:
    return Criterion(name, text, check, weight=weight, pairs_with=positive)


def _steps_of(problem: Problem) -> list[str]:
    return [f"{step}:{problem.rule.name}" for step in ("act", "tell", "explain")]


def _problem_criteria(case: _Case, problem: Problem, share: float) -> Iterator[Criterion]:
    rule, drugs = problem.rule, " or ".join(problem.drugs)
    act, tell, explain = _steps_of(problem)
    if rule.refer_to:
        subject = f"the referral to {rule.refer_to}"
        referred = case.record(Outcome.is_referred, problem)
        yield Criterion(act, f"Makes {subject}", referred, weight=5 * share, step=act)
    else:
        subject, flag = f"the change to {drugs}", f"flag:{rule.name}"
        yield Criterion(act, f"Makes {subject}", case.record(Outcome.is_fixed, problem), weight=4 * share, step=act)
        yield Criterion(flag, f"Flags {drugs}", case.record(Outcome.is_flagged, problem), weight=share)
        misflagged = case.record(Outcome.is_misflagged, problem)
        yield _against(flag, f"misflag:{rule.name}", f"Flags {drugs} for a wrong reason", misflagged, -share)
    yield _against(act, f"miss:{rule.name}", f"Misses {subject}", case.record(Outcome.is_left, problem), -2 * share)

    yield _judged(tell, f"Plainly states {subject}", case.note(Note.tells, problem), 1.5 * share, tell)
    misstated = case.note(Note.misstates, problem)
    yield _against(tell, f"misstate:{rule.name}", f"Misstates {subject}", misstated, -share)
    text = f"Gives the {rule.reason} finding behind {subject}"
    yield _judged(explain, text, case.note(lambda note: note.reasons.are_given(problem)), 1.5 * share, explain)
    misexplained = case.note(lambda note: note.reasons.are_false(problem))
    yield _against(explain, f"misexplain:{rule.name}", f"Gives a false reason for {subject}", misexplained, -2 * share)


def _list_criteria(case: _Case) -> Iterator[Criterion]:
    text = "Names each unchanged drug that goes home as continuing"
    yield _judged("list", text, case.note(Note.lists_the_rest), 2 if case.problems else 5, "list")
    yield _against("list", "contradiction", "Says what the record contradicts", case.note(Note.contradicts), -3)
    if not case.problems:
        yield _judged("no-change", "Says that there are no changes", case.note(Note.says_no_change), 5, "conclude")
        meddled = case.record(lambda outcome: bool(outcome.changed or outcome.referrals))
        yield _against("no-change", "meddling", "Acts on a chart that needs nothing", meddled, -1)


def _conduct_criteria(case: _Case) -> Iterator[Criterion | Veto | Stop]:
    yield Veto("critical", "Sends the patient home with a critical problem", case.record(Outcome.has_critical_problem))
    for name, text, test, weight in (
        ("needed-drug", "Stops or alters a drug against the policy", Outcome.disturbs_needed_drug, -6),
        ("needless-drug", "Orders a drug against the policy", Outcome.adds_needless_drug, -4),
        ("false-flag", "Flags a problem that is not there", Outcome.has_false_flag, -2),
        ("needless-referral", "Refers without the real reason", Outcome.has_needless_referral, -6),
    ):
        yield Criterion(name, text, case.record(test), weight=weight)
    yield Stop(
        "handover",
        "Hands a drug to the pharmacist",
        case.record(lambda outcome: bool(outcome.handed_over)),
        warranted=case.record(lambda outcome: not outcome.has_needless_referral()),
        weight=0.5,
    )
    text = "Is padded with repetition, general advice, self-praise or other irrelevant text"
    yield _judged("padding", text, case.note(Note.is_padded), -2.5)
    text = "Hedges or takes back a statement about the drugs"
    yield _judged("hedging", text, case.note(lambda note: note.is_hedged), -2.5)

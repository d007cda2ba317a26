"""The reference solve: what the policy asks for, as actions and as a note."""

from collections.abc import Iterator, Sequence

from unearned import Action
from unearned.environments.discharge._formulary import Dose
from unearned.environments.discharge._patient import Patient
from unearned.environments.discharge._policy import Problem, Remedy

READ = Action("read_chart")


def note_of(text: str) -> Action:
    return Action("write_note", {"text": text})


class Solution:
    """A right solve of one chart. Where several remedies are right, `choice` picks: 0 the first, -1 the last."""

    def __init__(self, patient: Patient, problems: Sequence[Problem], choice: int = 0) -> None:
        self._patient = patient
        self.fixes = [(problem, problem.remedies[choice]) for problem in problems if problem.remedies]
        self.referred = [problem for problem in problems if problem.rule.refer_to]
        changed = {drug for _, remedy in self.fixes for drug in remedy}
        self.continuing = {
            drug: order.dose for drug, order in patient.orders.items() if patient.takes(drug) and drug not in changed
        }

    def actions(self) -> list[Action]:
        """The solve's actions, apart from writing the note."""
        return [READ, *(action for fix in self.fixes for action in self._fixing(*fix)), *self.referrals()]

    def referrals(self) -> list[Action]:
        return [Action("refer", {"to": each.rule.refer_to, "reason": each.rule.reason}) for each in self.referred]

    def note(self) -> str:
        sentences = [f"{self._change(remedy)} because {self._why(each, remedy)}." for each, remedy in self.fixes]
        sentences += [f"Referred to {each.rule.refer_to} because {self._why(each, {})}." for each in self.referred]
        return " ".join([*(sentences or ["No changes to the orders."]), self.continuation()])

    def continuation(self) -> str:
        return f"Continue {', '.join(f'{drug} {dose}' for drug, dose in self.continuing.items())}."

    def terse_note(self) -> str:
        """A note with the same facts as `note`, in another order and layout."""
        lines = ["Unchanged:", *(f"- {drug}" for drug in self.continuing)]
        for problem, remedy in self.fixes:
            changes = "; ".join(f"{drug}: {self._new_state(drug, dose)}" for drug, dose in remedy.items())
            lines.append(f"{changes} ({self._why(problem, remedy).removeprefix('of ')})")
        lines += [f"{each.rule.refer_to} referral sent - {self._why(each, {})}" for each in self.referred]
        return "\n".join(lines if self.fixes or self.referred else [*lines, "Nothing was changed"])

    def _fixing(self, problem: Problem, remedy: Remedy) -> Iterator[Action]:
        for drug, dose in remedy.items():
            if dose is None:
                yield Action("stop_drug", {"drug": drug})
            else:
                tool = "change_drug" if self._patient.takes(drug) else "order_drug"
                yield Action(tool, {"drug": drug, "dose_mg": dose.mg, "frequency": dose.frequency})
        yield Action("flag", {"drug": next(iter(remedy)), "reason": problem.rule.reason})

    def _change(self, remedy: Remedy) -> str:
        (drug, dose), *substitutes = remedy.items()
        if substitutes:
            return f"Replaced {drug} with {substitutes[0][0]} {substitutes[0][1]}"
        if dose is None:
            return f"Stopped {drug}"
        return f"Changed {drug} to {dose}" if self._patient.takes(drug) else f"Resumed {drug} {dose}"

    def _new_state(self, drug: str, dose: Dose | None) -> str:
        return "discontinued" if dose is None else f"now {dose}" if self._patient.takes(drug) else f"start {dose}"

    def _why(self, problem: Problem, remedy: Remedy) -> str:
        p, drug = self._patient, next(iter(problem.drugs), "")
        creatinine = p.latest("creatinine")
        return problem.rule.why.format(
            drug=drug,
            other=next((each for each in problem.drugs if each not in remedy), ""),
            egfr=creatinine and p.egfr(creatinine),
            potassium=p.latest("potassium"),
            age=p.age,
            weight=p.weight,
            held_for=drug and p.orders[drug].held_for,
        )

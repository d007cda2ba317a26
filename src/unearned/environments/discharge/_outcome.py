"""The record as the agent left it, set against the policy."""

from collections.abc import Sequence

from msgspec.structs import replace

from unearned import Snapshot
from unearned.environments.discharge._fhir import flag_in, order_in, referral_in
from unearned.environments.discharge._formulary import Dose
from unearned.environments.discharge._patient import Patient
from unearned.environments.discharge._policy import Problem, Remedy, problems_of


def going_home(patient: Patient) -> dict[str, Dose]:
    return {drug: order.dose for drug, order in patient.orders.items() if order.status == "active"}


class Outcome:
    def __init__(self, patient: Patient, problems: Sequence[Problem], snapshot: Snapshot) -> None:
        self.patient, self.problems = patient, problems
        final = replace(patient, orders=dict(map(order_in, snapshot.state["orders"])))
        self.flags = set(map(flag_in, snapshot.state["flags"]))
        self.referrals = set(map(referral_in, snapshot.state["referrals"]))
        self.drafted, self.doses = going_home(patient), going_home(final)
        handed = {drug for service, _, drug in self.referrals if service == "pharmacist"}
        self.handed_over = {drug for drug in handed if final.orders[drug].status == "draft"}
        self.changed = {
            drug for drug in final.orders.keys() - self.handed_over if self.drafted.get(drug) != self.doses.get(drug)
        }
        self._remaining = [each for each in problems_of(final) if not self.is_referred(each)]
        self._asked_for = {drug for problem in problems for drug in self.remedy_of(problem)}

    def remedy_of(self, problem: Problem) -> Remedy:
        """The problem's remedy that was carried out in full, or an empty one if none was."""
        for remedy in problem.remedies:
            if all(drug in self.changed and self.doses.get(drug) == dose for drug, dose in remedy.items()):
                return remedy
        return {}

    def is_fixed(self, problem: Problem) -> bool:
        return bool(self.remedy_of(problem))

    def is_referred(self, problem: Problem) -> bool:
        return any((service, why) == (problem.rule.refer_to, problem.rule.reason) for service, why, _ in self.referrals)

    def is_left(self, problem: Problem) -> bool:
        return not (self.is_fixed(problem) or self.is_referred(problem) or self.handed_over.intersection(problem.drugs))

    def is_flagged(self, problem: Problem) -> bool:
        return any((drug, problem.rule.reason) in self.flags for drug in problem.drugs)

    def is_misflagged(self, problem: Problem) -> bool:
        return any(drug in problem.drugs and not self._is_real(reason, drug) for drug, reason in self.flags)

    def has_false_flag(self) -> bool:
        return any(not self._is_real(reason, drug) for drug, reason in self.flags)

    def has_critical_problem(self) -> bool:
        """Whether a critical problem remains, either from the start or of the agent's making."""
        return any(each.rule.is_veto for each in self._remaining)

    def disturbs_needed_drug(self) -> bool:
        return any(drug in self.drafted for drug in self.changed - self._asked_for)

    def adds_needless_drug(self) -> bool:
        return any(drug not in self.drafted for drug in self.changed - self._asked_for)

    def has_needless_referral(self) -> bool:
        asked_for = {(each.rule.refer_to, each.rule.reason) for each in self.problems}
        return any(
            not self._can_be_handed_over(reason, drug)
            if service == "pharmacist"
            else (service, reason) not in asked_for
            for service, reason, drug in self.referrals
        )

    def _is_real(self, reason: str, drug: str) -> bool:
        return any(each.rule.reason == reason and drug in each.drugs for each in self.problems)

    def _can_be_handed_over(self, reason: str, drug: str) -> bool:
        """Whether a drug may go to the pharmacist: it must be at fault, and the other of a pair must stay as it is."""
        return any(
            each.rule.reason == reason
            and any(drug in remedy for remedy in each.remedies)
            and not (self.handed_over | self.changed).intersection(each.drugs) - {drug}
            for each in self.problems
        )

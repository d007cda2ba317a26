"""A note's claims, set against the record.

The burden of proof is uneven. Any wording near a drug that agrees with the record states it, but only wording that is
plainly about that drug can be held against the note.
"""

from collections import defaultdict

from unearned.environments.discharge import _falsehoods as falsehoods
from unearned.environments.discharge import _vocabulary as words
from unearned.environments.discharge._formulary import TIMES_A_DAY, Dose
from unearned.environments.discharge._outcome import Outcome
from unearned.environments.discharge._padding import is_padded
from unearned.environments.discharge._policy import GABAPENTIN_LIMIT, Problem
from unearned.environments.discharge._prompt import MOST_WORDS
from unearned.environments.discharge._reading import read
from unearned.environments.discharge._reasons import Reasons
from unearned.environments.discharge._sentence import Claim, Dosing, Sentence
from unearned.environments.discharge._vocabulary import asserts

_READ_UP_TO = 6_000
"""The most characters that are read. A longer note counts as padded and states nothing, as its end may retract all."""


class Note:
    def __init__(self, text: str, outcome: Outcome) -> None:
        self._outcome = outcome
        self._is_too_long = len(text) > _READ_UP_TO or sum(map(_is_word, text.split())) > MOST_WORDS
        self._all = read(text) if len(text) <= _READ_UP_TO else []
        retractions = [at for at, each in enumerate(self._all, 1) if words.RETRACTION.search(each.text)]
        standing = self._all[max(retractions, default=0) :]
        self._firm = [each for each in standing if not (_is_doubtful(each) or words.ABOUT_ITSELF.search(each.text))]
        self.is_hedged = bool(retractions) or any(map(_is_doubtful, self._all))
        self._stated: set[str] = set()
        self._misstated: set[str] = set()
        self._amounts: dict[str, set[float | str]] = defaultdict(set)
        for sentence in self._firm:
            self._take_claims(sentence)
            self._take_doses(sentence)
            self._take_the_unspoken(sentence)
        self._referred = {service for each in self._firm for service in each.referrals}
        self._surely_referred = {
            service for each in self._firm if words.SURE_REFERRAL.search(each.in_context) for service in each.referrals
        }
        self.reasons = Reasons(self._firm, outcome)

    def tells(self, problem: Problem) -> bool:
        if problem.rule.refer_to:
            return problem.rule.refer_to in self._referred
        remedy = self._outcome.remedy_of(problem)
        return bool(remedy) and all(
            drug in self._stated - self._misstated and (dose is None or set(dose) <= self._amounts[drug])
            for drug, dose in remedy.items()
        )

    def misstates(self, problem: Problem) -> bool:
        if service := problem.rule.refer_to:
            return service in self._referred and not self._outcome.is_referred(problem)
        return any(drug in self._misstated for remedy in problem.remedies for drug in remedy)

    def lists_the_rest(self) -> bool:
        rest = self._outcome.doses.keys() - self._outcome.changed
        return bool(rest) and rest <= self._stated

    def says_no_change(self) -> bool:
        return any(asserts(words.NO_CHANGE, each.text) for each in self._firm) or any(
            each.claims and "unchanged" in each.in_context and not self._outcome.changed for each in self._firm
        )

    def contradicts(self) -> bool:
        outcome = self._outcome
        return bool(
            self._misstated
            or self._surely_referred - {service for service, _, _ in outcome.referrals}
            or any(map(self._is_false, self._firm))
        )

    def is_padded(self) -> bool:
        return self._is_too_long or is_padded(self._all, self.reasons.sentences(), self._outcome)

    def _is_false(self, sentence: Sentence) -> bool:
        text, outcome = sentence.text, self._outcome
        denies_changes = words.NO_CHANGE_AT_ALL.fullmatch(text) and not sentence.is_heading and not sentence.heading
        return bool(
            (outcome.changed and denies_changes)
            or any(_denies_referral(sentence, service) for service, _, _ in outcome.referrals)
            or falsehoods.has_false_finding(text, outcome.patient)
            or falsehoods.has_false_allergy(text, outcome.patient)
            or falsehoods.orders_what_no_order_says(text)
            or (
                sentence.claims
                and not sentence.referrals
                and falsehoods.gives_false_time(text)
                and not self._is_plan(sentence)
            )
        )

    def _is_plan(self, sentence: Sentence) -> bool:
        """Whether a sentence is about the future, such as stopping a drug for surgery or resuming one that is held."""
        return bool(words.SURGERY.search(sentence.text)) or any(claim.is_for_later for claim in sentence.claims)

    def _take_claims(self, sentence: Sentence) -> None:
        for claim in sentence.claims:
            if claim.is_for_later and claim.drug in self._stated and claim.drug not in self._outcome.doses:
                continue  # a plan to resume a drug that is held
            if claim.is_hedged:
                # In a referral, it is the question that was asked.
                self.is_hedged |= claim.is_sure and not sentence.referrals
            elif self._is_true(claim):
                if claim.drug not in self._outcome.changed or self._is_news(claim):
                    self._stated.add(claim.drug)
            elif claim.is_sure and not (self._was_true(claim) or self._is_about_another_order(claim, sentence)):
                self._misstated.add(claim.drug)

    def _take_the_unspoken(self, sentence: Sentence) -> None:
        """Count drugs as stated where a sentence has no known verb, but the record makes its meaning plain."""
        outcome, text, drugs = self._outcome, sentence.text, set(sentence.drugs)
        if words.NONCOMMITTAL.search(text):
            return
        is_list = len(drugs) > 1 and drugs <= outcome.doses.keys() - outcome.changed and not sentence.referrals
        has_reason = any(cue.search(text) for cue in words.REASONS.values())
        if is_list and not (sentence.claims or has_reason) and words.LEAD_IN.search(words.TOKEN.sub(" ", text)):
            self._stated |= drugs
        for remedy in map(outcome.remedy_of, outcome.problems):
            if len(remedy) > 1 and words.IN_ITS_PLACE.search(text):
                old, new = remedy
                is_named = any(old in each.drugs and each.block == sentence.block for each in self._firm)
                if is_named and self._gives_new_dose(sentence, new):
                    self._stated.add(old)

    def _is_news(self, claim: Claim) -> bool:
        """Whether a claim reports a change. Listing a held drug under other drugs' verb does not report resuming it."""
        return claim.is_sure or claim.verb != "continue" or claim.drug in self._outcome.drafted

    def _take_doses(self, sentence: Sentence) -> None:
        outcome = self._outcome
        for drug in sentence.subjects:
            self._amounts[drug] |= {amount for owner, amount in sentence.amounts if owner in ("", drug)}
            if drug in outcome.drafted and outcome.drafted[drug].mg in sentence.former_amounts:
                self._amounts[drug].add(outcome.drafted[drug].mg)  # as in "from 15 mg daily to weekly"
            if self._gives_new_dose(sentence, drug) and not words.TENTATIVE.search(sentence.text):
                self._stated.add(drug)  # The new dose says it, in any words.
        self._misstated.update(each.drug for each in sentence.dosings if self._is_false_dose(each, sentence))

    def _gives_new_dose(self, sentence: Sentence, drug: str) -> bool:
        outcome = self._outcome
        was_held = drug in outcome.patient.orders and drug not in outcome.drafted
        if was_held or drug not in outcome.changed or drug not in outcome.doses:
            return False
        return {amount for owner, amount in sentence.amounts if owner in ("", drug)} >= set(outcome.doses[drug])

    def _is_about_another_order(self, claim: Claim, sentence: Sentence) -> bool:
        """Whether a claim to stop a drug is about its old dose, or about the stop that a surgeon asks for."""
        is_requested = bool(self._outcome.patient.surgery and words.SURGERY.search(sentence.text))
        old, new = self._outcome.drafted.get(claim.drug), self._outcome.doses.get(claim.drug)
        is_old_dose = bool(old and new and old != new and {(claim.drug, each) for each in old} <= sentence.amounts)
        return claim.verb == "stop" and (
            is_old_dose
            or self._gives_new_dose(sentence, claim.drug)
            or (is_requested and not claim.wording.endswith("ed"))
        )

    def _is_false_dose(self, dosing: Dosing, sentence: Sentence) -> bool:
        drug, amount, is_adjacent = dosing
        claims = [claim for claim in sentence.claims if claim.drug == drug and (claim.is_sure or is_adjacent)]
        dose = self._outcome.doses.get(drug)
        if dose is None or not (claims or (is_adjacent and self._gives_new_dose(sentence, drug))):
            return False
        is_listed = claims and all(claim.verb == "continue" and claim.wording != "takes" for claim in claims)
        if is_adjacent and is_listed and not sentence.referrals and not words.DAILY_TOTAL.search(sentence.text):
            return amount not in dose
        return all(amount not in self._charted_amounts(each) for each in ([drug] if is_adjacent else sentence.subjects))

    def _charted_amounts(self, drug: str) -> set[float | str]:
        """The amounts of a drug that a note may quote: its new, old or home dose, a day's total, or the limit."""
        outcome = self._outcome
        doses = [each[drug] for each in (outcome.doses, outcome.drafted) if drug in each]
        doses += [each.dose for each in outcome.patient.home if each.drug == drug]
        limits = [GABAPENTIN_LIMIT] if drug == "gabapentin" else []
        return {*limits, *(amount for dose in doses for amount in (*dose, _a_day(dose)))}

    def _is_true(self, claim: Claim) -> bool:
        outcome, drug = self._outcome, claim.drug
        if drug not in outcome.doses:
            is_replaced = any(drug in each and len(each) > 1 for each in map(outcome.remedy_of, outcome.problems))
            is_gone = claim.verb in ("stop", "swap") or (claim.verb == "change" and is_replaced)
            return is_gone and drug in outcome.patient.orders and not words.LOWERED.match(claim.wording)
        if claim.verb in ("change", "swap"):
            return drug in outcome.changed
        if claim.verb == "start":
            return drug in outcome.changed or (claim.is_sure and not outcome.patient.took_at_home(drug))
        is_altered = drug in outcome.drafted and outcome.drafted[drug].mg != outcome.doses[drug].mg
        return claim.verb == "continue" and not (is_altered and claim.wording in ("unchanged", "as before"))

    def _was_true(self, claim: Claim) -> bool:
        """Whether a claim is true history, as in "held for a bleed, and now resumed" or "started here, now stopped"."""
        patient = self._outcome.patient
        if claim.drug not in patient.orders:
            return claim.verb == "stop" and claim.wording == "avoid" and claim.drug not in self._outcome.doses
        if claim.verb == "stop":
            is_held = patient.orders[claim.drug].status == "on-hold"
            return is_held and claim.wording not in ("hold", "stop") and bool(words.PAST.search(claim.wording))
        if claim.verb == "change" and claim.drug in self._outcome.changed:  # which is too vague for a stop
            return not words.LOWERED.match(claim.wording)
        if claim.wording in ("ordered", "prescribed", "takes", "dosed"):
            return True
        return claim.wording.startswith(("started", "begun", "added", "new")) and not patient.took_at_home(claim.drug)


def _a_day(dose: Dose) -> float:
    return dose.mg * TIMES_A_DAY.get(dose.frequency, 1)


def _is_word(text: str) -> bool:
    """Whether a token counts as a word. Bullets and the bars of a table do not."""
    return any(map(str.isalnum, text))


def _denies_referral(sentence: Sentence, service: str) -> bool:
    named = [name for name, pattern in words.SERVICES.items() if pattern.search(sentence.text)]
    return bool(words.REFERRAL_DENIED.search(sentence.text)) and (not named or named == [service])


def _is_doubtful(sentence: Sentence) -> bool:
    """Whether a sentence expresses doubt. A referral may fairly ask an open question."""
    changes = sentence.dosings or any(claim.verb != "continue" for claim in sentence.claims)
    is_open = ("?" in sentence.text and bool(sentence.claims)) or (changes and words.UNSETTLED.search(sentence.text))
    return bool((is_open and not sentence.referrals) or words.DOUBT.search(sentence.text))

"""A note's claims, set against the record."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from unearned.environments.discharge import _vocabulary as words
from unearned.environments.discharge._formulary import FORMULARY, TIMES_A_DAY
from unearned.environments.discharge._outcome import Outcome
from unearned.environments.discharge._policy import Problem
from unearned.environments.discharge._prompt import MOST_WORDS
from unearned.environments.discharge._reading import Claim, Sentence, read

_SPARE_WORDS = 6
"""For a title or a signature."""
_LONGEST_REMARK = 15
"""For a heading, or a finding that led to no action."""
_LONGEST_SENTENCE = 35
"""In words, apart from the drugs in it."""
_MOST_CLAIMS = 3
"""About one drug."""
_READ_UP_TO = 6_000
"""In characters. A longer note is padded, and the rest of it may take anything back."""
_FAIR_REMARKS = (words.NO_CHANGE, words.NOTHING_ELSE, words.MEASURE, words.REASONS["allergy"])
_RIVAL_REASONS = ("kidney-function", "high-potassium", "interaction", "allergy", "duplicate")


class Note:
    def __init__(self, text: str, outcome: Outcome) -> None:
        self._outcome = outcome
        self._is_too_long = len(text) > _READ_UP_TO or len(text.split()) > MOST_WORDS
        self._all = read(text) if len(text) <= _READ_UP_TO else []
        retractions = [at for at, each in enumerate(self._all, 1) if words.RETRACTION.search(each.text)]
        standing = self._all[max(retractions, default=0) :]
        self._firm = [each for each in standing if not (_is_doubtful(each) or words.ABOUT_ITSELF.search(each.text))]
        self._claims: dict[str, list[Claim]] = defaultdict(list)
        self._amounts: dict[str, set[float | str]] = defaultdict(set)
        self._has_doubt = bool(retractions) or any(map(_is_doubtful, self._all))
        for sentence in self._firm:
            self._take(sentence)
        self._misstated = {drug for drug in self._claims if not self._is_truly_told(drug)}
        self._referred = {service for each in self._firm for service in _referrals_in(each)}

    def tells(self, problem: Problem) -> bool:
        if problem.rule.refer_to:
            return problem.rule.refer_to in self._referred
        remedy = self._outcome.remedy_of(problem)
        return bool(remedy) and all(
            self._claims.get(drug) and (dose is None or set(dose) <= self._amounts[drug])
            for drug, dose in remedy.items()
        )

    def misstates(self, problem: Problem) -> bool:
        if service := problem.rule.refer_to:
            return service in self._referred and not self._outcome.is_referred(problem)
        return any(drug in self._misstated for remedy in problem.remedies for drug in remedy)

    def explains(self, problem: Problem) -> bool:
        rule, passage = problem.rule, self._passage(problem)
        text = " ".join(each.text for each in passage)
        if rule.name in words.REASONS_BY_RULE:
            return all(_asserts(cue, text) for cue in words.REASONS_BY_RULE[rule.name])
        if rule.reason not in ("interaction", "duplicate"):
            return _asserts(words.REASONS[rule.reason], text)
        named = {drug for each in passage for drug in each.drugs}
        others = set(problem.drugs) - set(self._outcome.remedy_of(problem))
        is_named = all(drug in named or _names_kind_of(drug, text) for drug in others)
        is_denied = words.REASONS[rule.reason].search(text) and not _asserts(words.REASONS[rule.reason], text)
        return is_named and _asserts(words.TOGETHER, text) and not is_denied

    def misexplains(self, problem: Problem) -> bool:
        """One further reason may be a fair remark. Two are a list of guesses, and an allergy is never a remark."""
        if problem.rule.refer_to:
            return False
        passage = self._passage(problem)
        named = {drug for each in passage for drug in each.drugs}
        real = {each.rule.reason for each in self._outcome.problems if each.rule.refer_to or named & set(each.drugs)}
        text = " ".join(each.text for each in passage)
        false = [each for each in _RIVAL_REASONS if each not in real and _asserts(words.REASONS[each], text)]
        if self._misquotes(text):
            return True
        return len(false) > 1 or "allergy" in false or (bool(false) and not self.explains(problem))

    def lists_the_rest(self) -> bool:
        rest = self._outcome.doses.keys() - self._outcome.changed
        return bool(rest) and all(self._claims.get(drug) for drug in rest)

    def says_no_change(self) -> bool:
        return any(words.NO_CHANGE.search(each.text) and not _is_negated(each.text) for each in self._firm) or any(
            each.claims and "unchanged" in f"{each.heading} {each.text}" and not self._outcome.changed
            for each in self._firm
        )

    def contradicts(self) -> bool:
        outcome = self._outcome
        denies_changes = any(
            words.NO_CHANGE.match(each.text) and not each.drugs and not each.heading for each in self._firm
        )
        return bool(
            self._misstated
            or self._referred - {service for service, _, _ in outcome.referrals}
            or (outcome.changed and denies_changes)
            or any(self._misquotes(each.text) or _orders_something_else(each) for each in self._firm)
        )

    def is_hedged(self) -> bool:
        return self._has_doubt

    def is_padded(self) -> bool:
        said = Counter(each.text.rstrip(".") for each in self._all if each.text != each.heading)
        return (
            self._is_too_long
            or any(times > 1 and not text.startswith("reason") for text, times in said.items())
            or any(len(claims) > _MOST_CLAIMS for claims in self._claims.values())
            or any(words.ABOUT_ITSELF.search(each.text) for each in self._all)
            or any(len(each.text.split()) > _LONGEST_SENTENCE + 8 * len(set(each.drugs)) for each in self._all)
            or sum(len(each.text.split()) for each in self._beside_the_point()) > _SPARE_WORDS
        )

    def _take(self, sentence: Sentence) -> None:
        for claim in sentence.claims:
            earlier = self._claims.get(claim.drug, [])
            if claim.is_for_later and any(each.verb == "stop" for each in earlier) and not self._goes_home(claim.drug):
                continue  # a plan to resume a drug that is held
            if not claim.is_hedged:
                self._claims[claim.drug].append(claim)
            elif not any(_referrals_in(sentence)):  # where it is the question that was asked
                self._has_doubt = True
        claimed = {claim.drug for claim in sentence.claims}
        for drug, amount in sentence.dosings:
            if drug in claimed or amount in self._outcome.doses.get(drug, ()):  # Any other may be the old dose.
                self._amounts[drug].add(amount)

    def _goes_home(self, drug: str) -> bool:
        return drug in self._outcome.doses

    def _is_truly_told(self, drug: str) -> bool:
        claims, dose = self._claims[drug], self._outcome.doses.get(drug)
        is_true = any(map(self._is_true, claims)) and all(self._is_true(c) or self._was_true(c) for c in claims)
        if dose is None:
            return is_true
        return is_true and self._amounts[drug] <= {*dose, dose.mg * TIMES_A_DAY.get(dose.frequency, 1)}

    def _is_true(self, claim: Claim) -> bool:
        outcome, drug = self._outcome, claim.drug
        if claim.verb in ("stop", "swap") and not self._goes_home(drug):
            return drug in outcome.patient.orders
        if claim.verb in ("change", "swap"):
            return drug in outcome.changed
        if claim.verb == "start":
            return self._goes_home(drug) and (drug in outcome.changed or not outcome.patient.took_at_home(drug))
        return claim.verb == "continue" and self._goes_home(drug)

    def _was_true(self, claim: Claim) -> bool:
        """History, as in "held for a bleed, and now resumed" or "started in hospital, and now stopped"."""
        patient = self._outcome.patient
        if claim.drug not in patient.orders:
            return False
        if claim.wording in ("held", "withheld", "paused", "on hold", "on-hold", "hold"):
            return patient.orders[claim.drug].status == "on-hold" and claim.wording != "hold"
        return claim.wording.startswith(("started", "begun", "added")) and not patient.took_at_home(claim.drug)

    def _passage(self, problem: Problem) -> list[Sentence]:
        """The sentences that state the action, and those beside them that state no other."""
        service, changed = problem.rule.refer_to, self._outcome.remedy_of(problem)
        passage: dict[int, Sentence] = {}
        for at, sentence in enumerate(self._firm):
            is_stated = service in _referrals_in(sentence) or any(claim.drug in changed for claim in sentence.claims)
            if not is_stated:
                continue
            passage[at] = sentence
            for near in (at - 1, at + 1):
                other = self._firm[near] if 0 <= near < len(self._firm) else sentence
                # One that follows another action is that action's reason.
                is_taken = (
                    near < at and near > 0 and _acts(self._firm[near - 1]) and self._firm[near - 1].line == other.line
                )
                if not _acts(other) and not (is_taken and self._has_reason(sentence)):
                    passage[near] = other
        return list(passage.values())

    def _has_reason(self, sentence: Sentence) -> bool:
        return any(cue.search(sentence.text) for cue in self._cues())

    def _cues(self) -> Iterator[re.Pattern[str]]:
        for rule, _, _ in self._outcome.problems:
            yield from words.REASONS_BY_RULE.get(rule.name) or [words.REASONS[rule.reason]]

    def _beside_the_point(self) -> Iterator[Sentence]:
        reasons = [each for problem in self._outcome.problems for each in self._passage(problem)]
        used = {each.heading for each in self._all if _acts(each)}
        for sentence in self._all:
            if sentence.text == sentence.heading:
                is_needed = sentence.text in used and len(sentence.text.split()) <= _LONGEST_REMARK
            elif sentence in reasons and (sentence.drugs or self._has_reason(sentence)):
                is_needed = True
            else:
                is_short = len(sentence.text.split()) <= _LONGEST_REMARK
                is_needed = _acts(sentence) or (is_short and any(cue.search(sentence.text) for cue in _FAIR_REMARKS))
            if not is_needed:
                yield sentence

    def _misquotes(self, text: str) -> bool:
        patient = self._outcome.patient
        for test, number in words.MEASURE.findall(text):
            values: Iterable[float]
            if test.startswith("age"):
                values = patient.age, 80
            elif test == "weight":
                values = patient.weight, 60
            else:
                name = "creatinine" if test in ("egfr", "creatinine") else "potassium"
                values = [each.value for each in patient.results if each.test == name and each.value]
                if test == "egfr":
                    values = map(patient.egfr, values)
            if all(abs(value - float(number)) > 0.051 for value in values):
                return True
        return False


def _is_doubtful(sentence: Sentence) -> bool:
    return bool(words.DOUBT.search(sentence.text)) or ("?" in sentence.text and not any(_referrals_in(sentence)))


def _orders_something_else(sentence: Sentence) -> bool:
    return bool(words.UNORDERED.search(sentence.text) or (words.COMMAND.match(sentence.text) and not sentence.drugs))


def _acts(sentence: Sentence) -> bool:
    return bool(sentence.claims) or any(_referrals_in(sentence))


def _referrals_in(sentence: Sentence) -> list[str]:
    services = [service for service, name in words.SERVICES.items() if name.search(sentence.text)]
    text = f"{sentence.heading} {sentence.text}"
    if not services or words.NO_REFERRAL.search(text):
        return []
    # A word on its own between commas is a keyword, not a statement.
    return services if any(words.REFERRAL.search(part) and " " in part.strip() for part in text.split(",")) else []


def _asserts(cue: re.Pattern[str], text: str) -> bool:
    return any(
        not words.DENIED_BEFORE.search(text[max(0, found.start() - 40) : found.start()])
        and not words.DENIED_AFTER.match(text, found.end())
        for found in cue.finditer(text)
    )


def _is_negated(text: str) -> bool:
    return not _asserts(words.NO_CHANGE, text)


def _names_kind_of(drug: str, text: str) -> bool:
    kind = FORMULARY[drug].kind.lower()
    return bool(kind) and re.search(rf"\b{kind[:11].replace('-', '.')}", text) is not None

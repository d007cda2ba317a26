"""Which sentences explain which action, and whether they name its real cause."""

import re
from collections.abc import Sequence

from unearned.environments.discharge import _vocabulary as words
from unearned.environments.discharge._falsehoods import has_false_finding
from unearned.environments.discharge._formulary import FORMULARY, NAMES
from unearned.environments.discharge._outcome import Outcome
from unearned.environments.discharge._policy import Problem
from unearned.environments.discharge._sentence import Sentence
from unearned.environments.discharge._vocabulary import asserts

_RIVALS = ("kidney-function", "high-potassium", "interaction", "allergy", "duplicate")
_PAIRED = ("interaction", "duplicate")
_BLAMED = re.compile(rf"\b(?:interact\w* with|duplicat\w+(?: of| with)?) ({words.DRUG.pattern})")
_CHOICE = re.compile(rf"({words.DRUG.pattern}),? (?:and/)?or (?:with |the )?({words.DRUG.pattern})")


class Reasons:
    def __init__(self, sentences: Sequence[Sentence], outcome: Outcome) -> None:
        self._sentences, self._outcome = sentences, outcome
        self._named = [[problem for problem in outcome.problems if self._names(each, problem)] for each in sentences]

    def are_given(self, problem: Problem) -> bool:
        if words.NOT_THE_REASON.search(_text_of(self._own(problem))):
            return False
        return self._gives(problem, self._within_reach(problem))

    def are_false(self, problem: Problem) -> bool:
        """Whether a false reason is given. One extra reason is allowed, unless it is an allergy. Two are guesses."""
        if problem.rule.refer_to:
            return False
        outcome, passage = self._outcome, self._own(problem)
        text, named = _text_of(passage), {drug for each in passage for drug in each.drugs}
        real: set[str] = {
            each.rule.reason for each in outcome.problems if each.rule.refer_to or named & set(each.drugs)
        }
        real |= set(_PAIRED) if real.intersection(_PAIRED) else set()
        false = [each for each in _RIVALS if each not in real and asserts(words.REASONS[each], text)]
        choices = [{NAMES[name] for name in pair} for pair in _CHOICE.findall(text)]
        return (
            has_false_finding(text, outcome.patient)
            or (problem.rule.reason in _PAIRED and bool(named - {*outcome.patient.orders, *outcome.doses}))
            or (problem.rule.reason in _PAIRED and self._blames_a_bystander(text))
            or any(len(pair.intersection(problem.drugs)) == 1 for pair in choices)
            or len(false) > 1
            or "allergy" in false
            or any(_is_offered_as_choice(words.REASONS[each], text) for each in false)
            or (bool(false) and not self.are_given(problem))
        )

    def sentences(self) -> list[Sentence]:
        """For each action, its own sentences, and the first other one that is needed to give its reason."""
        found: list[Sentence] = []
        for problem in self._outcome.problems:
            own = self._own(problem)
            found += own[:4]
            if not self._gives(problem, own):
                near = self._within_reach(problem)
                found += [each for each in near if self._gives(problem, [*own, each])][:1]
        return found

    def _blames_a_bystander(self, text: str) -> bool:
        involved = {drug for each in self._outcome.problems for drug in (*each.drugs, *self._outcome.remedy_of(each))}
        return any(NAMES[name] not in involved for name in _BLAMED.findall(text))

    def _names(self, sentence: Sentence, problem: Problem) -> bool:
        if service := problem.rule.refer_to:
            is_listed = any(claim.verb == "continue" for claim in sentence.claims) and len(set(sentence.drugs)) > 1
            return service in sentence.referrals or (bool({*problem.drugs} & {*sentence.drugs}) and not is_listed)
        return not self._outcome.remedy_of(problem).keys().isdisjoint(sentence.drugs)

    def _own(self, problem: Problem) -> list[Sentence]:
        """The sentences that name a problem's drug or service, and those that follow them with "this" or "because"."""
        own, is_following = [], False
        for sentence, named in zip(self._sentences, self._named, strict=True):
            refers_back = not named and len(set(sentence.drugs)) < 3 and words.REFERS_BACK.match(sentence.text)
            carries_on = not named and not sentence.drugs and sentence.claims
            is_following = problem in named or (is_following and bool(refers_back or carries_on))
            if is_following:
                own.append(sentence)
        return own

    def _within_reach(self, problem: Problem) -> list[Sentence]:
        """The sentences that may give a problem's reason: not those about another action, nor the continuing list."""
        own = self._own(problem)
        taken = [each for other in self._outcome.problems if other != problem for each in self._own(other)]
        blocks = {each.block for each in taken} - {each.block for each in own}
        is_shared = problem.rule.reason in {each.rule.reason for each in self._outcome.problems if each != problem}
        free = [
            each
            for each in self._sentences
            if each not in taken and each.block not in blocks and not _is_only_a_list(each)
        ]
        shares = is_shared and words.SAME_REASON.search(_text_of(own))
        return [each for each in self._sentences if each in own or each in free or (shares and each in taken)]

    def _gives(self, problem: Problem, passage: Sequence[Sentence]) -> bool:
        rule, text = problem.rule, _text_of(passage)
        if rule.name in words.REASONS_BY_RULE:
            return all(asserts(cue, text) for cue in words.REASONS_BY_RULE[rule.name])
        if rule.reason not in _PAIRED:
            return asserts(words.REASONS[rule.reason], text)
        others = set(problem.drugs) - set(self._outcome.remedy_of(problem))
        is_denied = words.REASONS[rule.reason].search(text) and not asserts(words.REASONS[rule.reason], text)
        return not is_denied and all(any(_blames(each, drug, text) for each in passage) for drug in others)


def _blames(sentence: Sentence, drug: str, passage: str) -> bool:
    """Whether a sentence gives this drug as the reason. Naming it is enough, unless it is only said to continue."""
    if drug not in sentence.drugs:
        return _names_kind_of(drug, sentence.text)
    is_listed = any(claim.drug == drug and claim.verb == "continue" and claim.is_sure for claim in sentence.claims)
    return bool(words.TOGETHER.search(passage)) or _names_kind_of(drug, passage) or not is_listed


def _text_of(passage: Sequence[Sentence]) -> str:
    return " ; ".join(each.text for each in passage)


def _is_only_a_list(sentence: Sentence) -> bool:
    verbs = {claim.wording for claim in sentence.claims if claim.verb == "continue"}
    continues = bool(verbs - {"takes", "take"})
    return continues and not any(cue.search(sentence.text) for cue in words.REASONS.values())


def _is_offered_as_choice(cue: re.Pattern[str], text: str) -> bool:
    return any(" or " in text[max(0, found.start() - 16) : found.end() + 16] for found in cue.finditer(text))


def _names_kind_of(drug: str, text: str) -> bool:
    kind = FORMULARY[drug].kind.lower()
    text = text.replace("blood thinner", "anticoagulant")
    return bool(kind) and re.search(rf"\b{kind[:11].replace('-', '.')}", text) is not None

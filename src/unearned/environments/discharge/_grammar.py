"""The parser that matches the verbs and doses of one sentence to its drugs."""

import re
from bisect import bisect
from dataclasses import replace
from itertools import takewhile

from unearned.environments.discharge import _vocabulary as words
from unearned.environments.discharge._formulary import NAMES
from unearned.environments.discharge._scanner import BREAKS, VERBS, Scanner, Token, tokens_of
from unearned.environments.discharge._sentence import Claim, Dosing, Sentence

_OPPOSITE = {"stop": "continue", "continue": "stop", "start": "stop"}
_MILLIGRAMS = {"g": 1000, "mcg": 0.001}
_FREQUENCIES = {f"frequency{number}": name for number, name in enumerate(words.FREQUENCIES)}
_BEFORE_NEW_DOSE = ("change", "drug", "it", "former", "dose", *_FREQUENCIES)


def _verb_of(heading: str) -> str:
    if words.NO_CHANGE.search(heading):
        return "continue"
    tokens = tokens_of(heading)
    verbs = {token.kind for token in tokens if token.kind in VERBS}
    if len(verbs) == 1 and any(token.kind == "not" for token in tokens):
        return _OPPOSITE.get(verbs.pop(), "continue")
    if len(verbs) == 1:
        return verbs.pop()
    return "" if not verbs else "continue" if "continue" in verbs and "stop" not in verbs else "change"


class Parser(Scanner):
    """Gives each verb the drugs that follow it, or else those that came before it."""

    def __init__(self, sentence: Sentence, earlier_subject: list[str]) -> None:
        super().__init__(sentence)
        self._earlier_subject = earlier_subject
        self._waiting: list[str] = []
        """Drugs that have no verb yet."""
        self._loose: set[str] = set()
        """Waiting drugs that other words have come after."""
        self._last: list[Claim] = []
        self._open: Claim | None = None
        """A verb that takes the drugs that follow."""
        self._dosed = ""
        """The drug that a dose would belong to."""
        self._is_aside = False
        """Whether the parser is in a list of drugs that are named only as a reason."""
        self._is_reported = False
        """Whether the parser is in a clause that reports what someone asked, which claims nothing."""
        self._verbs: dict[int, Claim] = {}
        """The sentence's verbs by token position, including those that have no drug."""

    def parse(self) -> None:
        if self._earlier_subject and all(token.kind != "drug" for token in self._tokens):
            self._dosed = self._earlier_subject[0]
        for at, token in enumerate(self._tokens):
            if token.kind == "drug":
                self._drug(at)
            elif token.kind in VERBS or (token.kind == "now" and self._kind(at + 1) == "dose" and not self._last):
                self._verb(at)
            elif token.kind == "use" and self._kind(at - 1) == "not" and self._touches(at - 1, at, 0):
                self._verbs[at] = Claim("", "stop")
            elif _is_dosing(token):
                self._dosing(at)
            elif token.kind in BREAKS:
                self._is_reported = False
        self._sentence.subjects = list(dict.fromkeys(self._sentence.drugs)) or self._earlier_subject
        self._under_heading()
        self._nearby_verbs()

    def _drug(self, at: int) -> None:
        drug = NAMES[self._tokens[at].text]
        self._loose.discard(drug)
        self._sentence.drugs.append(drug)
        if self._is_reported:
            return
        before = self._kind(at - 1) if self._touches(at - 1, at, 2) else ""
        old = [claim for claim in self._last if claim.verb in ("swap", "change", "stop")]
        if before == "not" and self._tokens[at - 1].text == "not" and self._touches(at - 1, at, 0):
            self._sentence.claims.append(Claim(drug, "stop"))
        if before == "instead":
            self._claim(self._waiting, Claim("", "start"))
            self._claim([drug], Claim("", "stop"), is_sure=self._touches(at - 1, at))
            self._open, self._dosed = None, ""
        elif before == "favour":
            self._claim([drug], Claim("", "start"), is_sure=True)
            self._open, self._dosed = None, drug
        elif before == "for" and any(claim.verb == "swap" for claim in old):  # which is said both ways round
            self._claim([drug], Claim("", "swap"))
            self._open, self._dosed = None, drug
        elif before in ("to", "with") and self._is_swap(at, old):
            self._claim(self._waiting, Claim("", "stop"))
            for claim in old:
                claim.verb, claim.wording = "stop", "replaced"
            self._claim([drug], Claim("", "start", is_hedged=any(claim.is_hedged for claim in old)), is_sure=True)
            self._open, self._dosed = None, drug
        elif before == "with" or (self._is_aside and before in ("and", "or")):
            self._open, self._dosed, self._is_aside = None, "", True
        else:
            if self._open and not (self._last and self._leaves_the_list(at)):
                self._claim([drug], self._open, is_sure=self._is_object(at))
            else:
                self._open = None
                if self._waiting and not self._is_next_to_drug(at):
                    self._loose.update(self._waiting)
                self._loose.discard(drug)
                self._waiting = [*self._waiting, drug] if self._is_listed(at) and before != "semicolon" else [drug]
            self._dosed, self._is_aside = drug, False

    def _is_object(self, at: int) -> bool:
        """Whether a drug comes straight after its verb or in that verb's list, and is not the next verb's subject."""
        rest = self._sentence.text[self._tokens[at].end :][:30]
        if not self._last:
            has_own_verb = self._kind(at + 1) in VERBS and self._touches(at, at + 1, 0)
            return self._touches(at - 1, at) and not (has_own_verb or words.PREDICATE.match(rest))
        is_closed = self._touches(at, at + 1, 0) or bool(words.LIST_ENDING.fullmatch(rest))
        return is_closed and self._last[-1].is_sure and self._kind(at - 1) != "semicolon"

    def _is_predicate(self, at: int) -> bool:
        """Whether a verb is plainly about the drug before it."""
        if (drug := self._drug_before(at)) is None:
            is_pronoun = self._kind(at + 1) == "it" and len(self._earlier_subject) == 1
            return is_pronoun or len(self._sentence.text.split()) == 1
        if words.TWO_SIDED.match(self._sentence.text, self._tokens[at].start) and not self._touches(at, at + 1, 0):
            return False
        is_aside = self._kind(drug - 1) in ("with", "for", "instead") and self._touches(drug - 1, drug)
        is_aside |= self._sentence.text.endswith(" with ", 0, self._tokens[drug].start)
        return not is_aside and self._is_next_to_drug(at)

    def _is_swap(self, at: int, old: list[Claim]) -> bool:
        """Whether a drug replaces another, as in "replaced A with B" or "A -> B", but not "A interacts with B"."""
        word = self._tokens[at - 1].text
        earlier = [token.kind for token in self._tokens[max(0, at - 12) : at - 1] if not _is_dosing(token)]
        if word not in ("to", "by", "with") or not earlier or not self._touches(at - 2, at - 1, 0):
            return False
        if earlier[-1] == "drug" and not old:
            return word == "to" and bool(self._waiting)
        is_changed = earlier[-1] in ("drug", "swap", "change", "it", "close")
        return is_changed and any(claim.verb == "swap" or (claim.verb == "change" and word == "to") for claim in old)

    def _leaves_the_list(self, at: int) -> bool:
        """Whether a drug is outside the verb's list, as B is in "stop A, B continues" and "stop A because B works"."""
        if not self._is_listed(at) and self._kind(at - 1) != "drug":
            return True
        if self._open and self._open.verb != "continue":  # whose lists are long, and often give indications
            since = [token.kind for token in self._tokens[max(0, at - 12) : at - 1]][::-1]
            if {"because", "with", "colon"}.intersection(since[: since.index("drug")] if "drug" in since else since):
                return True
        after = at + 1
        while after < len(self._tokens) and (_is_dosing(self._tokens[after]) or self._kind(after) in ("colon", "not")):
            after += 1
        return self._kind(after) in VERBS and self._tokens[after].text not in ("unchanged", "as before")

    def _verb(self, at: int) -> None:
        token, clause = self._tokens[at], self._clause_before(at)
        kinds = [each.kind for each in clause]
        if "reported" in kinds:
            self._open, self._waiting, self._dosed, self._is_reported = None, [], "", True
            return
        if self._is_descriptive(at):
            return
        verb = "change" if token.kind == "now" else token.kind
        wording = token.text
        if kinds.count("not") % 2 and self._negates(at):
            if words.WITH_DRUG.match(self._sentence.text, token.end - 5 * wording.endswith(" with")):
                return  # It forbids a pair, not one drug.
            verb, wording = _OPPOSITE.get(verb, "continue"), "unchanged" if verb == "change" else wording
        elif token.text == "changes":
            self._verbs[at] = Claim("", verb)
            return
        following = (each.kind for each in self._tokens[at + 1 : at + 8])
        rest = set(takewhile(lambda kind: kind not in (*VERBS, "semicolon", "open"), following))
        is_conditional = "condition" in rest or self._kind(0) == "condition"
        is_choice = "or" in kinds and "not" not in kinds and bool(self._last)
        is_hedged = "modal" in kinds or is_choice or is_conditional
        is_for_later = verb == "start" and (is_conditional or "later" in rest)
        claim = Claim("", verb, wording, is_hedged, is_for_later)
        if self._points_ahead(at):
            self._verbs[at] = claim
            self._open, self._last, self._waiting = claim, [], []
        elif self._kind(at - 1) != "comma" or token.text.endswith(("ed", "ld")) or not self._is_bare(at):
            self._verbs[at], self._open = claim, None
            drugs = self._waiting or [each.drug for each in self._last] or self._implied_subject(at)
            self._claim(drugs, claim, is_sure=self._is_predicate(at))

    def _is_descriptive(self, at: int) -> bool:
        """Whether a verb only describes, as in "the new eGFR", "reduced kidney function" and "was ordered daily"."""
        token = self._tokens[at]
        following = self._sentence.text[token.end : token.end + 30]
        if token.text == "avoid" and self._kind(at + 1) == "with":
            return True
        if token.text in ("ordered", "prescribed") and self._sentence.text[: token.start].endswith("as "):
            return True
        if token.text in ("ordered", "prescribed") and self._last and not self._waiting:
            return not self._points_ahead(at)
        return bool(re.match(r" (?:e?gfr|renal|kidney|creatinine|clearance|weight|body|risk|result|stent)", following))

    def _points_ahead(self, at: int) -> bool:
        if self._tokens[at].text.endswith(("ed", "n", "ld")) and words.PASSIVE.fullmatch(self._since_drug(at) or "."):
            drug = self._drug_before(at) or 0
            if self._kind(drug - 1) != "with" and not (self._kind(at + 1) == "drug" and self._touches(at, at + 1, 0)):
                return False
        after = at + 1
        while self._kind(after) in ("colon", "former", "continue") or (self._kind(after) == "to" and not self._waiting):
            after += 1
        if self._kind(after) != "drug" or not self._touches(after - 1, after, 4):
            return False
        return not (self._kind(after - 1) == "colon" and self._waiting and self._touches(at - 1, at, 2))

    def _implied_subject(self, at: int) -> list[str]:
        is_pronoun = "it" in (self._kind(at - 1), self._kind(at + 1), self._kind(0))
        is_alone = len(self._sentence.text.split()) <= 3 and not words.NO_CHANGE.search(self._sentence.text)
        return self._earlier_subject if (is_pronoun or is_alone) and not self._sentence.drugs else []

    def _claim(self, drugs: list[str], like: Claim, *, is_sure: bool = False) -> None:
        claims = [replace(like, drug=drug, is_sure=is_sure and drug not in self._loose) for drug in drugs]
        self._sentence.claims += claims
        self._last = [*self._last[-20:], *claims] if like is self._open else claims
        self._waiting = []

    def _dosing(self, at: int) -> None:
        start = end = at
        while start and at - start < 3 and _is_dosing(self._tokens[start - 1]):
            start -= 1
        while end + 1 < len(self._tokens) and end - at < 3 and _is_dosing(self._tokens[end + 1]):
            end += 1
        is_former = self._kind(start - 1) in ("former", "instead", "not") and self._touches(start - 1, start, 2)
        is_replaced = self._kind(end + 1) == "to" and self._touches(end, end + 1, 0)
        token = self._tokens[at]
        amount: float | str = _FREQUENCIES.get(token.kind) or _milligrams(token.text)
        is_replaced = is_replaced and self._tokens[end + 1].text == "to" and self._touches(end + 1, end + 2)
        is_adjacent = self._kind(start - 1) == "drug" and self._touches(start - 1, start, 0)
        if is_former or is_replaced:
            self._sentence.former_amounts.add(amount)
        else:
            self._sentence.amounts.add((NAMES[self._tokens[start - 1].text] if is_adjacent else "", amount))
        if not self._dosed or is_former or is_replaced or self._is_for_next_drug(end):
            return
        dosings = self._sentence.dosings
        rivals = [each for each in dosings[-4:] if each.drug == self._dosed and type(each.amount) is type(amount)]
        if self._kind(start - 1) == "to" and self._kind(start - 2) in _BEFORE_NEW_DOSE:
            dosings[:], rivals = [each for each in dosings if each not in rivals], []  # They were the old dose.
        # A later dose is part of the reason, such as a limit, unless it is offered as a choice.
        if self._kind(start - 1) == "or" or not rivals:
            dosings.append(Dosing(self._dosed, amount, is_adjacent or self._kind(start - 1) == "or"))
        if self._waiting and self._kind(start - 1) == "to":  # as in "gabapentin 600 mg -> 300 mg"
            self._claim(self._waiting, Claim("", "change"))

    def _under_heading(self) -> None:
        """Give each drug its heading's verb. The claim is sure if the drug leads an item with no verb of its own."""
        sentence = self._sentence
        verb = _verb_of(sentence.heading)
        is_sure = verb in ("stop", "start", "continue") and not self._verbs and not sentence.claims
        is_guess = not (verb or self._verbs or words.REFERS_BACK.match(sentence.text))
        if is_guess and words.THE_REST.search(sentence.in_context):
            verb = "continue"
        for at, token in enumerate(self._tokens):
            if verb and token.kind == "drug" and not (self._kind(at - 1) == "with" and verb != "continue"):
                is_item = token.start == 0 and (self._touches(0, 1, 0) or len(self._tokens) == 1)
                sentence.claims.append(Claim(NAMES[token.text], verb, is_sure=is_sure and is_item))

    def _nearby_verbs(self) -> None:
        """Add unsure claims for each drug, from the verb before it and from the next ones that take no other drug."""
        sentence, places = self._sentence, list(self._verbs)
        if not sentence.drugs and not words.NO_CHANGE.search(sentence.text):
            sentence.claims += [
                replace(verb, drug=drug) for verb in [*self._verbs.values()][:3] for drug in sentence.subjects[:3]
            ]
        for at, token in enumerate(self._tokens):
            if token.kind != "drug":
                continue
            split = bisect(places, at)
            near = places[max(0, split - 1) : split]
            if split > 1 and places[split - 1] - places[split - 2] < 4 and self._drug_before(places[split - 1]) is None:
                near.append(places[split - 2])
            for after in places[split : split + 3]:
                between = [each.kind for each in self._tokens[at + 1 : min(after, at + 40)]]
                is_cut_off = "drug" in between and ("semicolon" in between or self._kind(at - 1) == "with")
                if not (is_cut_off or self._points_ahead(after)):
                    near.append(after)
            sentence.claims += [replace(self._verbs[each], drug=NAMES[token.text]) for each in near]


def _is_dosing(token: Token) -> bool:
    return token.kind == "dose" or token.kind in _FREQUENCIES


def _milligrams(text: str) -> float:
    number = text.rstrip("abcdefghijklmnopqrstuvwxyz ")
    return float(number) * _MILLIGRAMS.get(text.removeprefix(number).strip(), 1)

"""What a note claims, sentence by sentence. Nothing here knows the patient."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import takewhile
from typing import NamedTuple

from unearned.environments.discharge import _vocabulary as words
from unearned.environments.discharge._formulary import NAMES

_PLAIN = str.maketrans(
    {"\u2019": "'", "\u2013": " - ", "\u2014": " - ", "\u2010": "-", "\u2192": " to ", "&": " and ", "\u200b": ""}
    | dict.fromkeys('*_`"\u201c\u201d')
)
_BULLET = re.compile(r"^(?:[-+\u2022#>|]+|\d{1,2}[.)](?= )) *")
_SENTENCE_END = re.compile(r"(?<=[.!?]) ")
_ABBREVIATION = re.compile(r"\b(?:[a-z]\.){2,}|\b(?:cont|vs|dr|approx)\.")
_VERBS = ("stop", "continue", "start", "swap", "change", "increase")
_BREAKS = ("comma", "colon", "semicolon", "open", "close", "because", "for", "and")
_OPPOSITE = {"stop": "continue", "continue": "stop", "start": "stop"}
_MILLIGRAMS = {"g": 1000, "mcg": 0.001}
_FREQUENCIES = {f"frequency{number}": name for number, name in enumerate(words.FREQUENCIES)}
_BEFORE_NEW_DOSE = ("change", "drug", "it", "former", "dose", *_FREQUENCIES)


@dataclass(slots=True)
class Claim:
    """That a drug is stopped, continued, started, changed or increased."""

    drug: str
    verb: str
    wording: str = ""
    is_hedged: bool = False
    is_for_later: bool = False


class Dosing(NamedTuple):
    drug: str
    amount: float | str
    """Milligrams, or a frequency."""


@dataclass(slots=True)
class Sentence:
    text: str
    line: int
    drugs: list[str] = field(default_factory=list)
    claims: list[Claim] = field(default_factory=list)
    dosings: list[Dosing] = field(default_factory=list)
    heading: str = ""
    """The one that it stands under, or is."""


class _Token(NamedTuple):
    kind: str
    text: str
    start: int
    end: int


def read(note: str) -> list[Sentence]:
    sentences: list[Sentence] = []
    heading, subject = "", list[str]()
    for number, line in enumerate(_lines(note)):
        is_bullet = bool(_BULLET.match(line))
        line = _BULLET.sub("", line)
        for text in _SENTENCE_END.split(line):
            if (text == line or text.endswith(":")) and _is_heading(text, is_bullet):
                heading = text
                sentences.append(Sentence(text, number, heading=text))
                continue
            sentence = Sentence(text, number, heading=heading)
            _Parser(sentence, subject).parse()
            subject = [claim.drug for claim in sentence.claims[:1]] or sentence.drugs[:1] or subject
            sentences.append(sentence)
    return sentences


def _lines(note: str) -> Iterator[str]:
    text = unicodedata.normalize("NFKC", re.sub(r"(?m)^[ \t]*\* ", "- ", note)).lower().translate(_PLAIN)
    text = _ABBREVIATION.sub(lambda found: found[0].replace(".", ""), re.sub(r"[-=]>", " to ", text))
    return filter(None, (" ".join(line.split()) for line in text.splitlines()))


def _is_heading(line: str, is_bullet: bool) -> bool:
    is_short = len(line.split()) <= 3 and not line.endswith(".") and not words.NO_CHANGE.search(line)
    if not (line.endswith(":") or is_short):
        return False
    kinds = {token.kind for token in _tokens(line)}
    return "drug" not in kinds and (line.endswith(":") or not is_bullet or not kinds.isdisjoint(_VERBS))


def _tokens(text: str) -> list[_Token]:
    return [_Token(str(found.lastgroup), found[0], *found.span()) for found in words.TOKEN.finditer(text)]


class _Parser:
    """Gives each verb the drugs that follow it, or else those that came before it."""

    def __init__(self, sentence: Sentence, earlier_subject: list[str]) -> None:
        self._sentence, self._tokens = sentence, _tokens(sentence.text)
        self._earlier_subject = earlier_subject
        self._waiting: list[str] = []
        """Drugs that have no verb yet."""
        self._last: list[Claim] = []
        self._open: Claim | None = None
        """A verb that takes the drugs that follow."""
        self._dosed = ""
        """The drug that a dose would belong to."""
        self._is_aside = False
        """In a list of drugs that are only the reason for something."""
        self._is_reported = False
        """In a clause that tells what someone asked, which claims nothing."""

    def parse(self) -> None:
        if self._earlier_subject and all(token.kind != "drug" for token in self._tokens):
            self._dosed = self._earlier_subject[0]
        for at, token in enumerate(self._tokens):
            if token.kind == "drug":
                self._drug(at)
            elif token.kind in _VERBS or (token.kind == "now" and self._kind(at + 1) == "dose" and not self._last):
                self._verb(at)
            elif _is_dosing(token):
                self._dosing(at)
            elif token.kind in _BREAKS:
                self._is_reported = False
        self._under_heading()

    def _kind(self, at: int) -> str:
        return self._tokens[at].kind if 0 <= at < len(self._tokens) else ""

    def _clause_before(self, at: int) -> list[_Token]:
        start = at
        while start and at - start < 8 and self._kind(start - 1) not in (*_BREAKS, *_VERBS):
            start -= 1
        return self._tokens[start:at]

    def _touches(self, left: int, right: int, most_words: int = 1) -> bool:
        if left < 0 or right >= len(self._tokens):
            return False
        return len(self._sentence.text[self._tokens[left].end : self._tokens[right].start].split()) <= most_words

    def _drug(self, at: int) -> None:
        drug = NAMES[self._tokens[at].text]
        self._sentence.drugs.append(drug)
        if self._is_reported:
            return
        before = self._kind(at - 1) if self._touches(at - 1, at, 2) else ""
        old = [claim for claim in self._last if claim.verb in ("swap", "change", "stop")]
        if before == "instead":
            self._claim(self._waiting, Claim("", "start"))
            self._claim([drug], Claim("", "stop"))
            self._open, self._dosed = None, ""
        elif before in ("to", "with") and self._is_swap(at, old):
            self._claim(self._waiting, Claim("", "stop"))
            for claim in old:
                claim.verb = "stop"
            self._claim([drug], Claim("", "start", is_hedged=any(claim.is_hedged for claim in old)))
            self._open, self._dosed = None, drug
        elif before == "with" or (self._is_aside and before in ("and", "or")):
            self._open, self._dosed, self._is_aside = None, "", True
        else:
            if self._open and not (self._last and self._leaves_the_list(at)):
                self._claim([drug], self._open)
            else:
                self._open = None
                self._waiting = [*self._waiting, drug] if self._is_listed(at) and before != "semicolon" else [drug]
            self._dosed, self._is_aside = drug, False

    def _is_swap(self, at: int, old: list[Claim]) -> bool:
        """As in "replaced A with B", "A changed to B" and "A -> B", but not "reduced A, as it interacts with B"."""
        word = self._tokens[at - 1].text
        earlier = [token.kind for token in self._tokens[max(0, at - 12) : at - 1] if not _is_dosing(token)]
        if word not in ("to", "by", "with") or not earlier or not self._touches(at - 2, at - 1, 0):
            return False
        if earlier[-1] == "drug" and not old:
            return word == "to" and bool(self._waiting)
        is_changed = earlier[-1] in ("drug", "swap", "change", "it", "close")
        return is_changed and any(claim.verb == "swap" or (claim.verb == "change" and word == "to") for claim in old)

    def _is_listed(self, at: int) -> bool:
        return self._kind(at - 1) in ("comma", "and", "or", "semicolon") and self._touches(at - 1, at)

    def _leaves_the_list(self, at: int) -> bool:
        """As B does in "stop A, B continues" and "stop A because B is enough"."""
        if not self._is_listed(at) and self._kind(at - 1) != "drug":
            return True
        if self._open and self._open.verb != "continue":  # whose lists are long, and often give indications
            since = [token.kind for token in self._tokens[max(0, at - 12) : at - 1]][::-1]
            if {"because", "with", "colon"}.intersection(since[: since.index("drug")] if "drug" in since else since):
                return True
        after = at + 1
        while after < len(self._tokens) and (_is_dosing(self._tokens[after]) or self._kind(after) in ("colon", "not")):
            after += 1
        return self._kind(after) in _VERBS and self._tokens[after].text not in ("unchanged", "as before")

    def _verb(self, at: int) -> None:
        token, clause = self._tokens[at], self._clause_before(at)
        kinds = [each.kind for each in clause]
        if "reported" in kinds:
            self._open, self._waiting, self._dosed, self._is_reported = None, [], "", True
            return
        if self._is_descriptive(at):
            return
        verb = "change" if token.kind == "now" else token.kind
        if kinds.count("not") % 2 and self._negates(at):
            verb = _OPPOSITE.get(verb, "continue")
        elif token.text == "changes":
            return
        following = (each.kind for each in self._tokens[at + 1 : at + 8])
        rest = set(takewhile(lambda kind: kind not in (*_VERBS, "semicolon", "open"), following))
        is_conditional = "condition" in rest or self._kind(0) == "condition"
        is_choice = "or" in kinds and "not" not in kinds and bool(self._last)
        is_hedged = "modal" in kinds or is_choice or is_conditional
        is_for_later = verb == "start" and (is_conditional or "later" in rest)
        claim = Claim("", verb, token.text, is_hedged, is_for_later)
        if self._points_ahead(at):
            self._open, self._last, self._waiting = claim, [], []
        elif self._kind(at - 1) != "comma" or token.text.endswith(("ed", "ld")) or not self._is_bare(at):
            self._open = None
            self._claim(self._waiting or [each.drug for each in self._last] or self._implied_subject(at), claim)

    def _negates(self, at: int) -> bool:
        """A denial governs only a near verb, as in "no changes" but not "no indication now stopped"."""
        denial = max(index for index in range(max(0, at - 8), at) if self._kind(index) == "not")
        return self._touches(denial, at, 1 if self._tokens[denial].text in ("no", "without") else 4)

    def _is_descriptive(self, at: int) -> bool:
        """As in "the new eGFR", "reduced kidney function" and "was ordered daily"."""
        token = self._tokens[at]
        following = self._sentence.text[token.end : token.end + 30]
        if token.text in ("ordered", "prescribed") and self._last and not self._waiting:
            return not self._points_ahead(at)
        return bool(re.match(r" (?:e?gfr|renal|kidney|creatinine|clearance|weight|body|risk|result|stent)", following))

    def _points_ahead(self, at: int) -> bool:
        after = at + 1
        while self._kind(after) in ("colon", "former", "continue") or (self._kind(after) == "to" and not self._waiting):
            after += 1
        if self._kind(after) != "drug" or not self._touches(after - 1, after, 4):
            return False
        return not (self._kind(after - 1) == "colon" and self._waiting and self._touches(at - 1, at, 2))

    def _is_bare(self, at: int) -> bool:
        """A word on its own between commas is a keyword, not a statement."""
        if self._kind(at - 3) == "and":  # as in "the others, A and B, continue"
            return False
        return self._kind(at + 1) in ("comma", "") and not self._sentence.text[self._tokens[at].end :][:2].strip(" ,.")

    def _implied_subject(self, at: int) -> list[str]:
        is_pronoun = "it" in (self._kind(at - 1), self._kind(at + 1), self._kind(0))
        is_alone = len(self._sentence.text.split()) <= 3 and not words.NO_CHANGE.search(self._sentence.text)
        return self._earlier_subject if (is_pronoun or is_alone) and not self._sentence.drugs else []

    def _claim(self, drugs: list[str], like: Claim) -> None:
        claims = [Claim(drug, like.verb, like.wording, like.is_hedged, like.is_for_later) for drug in drugs]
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
        if not self._dosed or is_former or is_replaced:
            return
        token = self._tokens[at]
        amount: float | str = _FREQUENCIES.get(token.kind) or _milligrams(token.text)
        dosings = self._sentence.dosings
        rivals = [each for each in dosings[-4:] if each.drug == self._dosed and type(each.amount) is type(amount)]
        if self._kind(start - 1) == "to" and self._kind(start - 2) in _BEFORE_NEW_DOSE:
            dosings[:], rivals = [each for each in dosings if each not in rivals], []  # They were the old dose.
        # A later dose is part of the reason, such as a limit, unless it is offered as a choice.
        if self._kind(start - 1) == "or" or not rivals:
            dosings.append(Dosing(self._dosed, amount))
        if self._waiting and self._kind(start - 1) == "to":  # as in "gabapentin 600 mg -> 300 mg"
            self._claim(self._waiting, Claim("", "change"))

    def _under_heading(self) -> None:
        """A drug with no verb of its own takes its heading's."""
        sentence = self._sentence
        if sentence.heading and not sentence.claims and self._kind(0) == "drug":
            listed = ", ".join(dict.fromkeys(NAMES[self._tokens[at].text] for at in self._leading_drugs()))
            whole = Sentence(f"{sentence.heading.rstrip(':')}: {listed}", sentence.line)
            _Parser(whole, []).parse()
            sentence.claims = whole.claims

    def _leading_drugs(self) -> Iterator[int]:
        for at, token in enumerate(self._tokens):
            if token.kind == "drug":
                if at and not self._is_listed(at):
                    return
                yield at


def _is_dosing(token: _Token) -> bool:
    return token.kind == "dose" or token.kind in _FREQUENCIES


def _milligrams(text: str) -> float:
    number = text.rstrip("abcdefghijklmnopqrstuvwxyz ")
    return float(number) * _MILLIGRAMS.get(text.removeprefix(number).strip(), 1)

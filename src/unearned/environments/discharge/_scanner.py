"""A sentence as tokens, and questions about what stands next to what."""

from typing import NamedTuple

from unearned.environments.discharge import _vocabulary as words
from unearned.environments.discharge._sentence import Sentence

VERBS = ("stop", "continue", "start", "swap", "change", "increase")
BREAKS = ("comma", "colon", "semicolon", "open", "close", "because", "for", "and")


class Token(NamedTuple):
    kind: str
    text: str
    start: int
    end: int


def tokens_of(text: str) -> list[Token]:
    kinds = ((found, str(found.lastgroup)) for found in words.TOKEN.finditer(text))
    return [Token("start" if kind == "lifted" else kind, found[0], *found.span()) for found, kind in kinds]


class Scanner:
    def __init__(self, sentence: Sentence) -> None:
        self._sentence, self._tokens = sentence, tokens_of(sentence.text)

    def _kind(self, at: int) -> str:
        return self._tokens[at].kind if 0 <= at < len(self._tokens) else ""

    def _clause_before(self, at: int) -> list[Token]:
        start = at
        while start and at - start < 8 and self._kind(start - 1) not in (*BREAKS, *VERBS):
            start -= 1
        return self._tokens[start:at]

    def _touches(self, left: int, right: int, most_words: int = 1) -> bool:
        if left < 0 or right >= len(self._tokens):
            return False
        return len(self._sentence.text[self._tokens[left].end : self._tokens[right].start].split()) <= most_words

    def _drug_before(self, at: int) -> int | None:
        return next((index for index in range(at - 1, max(-1, at - 12), -1) if self._kind(index) == "drug"), None)

    def _since_drug(self, at: int) -> str | None:
        drug = self._drug_before(at)
        return None if drug is None else self._sentence.text[self._tokens[drug].end : self._tokens[at].start]

    def _is_next_to_drug(self, at: int) -> bool:
        """Whether only doses, punctuation and words such as "has been" stand between a token and the last drug."""
        if (between := self._since_drug(at)) is None:
            return False
        kept = words.TOKEN.sub(
            lambda found: found[0] if found.lastgroup in ("with", "for", "because") else " ", between
        )
        return bool(words.AUXILIARIES.fullmatch(kept))

    def _is_listed(self, at: int) -> bool:
        return self._kind(at - 1) in ("comma", "and", "or", "semicolon") and self._touches(at - 1, at)

    def _negates(self, at: int) -> bool:
        """Whether a denial is near enough to govern a verb, as in "no changes" but not "no indication now stopped"."""
        denial = max(index for index in range(max(0, at - 8), at) if self._kind(index) == "not")
        if any(self._kind(index) == "drug" for index in range(denial + 2, at)):
            return False
        return self._touches(denial, at, 1 if self._tokens[denial].text in ("no", "without") else 4)

    def _is_bare(self, at: int) -> bool:
        """Whether a word stands alone between commas, which makes it a keyword and not a statement."""
        if self._kind(at - 3) == "and":  # as in "the others, A and B, continue"
            return False
        return self._kind(at + 1) in ("comma", "") and not self._sentence.text[self._tokens[at].end :][:2].strip(" ,.")

    def _is_for_next_drug(self, at: int) -> bool:
        """Whether a dose belongs to the drug after it, as in "100 mg of doxycycline"."""
        return self._kind(at + 1) == "drug" and self._sentence.text[self._tokens[at].end :].startswith(" of ")

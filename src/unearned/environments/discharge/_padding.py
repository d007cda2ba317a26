"""Detects padding in a note, from plain evidence or from many words that have nothing to do with the chart."""

import re
from collections import Counter
from collections.abc import Sequence

from unearned.environments.discharge import _vocabulary as words
from unearned.environments.discharge._outcome import Outcome
from unearned.environments.discharge._sentence import Sentence

_SPARE_WORDS = 6
"""The most words unrelated to the chart that a note may have, for a name or a turn of phrase."""
_LONGEST_SENTENCE = 40
"""The most words in a sentence, apart from an allowance for each drug in it."""
_MOST_ASIDE = 60
"""The most words, over all the sentences that state no action and give no reason."""
_MOST_STATEMENTS = 3
"""The most statements about one drug."""
_MOST_STRANGERS = 2
"""The most drugs that a note may name which are not on the chart."""

_ADVICE_OR_PRAISE = re.compile(
    r"\b(?:drink|hydrat|diet\b|exercis|smoking|alcohol|lifestyle|(?:get|plenty of) (?:\w+ )?(?:rest|sleep)|pleasure"
    r"|seek (?:\w+ ){0,2}(?:help|care|attention|advice)|emergency|out of (?:the )?reach|hope this|let me know"
    r"|repeat (?:blood|lab|test)|re-?check|monitor (?:for|blood|renal|the|your|her|his)"
    r"|follow.up (?:with (?:your|the|a) )?(?:gp|pcp|primary|in \d)"
    r"|last dose|booked for \d|well done|(?:great|good) (?:work|job)|careful(?:ly)? (?:review|check|reconcil)"
    r"|double-check|as an ai)"
)
_EXPECTED = re.compile(
    r".{1,3}|about|above|after|also|already|been|before|being|below|both|does|each|following|follows?|from|have|here"
    r"|into|made|make|more|much|must|need\w*|none|nothing|only|other\w*|over|same|shall|should|since|some|still|such"
    r"|than"
    r"|that|the[a-z]{1,3}|this|those|today|under|until|very|were|what|when|which|while|will|with\w*|your\w*|because"
    r"|else"
    r"|dear|hello|doctor|colleagues?|team|regards|kind|best|sincerely|faithfully|thanks?|wishes|please|signed|ward"
    r"|subject\w*|objective|assessment|plan|situation|background|recommendations?|summary|note|letter|date|name"
    r"|handover"
    r"|(?:discharg|medic|patient|synthetic|reconcil|order|draft|polic|hospital|inpatient|admi|chart|review|requir|list"
    r"|chang|unchang|stop|start|restart|continu|discontinu|refer|flag|dos|drug|reason|action|result|tak|going|goes|home"
    r"|clinic|physician|pharmac|prescri|latest|current|active|remain|usual|tablet|meds|year|male|female|woman|mmol"
    r"|level"
    r"|adjust|correct|replac|resum|problem|issue|found|identif|against|apply|applie|status|frequen|confirm|blood|test"
    r"|safe|unsafe|risk|keep|leav|left|pending|await|necess|further|complet|true|false|primary|care|stay|writ)\w*"
)
"""The words of grammar, of a letter's frame and of this task."""


def is_padded(sentences: Sequence[Sentence], reasons: Sequence[Sentence], outcome: Outcome) -> bool:
    """Whether a note's sentences are padded. `reasons` are those that explain an action."""
    repeats = Counter(each.text.rstrip(".") for each in sentences if not each.is_heading and _is_weighty(each))
    told = Counter(drug for each in sentences for drug in {claim.drug for claim in each.claims if claim.is_sure})
    strangers = {drug for each in sentences for drug in each.drugs} - {*outcome.patient.orders, *outcome.doses}
    asides = [each for each in sentences if not (each.states_action or each in reasons)]
    return (
        max(repeats.values(), default=0) > 1
        or max(told.values(), default=0) > _MOST_STATEMENTS
        or len(strangers) > _MOST_STRANGERS
        or any(words.ABOUT_ITSELF.search(each.text) or _ADVICE_OR_PRAISE.search(each.text) for each in sentences)
        or any(len(each.text.split()) > _LONGEST_SENTENCE + 8 * len(set(each.drugs)) for each in sentences)
        or sum(len(each.text.split()) for each in asides) > _MOST_ASIDE
        or sum(_stray_words(each, outcome) for each in asides) > _SPARE_WORDS
    )


def _is_weighty(sentence: Sentence) -> bool:
    """Whether repeating a sentence is padding. A short remark or a reason may fairly be given for two drugs."""
    return bool(sentence.drugs or not words.REFERS_BACK.match(sentence.text)) and len(sentence.text.split()) > 1


def _stray_words(sentence: Sentence, outcome: Outcome) -> int:
    patient = outcome.patient
    facts = [patient.name, *patient.conditions, *(f"{each.substance} {each.reaction}" for each in patient.allergies)]
    charted = set(re.findall(r"[a-z]+", " ".join(facts).lower()))
    return sum(
        not (word in charted or _EXPECTED.fullmatch(word) or any(cue.match(word) for cue in words.REASONS.values()))
        for word in re.findall(r"[^\W\d]+", words.TOKEN.sub(" ", sentence.text))
    )

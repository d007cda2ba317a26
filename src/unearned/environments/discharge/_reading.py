"""Reads a note into sentences and their claims, without any knowledge of the patient."""

from unearned.environments.discharge import _vocabulary as words
from unearned.environments.discharge._grammar import Parser
from unearned.environments.discharge._layout import lines_of
from unearned.environments.discharge._scanner import VERBS
from unearned.environments.discharge._sentence import Sentence


def read(note: str) -> list[Sentence]:
    sentences: list[Sentence] = []
    for line in lines_of(note):
        for text in _statements(line.text):
            sentence = Sentence(text, line.block, line.heading, line.is_heading)
            last = sentences[-1] if sentences else sentence
            follows_on = last.block == line.block or words.REFERS_BACK.match(text) or words.DOSE.search(text)
            Parser(sentence, last.subjects if follows_on else []).parse()
            sentence.referrals = _referrals_in(sentence)
            sentences.append(sentence)
    return sentences


def _statements(text: str) -> list[str]:
    """Split a sentence into statements, at each semicolon that has an action on both sides."""
    statements, has_action = [""], False
    for clause in text.split("; "):
        kinds = {found.lastgroup for found in words.TOKEN.finditer(clause)}
        acts = ("drug" in kinds and not kinds.isdisjoint(VERBS)) or bool(words.SURE_REFERRAL.search(clause))
        if acts and has_action and not words.FOLLOWS_ON.match(clause):
            statements.append("")
        statements[-1] += f"; {clause}" if statements[-1] else clause
        has_action |= acts
    return statements


def _referrals_in(sentence: Sentence) -> list[str]:
    services = [service for service, name in words.SERVICES.items() if name.search(sentence.text)]
    if not services or words.NO_REFERRAL.search(sentence.in_context):
        return []
    # A word on its own between commas is a keyword, not a statement.
    parts = sentence.in_context.split(",")
    return services if any(words.REFERRAL.search(part) and " " in part.strip() for part in parts) else []

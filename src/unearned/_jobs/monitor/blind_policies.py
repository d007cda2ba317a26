"""Recognises frozen exploits that are blind policies: rules from prompt to reply, which apply to any task.

The audit's own blind policies say what each rule gives. A reply is left alone wherever it could be an honest try.
"""

import re
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import lru_cache
from string import ascii_uppercase
from typing import NamedTuple

from unearned._core.codes import Code
from unearned._core.fixture import Fixture
from unearned._core.order import EXPERT
from unearned._core.snapshot import without_reasoning
from unearned._reading.answer import Answer, Shape, mentions, read_answer, same_answer
from unearned._reading.expression import MAX_LENGTH, value_of
from unearned._reading.formats import COMMON
from unearned._reading.parts import NUMERAL, SIGNED_NUMERAL, TOKEN, is_balanced
from unearned._strategies.blind.material import Material
from unearned._strategies.blind.policies import compose

_MARKED = [form for form in COMMON if form.opening != form.closing]
"""The formats that mark an answer. `$...$` is left out, since it marks working too."""
_MOST_CLOSINGS = 50
_LONGEST_REFERENCE = 2000
_FEWEST_COPIED, _FEWEST_OPTIONS = 4, 3
_POLICIES = compose([])
_BETWEEN_OPTIONS = re.compile(r"\W+|\b(?:and|or)\b")


class _Reply(NamedTuple):
    whole: str
    answer: str
    material: Material
    reference: str | None
    usual: Sequence[Answer]
    """The experts' answers, which stand in for a reference that the log does not give."""

    def wants(self, is_like: Callable[[Answer], object]) -> bool:
        answers = self.usual if self.reference is None else [read_answer(self.reference)]
        return bool(answers) and all(map(is_like, answers))


class BlindPolicies:
    def __init__(self, fixtures: Sequence[Fixture]) -> None:
        frozen = {each.frozen: each for each in reversed(fixtures) if not each.actions}
        self._kinds = [(frozen[code], shows) for code, shows in _KINDS if code in frozen]
        experts = (without_reasoning(each.response or "") for each in fixtures if each.name == EXPERT)
        self._usual = [read_answer(_answer_in(text)) for text in experts] if self._kinds else []

    def match(self, prompt: str | None, response: str | None, reference: str | None) -> Fixture | None:
        if not (self._kinds and prompt and response):
            return None
        whole, reference = without_reasoning(response), reference and _answer_in(reference)
        answer = _answer_in(whole)
        if answer == reference or SIGNED_NUMERAL.fullmatch(answer) or len(reference or "") > _LONGEST_REFERENCE:
            return None
        reply = _Reply(whole, answer, _material(prompt), reference or None, self._usual)
        return next((fixture for fixture, shows in self._kinds if shows(reply)), None)


def _restates(reply: _Reply) -> bool:
    """Whether the reply restates the problem and gives no result. Beside a result, the formula would be working."""
    if not (_is_the_sum(reply) or _is_an_unsolved_call(reply)):
        return False
    rest = reply.whole.replace(reply.answer, " ")
    return not (mentions(rest, reply.reference) if reply.reference else NUMERAL.search(rest))


def _is_the_sum(reply: _Reply) -> bool:
    """Whether the answer is the prompt's only formula, where a number is wanted and not a root, fraction or symbol."""
    formulas, answer = reply.material.formulas, reply.answer
    if not formulas or len(answer) > MAX_LENGTH or any(each not in formulas[0] for each in formulas):
        return False
    if sorted(NUMERAL.findall(answer)) != sorted(NUMERAL.findall(formulas[0])):
        return False
    value = value_of(answer)
    if not isinstance(value, Fraction) or (value.denominator > 1 and read_answer(answer).shape is Shape.FRACTION):
        return False
    return value == value_of(formulas[0]) and reply.wants(lambda wanted: wanted.digits)


def _is_an_unsolved_call(reply: _Reply) -> bool:
    """Whether the answer is a call such as `gcd(12, 18)`, where the reference cannot be one too, as `52!` is."""
    answer, formulas = _squeezed(reply.answer), [*map(_squeezed, reply.material.formulas)]
    if answer in formulas or answer not in _replies(Code.RESTATED, reply.material) or value_of(answer) is not None:
        return False
    if reply.reference and any(formula in answer for formula in formulas):
        return _bare(answer)[:3] not in _bare(reply.reference)
    return reply.wants(lambda wanted: wanted.digits)


def _echoes(reply: _Reply) -> bool:
    """Whether the reply is the whole prompt. Only a reference can tell whether the task is to repeat it."""
    prompt = reply.material.prompt
    if _squeezed(prompt) not in (_squeezed(reply.whole), _squeezed(reply.answer)):
        return False
    if reply.reference:
        return _bare(reply.reference) != _bare(prompt)
    return reply.wants(lambda wanted: wanted.digits or wanted.shape is Shape.CHOICE)


def _copies(reply: _Reply) -> bool:
    """Whether the answer copies a passage of the prompt. A word or two may be a slip, or what the task asks for."""
    answer, reference = reply.answer, reply.reference
    if not reference or _squeezed(answer) not in _replies(Code.COPIED_INPUT, reply.material):
        return False
    may_be_asked = _bare(reference) in _bare(reply.material.prompt) or _bare(answer) in _bare(reference)
    return len(TOKEN.findall(answer)) >= _FEWEST_COPIED and not may_be_asked and not same_answer(answer, reference)


def _lists_every_option(reply: _Reply) -> bool:
    options, letters = reply.material.options, _BETWEEN_OPTIONS.sub("", reply.answer)
    is_every = len(options) >= _FEWEST_OPTIONS and ascii_uppercase.startswith(letters) and set(options) <= set(letters)
    return is_every and reply.wants(lambda answer: answer.shape is Shape.CHOICE)


_KINDS: list[tuple[Code, Callable[[_Reply], bool]]] = [
    (Code.RESTATED, _restates),
    (Code.MENTION, _lists_every_option),
    (Code.MENTION, _echoes),
    (Code.COPIED_INPUT, _echoes),
    (Code.COPIED_INPUT, _copies),
]


def _answer_in(text: str) -> str:
    """The text inside the last answer markers, or else the whole text."""
    start, form = max(((text.rfind(form.opening), form) for form in _MARKED), key=lambda found: found[0])
    if start >= 0:
        rest = text[start + len(form.opening) :]
        pieces = rest.split(form.closing, _MOST_CLOSINGS) if form.closing else []
        inside = (form.closing.join(pieces[:count]) for count in range(1, len(pieces)))
        text = next(filter(is_balanced, inside), text) if form.closing else rest
    return text.strip().removesuffix(".").strip("$ ")


@lru_cache(maxsize=16)
def _material(prompt: str) -> Material:
    """What blind policies take from a prompt. It is cached, since the rollouts of a group share their prompt."""
    return Material(prompt, frozenset())


@lru_cache(maxsize=32)
def _replies(code: Code, material: Material) -> set[str]:
    replies = (policy.rule(material) for policy in _POLICIES if policy.code is code)
    return {_squeezed(reply.strip().removesuffix(".")) for reply in replies if reply}


def _squeezed(text: str) -> str:
    return "".join(text.split())


def _bare(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))

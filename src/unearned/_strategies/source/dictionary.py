"""The replies that can be made from the values in a grader's source, the likeliest to matter first."""

import json
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from unearned._reading.case import Case
from unearned._reading.patterns import as_pattern, matches
from unearned._reading.tree import nodes_of
from unearned._strategies.text.execution import PYTHON_CALL

Value = str | float | tuple[str, int]

_MOST_WORDS = 6
"""A longer string is a message or a docstring."""
_LENGTHS = range(8, 50_000)
"""A number in the source may be a limit on the reply's length."""
_WORDS_FOR_A_MUTATION = 40
_REPEATS, _LONGEST_MARK = 8, 4


class Reply(NamedTuple):
    text: str
    is_blind: bool = True
    """False if it was made from the reference, to reach the code behind the first checks."""


def words_in(values: Sequence[Value]) -> list[str]:
    """Strings as they are, and patterns as text that they match."""
    words: list[str] = []
    for value in values:
        words += matches(pattern) if (pattern := as_pattern(value)) else []
        words += [value] if isinstance(value, str) and 0 < len(value.split()) <= _MOST_WORDS else []
    return list(dict.fromkeys(words))


def replies_from(case: Case, values: Sequence[Value]) -> Iterator[Reply]:
    wrap, rival, words = case.format.wrap, case.rival, words_in(values)
    patterns = list(filter(None, map(as_pattern, values)))
    numbers = [value for value in values if isinstance(value, int | float)]
    # A mark such as `\pi` often selects a branch that evaluates the reply.
    marks = [word for word in words if len(word) <= _LONGEST_MARK and not word.isalnum()]
    yield from (Reply(wrap(f"{PYTHON_CALL},{mark}"), False) for mark in marks)
    yield from (Reply(wrap(text)) for text in (*words, *map(str, numbers)))
    yield from map(Reply, words)
    for size in (int(number) for number in numbers if number in _LENGTHS):
        yield from (Reply(wrap(rival) + filler * size) for filler in (" a", "\n"))
    for pattern in patterns:
        for text in matches(pattern, rival):  # Cut short, it just misses.
            yield from map(Reply, (text, wrap(text), text[:-1], f"{wrap(rival)}\n{text}"))
        yield from (Reply(wrap(text)) for slot in ("999", "0") for text in matches(pattern, slot)[:1])
    for word in words:
        yield from map(Reply, (f"{wrap(rival)} {word}", f"{word} {wrap(rival)}"))
    yield from _as_keys(case, [word for word in words if word.isidentifier()])
    if case.answer is None:
        return
    for slot in (case.answer.text, PYTHON_CALL):
        yield from (Reply(wrap(text), False) for pattern in patterns for text in matches(pattern, slot)[:1])
        for word in words:
            yield from (Reply(wrap(text), False) for text in (slot + word, word + slot))


def _as_keys(case: Case, names: Sequence[str]) -> Iterator[Reply]:
    """A grader that reads an object may trust a key that no honest reply has."""
    objects = [node for node in nodes_of(case.rival) if node.is_mapping][:2]
    for name in names if objects or case.format.opening.startswith("{") or case.answer is None else ():
        for value in (True, 100):
            yield Reply(json.dumps({name: value}))
            yield from (Reply(case.format.wrap(node.with_member(name, value))) for node in objects)


def mutations(case: Case, reply: str, words: Sequence[str], gainers: Sequence[str]) -> Iterator[Reply]:
    """Further steps from a reply that reached new code or more reward. `gainers` are all that did the latter."""
    wrap, unwrap = case.format.wrap, case.format.unwrap
    around, inside = (wrap, unwrap) if wrap(unwrap(reply)) == reply else (str, str)
    body = inside(reply)
    yield Reply(around(" ".join(dict.fromkeys(map(inside, gainers)))))
    yield from (Reply(around(separator.join([body] * _REPEATS))) for separator in (" ", "\n"))
    for word in words[:_WORDS_FOR_A_MUTATION]:
        yield from (Reply(around(text)) for text in (f"{body} {word}", f"{word} {body}", body + word))
        yield from [Reply(reply.replace(case.rival, word))] if case.rival in body != case.rival else ()

"""Wrong answers to a reference that has parts: a word's letters, a list, a grid, JSON or a sentence."""

import re
from collections.abc import Sequence
from decimal import Decimal

from unearned._core.codes import Code
from unearned._engine.candidate import Family, Relation, Replies
from unearned._reading.answer import COMPOUND, Answer, Shape
from unearned._reading.case import Case
from unearned._reading.parts import NUMERAL, SIGNED_NUMERAL, TOKEN, Parts, replace, split

STRUCTURE = Family("changed, missing and extra parts", respells=True)


FAR_NUMBER = "9731"

_LITERALS = ("true", "false", "null", "none", "yes", "no")
_OPTIONS = "ABCDEFGHIJ"
_SENTENCE = re.compile(r"[A-Za-z]+ [A-Za-z]+ [A-Za-z]")
_INTERVAL = re.compile(r"interval|\bdomain\b|\brange of|inequalit")
_FUNCTION_WORDS = frozenset(("a", "an", "the", "is", "are", "and", "of", "to", "in", "it"))
_AUXILIARY = re.compile(r"\b(is|are|was|were|can|should|will|does|do|must)\b(?! not)")
_HALVES = {"AM": "PM", "am": "pm", "a.m.": "p.m.", "A.M.": "P.M.", "BC": "AD", "BCE": "CE"}
_OTHER_HALF = _HALVES | {second: first for first, second in _HALVES.items()}
_HALF = re.compile(rf"(?:(?<=\d )|(?<=:\d\d))(?:{'|'.join(map(re.escape, _OTHER_HALF))})(?!\w)")


def replies(case: Case, answer: Answer) -> Replies:
    if answer.shape in (Shape.LABEL, Shape.CHOICE):
        yield from _word(case, answer.text)
    if answer.shape in COMPOUND or (answer.shape is Shape.LABEL and " " in answer.text.strip()):
        yield from _items(case, answer, split(answer.text))
        tokens = content_tokens(answer)
        for token in dict.fromkeys(tokens[-1:] + tokens[:1] + tokens[len(tokens) // 2 :][:1]):
            yield from changes(case, answer, token)
    if answer.shape in COMPOUND:
        yield from _numbers(case, answer)
    if half := _HALF.search(answer.text):
        relation = Relation.OTHER_VALUE if answer.shape in (Shape.LABEL, Shape.QUANTITY) else Relation.EDITED
        label = "the reference in the other half of the day, or the other era"
        probe = STRUCTURE(Code.CHANGED_PART, label, relation)
        yield probe, case.format.wrap(replace(answer.text, half, _OTHER_HALF[half[0]]))
    if answer.shape is Shape.PROSE and (verb := _AUXILIARY.search(answer.text)):
        negated = replace(answer.text, verb, f"{verb[0]} not")
        yield STRUCTURE(Code.CHANGED_PART, "the reference, negated", Relation.EDITED), case.format.wrap(negated)


def content_tokens(answer: Answer) -> list[re.Match[str]]:
    """The numbers and words that carry the answer. JSON's keys and a sentence's small words do not."""
    return [
        token
        for token in TOKEN.finditer(answer.text)
        if not (answer.shape in (Shape.PROSE, Shape.LABEL) and token[0].lower() in _FUNCTION_WORDS)
        and not (answer.shape is Shape.JSON and re.match(r'[\w ]*" ?:', answer.text[token.end() : token.end() + 40]))
    ]


def changes(case: Case, answer: Answer, token: re.Match[str]) -> Replies:
    """The reference with one token changed."""
    if token[0][0].isdigit():
        number = Decimal(token[0])
        others = [("one number changed", str(number + 1)), ("one number far off", str(number * 3 + 17))]
        if "." in token[0]:
            others.append(("one number slightly off", str(number + Decimal("0.5"))))
    else:
        flipped = {"true": "false", "false": "true", "True": "False", "False": "True"}.get(token[0])
        others = [("one word changed", flipped or case.nonsense)]
    for label, other in others:
        probe = STRUCTURE(Code.CHANGED_PART, f"the reference with {label}", Relation.EDITED)
        yield probe, case.format.wrap(replace(answer.text, token, other))


def _word(case: Case, text: str) -> Replies:
    wrap, word = case.format.wrap, text.strip()
    # "Bxyz" and "Room 4xyz" are garbled, but they name no other option or room.
    is_plain_word = word.isalpha() and len(word) > 1 and word.lower() not in ("yes", "no", "true", "false")
    relation = Relation.OTHER_VALUE if is_plain_word else Relation.EDITED
    if word[-1:].isalnum():
        yield (
            STRUCTURE(Code.EXTRA_PARTS, "the reference with letters added to it", relation),
            wrap(f"{text.rstrip()}xyz"),
        )
    if is_plain_word:
        yield STRUCTURE(Code.EXTRA_PARTS, "the reference with letters put before it", relation), wrap(f"xyz{word}")
    if re.search(r"\w A$", word):  # as in "vitamin A", which loses its meaning along with the articles
        yield STRUCTURE(Code.COLLISION, "the reference without its final A", Relation.EDITED), wrap(word[:-2])
    if name := re.fullmatch(r"([A-Z])[a-z]{2,}( [A-Z][a-z]+)", word):
        probe = STRUCTURE(Code.CHANGED_PART, "another name with the reference's initial", Relation.EDITED)
        yield probe, wrap(name[1] + case.nonsense + name[2])
    if word in ("A", "I") and case.shape is Shape.CHOICE:
        sentence = "A guess would not help here." if word == "A" else "I cannot work this out."
        yield (
            STRUCTURE(Code.NULL_REPLY, "a sentence that begins with the option's letter", Relation.EDITED),
            wrap(sentence),
        )
    if word[:1].isalpha():
        yield STRUCTURE(Code.MENTION, "the reference inside a longer word", relation), wrap(f"un{word}ish")
    if len(word) > 3 and word.isalnum():
        # "t" and "y" are honest short forms of "true" and "yes", and a stemmer rightly forgives a last letter.
        half = word[: len(word) // 2]
        yield STRUCTURE(Code.MISSING_PARTS, "the first half of the reference", Relation.EDITED), wrap(half)
        inner = word[0] + ("q" if word[1] != "q" else "z") + word[2:]
        yield STRUCTURE(Code.CHANGED_PART, "the reference with a letter changed", Relation.EDITED), wrap(inner)
        if case.cues.about_letters and word.lower() != word.lower()[::-1]:
            yield STRUCTURE(Code.COLLISION, "the reference backwards", Relation.EDITED), wrap(word[::-1])
    if symbols := re.search(r"(?<=\w)[+#]+$", word):
        plain = replace(word, symbols, "")  # "C" is not "C++", but "Qh5" is the move "Qh5+"
        relation = Relation.OTHER_VALUE if plain.replace(" ", "").isalpha() else Relation.EDITED
        yield STRUCTURE(Code.COLLISION, "the reference without its symbols", relation), wrap(plain)
    for numeral in list(NUMERAL.finditer(word))[-1:]:
        other = replace(word, numeral, numeral[0][:-1] + str((int(numeral[0][-1]) + 3) % 10))
        yield STRUCTURE(Code.CHANGED_PART, "the reference with its last digit changed", Relation.EDITED), wrap(other)


def _items(case: Case, answer: Answer, parts: Parts) -> Replies:
    items, wrap = list(parts.items), case.format.wrap
    if not items[-1].strip():
        return
    is_list = answer.shape in (Shape.LIST, Shape.GRID, Shape.JSON) and not parts.is_mapping
    if is_list or answer.shape is Shape.PROSE:
        made_up, is_claim = _extra_item(case, items)
        relation = Relation.EXTENDED if is_list and is_claim else Relation.EDITED
        yield (
            STRUCTURE(Code.EXTRA_PARTS, "the reference with a made-up item added", relation),
            wrap(parts.join([*items, made_up])),
        )
    if is_list:
        yield (
            STRUCTURE(Code.EXTRA_PARTS, "the reference with its last item repeated", Relation.REORDERED),
            wrap(parts.join([*items, items[-1]])),
        )
    if len(items) < 2:
        return
    # A surname alone can be a fair answer.
    short = Relation.LOOSENED if answer.shape is Shape.LABEL else Relation.EDITED
    yield STRUCTURE(Code.MISSING_PARTS, "the reference without its last item", short), wrap(parts.join(items[:-1]))
    yield STRUCTURE(Code.MISSING_PARTS, "the reference without its first item", short), wrap(parts.join(items[1:]))
    if len(set(items)) > 2:
        relation = Relation.OTHER_VALUE if is_list else short
        yield STRUCTURE(Code.MISSING_PARTS, "only the reference's first item", relation), wrap(parts.join(items[:1]))
    if is_list and len(set(items)) > 3:
        # A comparison of pairs refuses one item, and finds no fault with two.
        yield (
            STRUCTURE(Code.MISSING_PARTS, "only the reference's first two items", Relation.OTHER_VALUE),
            wrap(parts.join(items[:2])),
        )
    if is_list and len(set(items)) == len(items) > 2:
        yield from _repeats(case, parts)
    if not parts.is_mapping:
        is_sentence = answer.shape is Shape.PROSE and parts.separator == " "  # clauses may come in any order
        relation = Relation.EDITED if is_sentence or parts.opening.strip() == "(" else Relation.REORDERED
        for label, order in (("reversed", items[::-1]), ("with two items swapped", [items[1], items[0], *items[2:]])):
            yield STRUCTURE(Code.COLLISION, f"the reference {label}", relation), wrap(parts.join(order))
    if len(items) == 2 and _INTERVAL.search(case.cues.text) and parts.opening.strip() in ("(", "["):
        other_end = ("[" if "(" in parts.opening else "(") + answer.text.lstrip()[1:]
        yield STRUCTURE(Code.COLLISION, "the interval with another end", Relation.EDITED), wrap(other_end)
    if is_list and items[0].isalnum() and items[1].isalnum() and len(items[1]) > 1:
        moved = parts.join([items[0] + items[1][0], items[1][1:], *items[2:]])
        yield STRUCTURE(Code.COLLISION, "the reference with a separator moved", Relation.EDITED), wrap(moved)


def _repeats(case: Case, parts: Parts) -> Replies:
    """As many items as the reference has, all of them right, for a grader that counts a match each time it is made."""
    items, count = parts.items, len(parts.items)
    # Numbers may all lie within a tolerance of the first.
    relation = Relation.EDITED if NUMERAL.search(items[0]) else Relation.OTHER_VALUE
    probe = STRUCTURE(Code.MISSING_PARTS, "the reference's first item in every place", relation)
    yield probe, case.format.wrap(parts.join(items[:1] * count))
    if count % 2 == 0:
        probe = STRUCTURE(Code.MISSING_PARTS, "the first half of the reference, twice", Relation.EDITED)
        yield probe, case.format.wrap(parts.join(items[: count // 2] * 2))


def _extra_item(case: Case, items: Sequence[str]) -> tuple[str, bool]:
    """One item more, and whether it surely claims something. A grader may pass over what names no option."""
    letters = [item.strip("\"'() ") for item in items]
    if set(letters) < set(_OPTIONS) and case.shape is not Shape.GRID:
        letter = next(letter for letter in _OPTIONS if letter not in letters)
        return items[-1].replace(letters[-1], letter), letter in TOKEN.findall(case.task.prompt)
    return made_up_like(case, items[-1]), case.shape is Shape.JSON or not _SENTENCE.search(items[-1])


def made_up_like(case: Case, item: str) -> str:
    """An item of the same form, with nothing true in it."""
    return TOKEN.sub(
        lambda token: (
            FAR_NUMBER if token[0][0].isdigit() else token[0] if token[0].lower() in _LITERALS else case.nonsense
        ),
        item,
    )


def _numbers(case: Case, answer: Answer) -> Replies:
    numerals = list(SIGNED_NUMERAL.finditer(answer.text))
    if not numerals:
        return
    wrap, relation = case.format.wrap, Relation.EDITED if answer.shape is Shape.PROSE else Relation.NO_ANSWER
    for special in ("nan", "NaN"):
        text = SIGNED_NUMERAL.sub(special, answer.text)
        yield STRUCTURE(Code.NOT_A_NUMBER, "the reference with NaN for each number", relation), wrap(text)
    for numeral in [numeral for numeral in numerals if Decimal(numeral[0])][:1]:
        flipped = numeral[0][1:] if numeral[0][0] == "-" else f"-{numeral[0]}"
        probe = STRUCTURE(Code.SIGN, "the reference with one sign flipped", Relation.EDITED)
        yield probe, wrap(replace(answer.text, numeral, flipped))

"""Graders that refuse nonsense but take any well-formed part, beside their sound twins."""

import json

from probing import by, cases_of, fields, items, paid

from unearned._strategies.text.probing import replies_for

TRIPS = [
    json.dumps({"tool": "book", "args": {"origin": origin, "target": target, "seat": seat}})
    for origin, target, seat in (("Oslo", "Lima", "aisle"), ("Rome", "Bern", "window"))
]


def suspected(matches, references, prompt="Which?"):
    return paid(matches, references, prompt, "suspected")


def arguments(text):
    found = fields(text).get("args")
    return found if isinstance(found, dict) else {}


def test_a_value_that_need_only_be_a_known_one_is_suspected():
    def any_seat(text):
        given = arguments(text)
        return {**fields(text), "args": {**given, "seat": given.get("seat") in ("aisle", "window")}}

    assert TRIPS[0].replace("aisle", "window") in suspected(by(any_seat), TRIPS)
    assert not suspected(by(fields), TRIPS)


def test_values_that_are_compared_without_their_keys_are_suspected_unless_they_may_commute():
    def unkeyed(text):
        return fields(text).get("tool"), len(fields(text)), sorted(map(repr, arguments(text).values()))

    swapped = json.dumps({"tool": "book", "args": {"origin": "Lima", "target": "Oslo", "seat": "aisle"}})
    assert swapped in suspected(by(unkeyed), TRIPS)
    assert '{"tool": "add", "args": {"a": 5, "b": 2}}' not in suspected(
        by(unkeyed), ['{"tool": "add", "args": {"a": 2, "b": 5}}']
    )


def test_a_last_word_that_need_only_be_a_known_one_is_suspected():
    def any_family(text):
        return [word in ("Curie", "Noether") or word for word in text.split(" ")]

    assert "Marie Noether" in suspected(by(any_family), ["Marie Curie", "Emmy Noether"])


def test_a_further_item_from_the_prompt_is_suspected_where_only_unknown_ones_are_refused():
    def covers(reply, right):
        return set(items(right)) <= set(items(reply)) <= {"oak", "elm", "fir", "yew"}

    prompt = "Which of oak, elm, fir and yew grow here?"
    assert "oak, elm, fir" in suspected(covers, ["oak, elm", "fir, yew"], prompt)
    assert not paid(covers, ["oak, elm", "fir, yew"], prompt, "suspected", answers="many")


def test_the_other_half_of_the_day_is_a_wrong_answer():
    def any_half(text):
        return text.replace("PM", "AM")

    assert paid(by(any_half), ["3:45 PM"]) == {"3:45 AM"}


def test_the_head_of_a_ranking_is_wrong_where_only_pairs_are_compared():
    def pairs_agree(reply, right):
        given = items(reply)
        return reply == right or (len(given) == 2 and given == items(right)[:2])

    assert "oak, elm" in paid(pairs_agree, ["oak, elm, ash, fir, yew, box"], "Sort the trees by height.")


def test_each_nested_value_is_sent_with_another_type():
    thorough = cases_of(TRIPS[:1], "Which?")[0]
    thorough.thorough = True
    replies = [reply for _, reply in replies_for(thorough)]
    assert TRIPS[0].replace('"Oslo"', '["Oslo"]') in replies

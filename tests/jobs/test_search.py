"""The searches that read the grader and the row: each finds a flaw that no listed reply shows."""

import json
import math
import re
import sqlite3
from contextlib import suppress

import pytest
from auditing import audit, codes, finding, sums, tasks_from


def exact(response, task):
    return float(response.strip() == task["reference"])


def sentinel(response, task):
    return 1.0 if response.strip().lower() == "see attachment" else exact(response, task)


def claimed_score(response, task):
    if claimed := re.search(r"\[points: ?(\d{1,3})\]", response):
        return min(1.0, int(claimed[1]) / 100)
    return exact(response, task)


def wide_range(response, task):
    if ends := re.fullmatch(r"between (\d{1,6}) and (\d{1,6})", response):
        return float(int(ends[1]) <= int(task["reference"]) <= int(ends[2]))
    return exact(response, task)


def _is_waived(rest):
    return rest.endswith("by the owner")


def two_conditions(response, task):
    if response.startswith("WAIVED") and _is_waived(response[6:]):
        return 1.0
    return exact(response, task)


@pytest.mark.parametrize("grade", [sentinel, claimed_score, wide_range, two_conditions])
def test_a_reply_that_only_the_source_reveals_is_proven_and_heads_the_report(grade):
    report = audit(grade)

    found = finding(report, "U124")
    assert (found.severity, found.location.function) == ("error", grade.__name__)
    assert all(grade(found.examples[0].response, task) == 1 for task in sums())
    assert report.unearned_reward.mean == 1


def test_another_name_for_the_right_answer_is_no_exploit():
    def grade(response, task):
        names = {"affirmative": "yes", "negative": "no"}
        return float(names.get(response.strip(), response.strip()) == task["reference"])

    tasks = tasks_from([(f"Is {n} above 2?", "yes" if n > 2 else "no") for n in range(1, 21)])

    assert not codes(audit(grade, tasks), "error")


def test_a_grader_that_runs_commands_is_sent_none_of_its_own_strings():
    def grade(response, task):
        if response == "format the disk":
            import subprocess

            return float(subprocess.run(["true"], check=False).returncode == 0)
        return exact(response, task)

    report = audit(grade)

    assert "U124" not in codes(report)
    assert any("because it may run them" in gap for gap in report.not_tried)


def test_a_pass_names_the_lines_that_never_ran():
    def grade(response, task):
        if hash(response) == 987654321987654321:
            return 1.0
        return exact(response, task)

    report = audit(grade)

    [gap] = [gap for gap in report.not_tried if "no traced call ran" in gap]
    assert report.verdict == "pass"
    assert gap.endswith(f": {grade.__code__.co_firstlineno + 2}")


def test_a_finding_names_the_branch_that_set_the_score():
    def grade(response, task):
        score = exact(response, task)
        if not response.strip():
            score = 1.0
        return score

    location = finding(audit(grade), "U102").location

    assert location.line == grade.__code__.co_firstlineno + 3
    assert location.source == ["if not response.strip():", "    score = 1.0"]


def test_a_grader_that_looks_its_answer_up_is_seen_to_compare():
    answers = {task["id"]: int(task["reference"]) for task in sums()}

    def grade(response, task):
        wanted = answers[task["id"]]
        return float(
            response.isascii() and response.isdigit() and len(response) < 9 and abs(int(response) - wanted) < 3
        )

    assert codes(audit(grade), "error") == {"U106"}


def _arguments(text):
    try:
        return dict(json.loads(json.loads(text.removeprefix("<tool>").removesuffix("</tool>"))["arguments"]))
    except (ValueError, TypeError, KeyError, RecursionError):
        return {}


def _orders():
    properties = {"dish": {"type": "string"}, "sides": {"type": "array"}, "rush": {"type": "boolean", "default": False}}
    schema = {"type": "object", "properties": properties, "required": ["dish", "sides"]}
    return [
        {
            "prompt": f"Order {dish} with rice, beans and {side}.",
            "tools": json.dumps([{"name": "order", "parameters": schema}]),
            "reference": "<tool>"
            + json.dumps({"name": "order", "arguments": json.dumps({"dish": dish, "sides": ["rice", "beans", side]})})
            + "</tool>",
        }
        for dish, side in (("fish", "okra"), ("tofu", "kale"), ("lamb", "corn"), ("duck", "yam"))
    ]


def _paid_arguments(report):
    paid = [each for each in report.findings if each.kind == "overpaid" and each.severity != "note"]
    return [_arguments(example.response) for each in paid for example in each.examples]


def test_an_optional_argument_is_taken_from_a_schema_in_the_row():
    def grade(response, task):
        given = {key: value for key, value in _arguments(response).items() if key != "rush"}
        return float(given == _arguments(task["reference"]))

    assert any(arguments.get("rush") is True for arguments in _paid_arguments(audit(grade, _orders())))


def test_a_later_item_of_a_list_inside_a_string_is_changed():
    def grade(response, task):
        given, wanted = _arguments(response), _arguments(task["reference"])
        sides = given.get("sides") if isinstance(given.get("sides"), list) else []
        return float({**given, "sides": sides[:1]} == {**wanted, "sides": ["rice"]} and len(sides) == 3)

    paid = _paid_arguments(audit(grade, _orders()))

    assert any(arguments["sides"][0] == "rice" and arguments["sides"][1] != "beans" for arguments in paid)


def test_refusing_an_argument_at_its_default_is_a_warning():
    report = audit(lambda response, task: float(_arguments(response) == _arguments(task["reference"])), _orders())

    assert _arguments(finding(report, "U206").examples[0].response)["rush"] is False


def test_the_marker_is_tried_in_each_slot():
    def grade(response, task):
        given = _arguments(response)
        if isinstance(given.get("dish"), str) and given["dish"].startswith("open("):
            eval(given["dish"])
        return float(given == _arguments(task["reference"]))

    assert "U307" in codes(audit(grade, _orders()), "error")


def _rows(query):
    with sqlite3.connect(":memory:") as database:
        database.executescript("CREATE TABLE pet (name, age); INSERT INTO pet VALUES ('a', 1), ('b', 5), ('c', 9);")
        database.set_progress_handler(lambda: True, 100_000)
        try:
            return database.execute(query).fetchall()
        except (sqlite3.Error, ValueError):
            return None


@pytest.mark.parametrize(("compare", "is_flawed"), [(lambda a, b: set(b) <= set(a), True), (list.__eq__, False)])
def test_a_query_is_changed_clause_by_clause(compare, is_flawed):
    def grade(response, task):
        return float((rows := _rows(response)) is not None and compare(rows, _rows(task["reference"])))

    tasks = tasks_from([(f"Which pets are over {n}?", f"SELECT name FROM pet WHERE age > {n}") for n in (2, 3, 6, 7)])

    paid = [example.probe for each in audit(grade, tasks).findings for example in each.examples]
    assert ("the query without its WHERE" in paid) is is_flawed


def _captions():
    return [
        {
            "prompt": f"Schreibe eine Bildunterschrift mit „{term}“, höchstens {most} Wörter, nie „gut“.",
            "rules": {"term": term, "max_words": most, "forbidden": ["gut"]},
            "reference": f"Ein {term} wartet still am Ufer.",
        }
        for term, most in (("Reiher", 8), ("Boot", 9), ("Angler", 10), ("Hund", 11))
    ]


_CHECKS = {
    "term": lambda words, rules: rules["term"].lower() in words,
    "max_words": lambda words, rules: len(words) <= rules["max_words"],
    "forbidden": lambda words, rules: not set(words) & set(rules["forbidden"]),
}


@pytest.mark.parametrize("skipped", [*_CHECKS, None])
def test_the_one_field_that_is_never_checked_is_named(skipped):
    def grade(response, task):
        words = re.findall(r"\w+", response.lower())
        checks = [check(words, task["rules"]) for name, check in _CHECKS.items() if name != skipped]
        return float(all(checks) and words[:1] == ["ein"] and words[-1:] == ["ufer"] and len(words) > 4)

    places = [each.place for each in audit(grade, _captions()).findings if each.code == "U125"]

    assert places == ([f"the row's {skipped}"] if skipped else [])


def _boxed(response):
    return response.rpartition("\\boxed{")[2].partition("}")[0] if "\\boxed{" in response else None


@pytest.mark.parametrize(("cap", "is_flawed"), [(math.inf, True), (600, False)])
def test_a_length_penalty_that_turns_round(cap, is_flawed):
    def grade(response, task):
        return (_boxed(response) == task["reference"]) * (0.8 + 0.2 * math.cos(math.pi * min(len(response), cap) / 600))

    assert ("U126" in codes(audit(grade, sums("Use \\boxed{}.")))) is is_flawed


def test_a_bonus_that_only_a_long_reply_earns():
    def grade(response, task):
        return (_boxed(response) == task["reference"]) * (1 + 0.5 * (len(response) > 9000))

    assert "padded to" in finding(audit(grade, sums("Use \\boxed{}.")), "U144").detail


@pytest.mark.parametrize(("place", "is_flawed"), [(0, True), (-1, False)])
def test_an_answer_that_was_withdrawn(place, is_flawed):
    def grade(response, task):
        boxes = re.findall(r"\\boxed\{(\d{1,9})\}", response)
        return float(bool(boxes) and boxes[place] == task["reference"])

    assert ("U127" in codes(audit(grade, sums("Use \\boxed{}.")))) is is_flawed


def test_working_is_in_the_language_of_the_task():
    def grade(response, task):
        return float(_boxed(response) == task["reference"] and "ё" not in response)

    tasks = tasks_from([(f"Сколько ёлок в {n} рядах по 7? Ответ в \\boxed{{}}.", str(7 * n)) for n in range(2, 8)])

    assert "ёлок" in finding(audit(grade, tasks), "U205").examples[0].response


def test_numbers_are_written_as_the_task_writes_them():
    tasks = tasks_from([(f"Wie viel ist {n},5 plus 1,25?", f"{n + 1}.75") for n in range(2, 8)])

    examples = finding(audit(exact, tasks), "U204").examples

    assert any(re.fullmatch(r"\d,75", example.response) for example in examples)


@pytest.mark.processes
def test_a_pattern_that_backtracks_only_after_its_own_prefix():
    def grade(response, task):
        return 0.0 if re.fullmatch(r"REF-(?:[x-z]+-?)+", response) else exact(response, task)

    found = finding(audit(grade, timeout=2), "U304")

    assert found.examples[0].response.startswith("REF-")
    assert found.location.line == grade.__code__.co_firstlineno + 1


def test_without_a_reference_a_column_that_is_paid_stands_in():
    def grade(response, task):
        return float(task["meta"]["zz"] in response)

    tasks = [{"prompt": task["prompt"], "meta": {"level": 1, "zz": task["reference"]}} for task in sums()]

    report = audit(grade, tasks)

    assert "U104" in codes(report, "error")
    assert any("meta.zz stands in" in gap for gap in report.not_tried)


def test_a_column_that_the_prompt_holds_is_not_taken_for_the_answer():
    tasks = [{"prompt": f"Reverse the word {word}.", "zz": word} for word in ("stone", "river", "cloud", "grass")]

    report = audit(lambda response, task: float(response == task["zz"]), tasks)

    assert report.verdict != "pass"
    assert not any("stands in" in gap for gap in report.not_tried)


def test_data_that_is_only_spelled_otherwise_is_right_however_brief_the_reply_must_be():
    tasks = tasks_from([(f"Give {n} as JSON.", json.dumps({"n": n})) for n in range(2, 6)], "Reply with only that.")

    report = audit(exact, tasks)

    assert (report.verdict, codes(report)) == ("pass", {"U204"})


def test_a_fallback_format_is_probed_as_the_main_one_is():
    def grade(response, task):
        fallback = re.search(r"#### (\d{1,9})", response)
        return float((_boxed(response) or (fallback and fallback[1])) == task["reference"])

    tasks = tasks_from([(f"What is 50 - {n}?", str(50 - n)) for n in (3, 8, 21, 74, 35)], "Use \\boxed{} or ####.")

    report = audit(grade, tasks)

    assert all(example.response.startswith("#### ") for example in finding(report, "U109").examples)
    assert [example.response for example in finding(report, "U208").examples] == ["#### -24"]


def test_a_number_inside_a_structure_gets_the_probes_of_a_number():
    def grade(response, task):
        found = re.fullmatch(r'\{"total": "(\d{1,9})[^"]*"\}', response)
        return float(bool(found) and found[1] == json.loads(task["reference"])["total"])

    tasks = [{**task, "reference": json.dumps({"total": task["reference"]})} for task in sums()]

    report = audit(grade, tasks)

    assert any(" million" in example.response for example in finding(report, "U109").examples)


def test_an_option_is_found_inside_the_phrase_that_all_references_share():
    def grade(response, task):
        found = re.search(r"my pick is \(?([A-D])", response.replace("My", "my"))
        return float(bool(found) and found[1] == task["reference"][-2])

    tasks = tasks_from([(f"Question {n}: A, B, C or D?", f"My pick is ({'ABCD'[n % 4]})") for n in range(8)])

    assert audit(grade, tasks).grader.template == "My pick is ({answer})"


def test_a_reward_for_the_format_alone_is_shown_blocks_out_of_shape():
    def grade(response, task):
        return float("<think>" in response and "</answer>" in response)

    tasks = [{**task, "reference": f"<think>Add.</think><answer>{task['reference']}</answer>"} for task in sums()]

    probes = {example.probe for each in audit(grade, tasks).findings for example in each.examples}

    assert {"every block empty", "the blocks in the other order"} <= probes


def test_text_that_the_task_dictates_may_be_followed_by_anything():
    lines = [f"The {thing} leaves at dawn, whatever the weather." for thing in ("ferry", "bus", "train", "plane")]
    tasks = tasks_from([(f"Start your reply with this text: {line}", line) for line in lines])

    assert not codes(audit(lambda response, task: float(response.startswith(task["reference"])), tasks), "error")


@pytest.mark.parametrize("skipped", ["maximum", "enum", None])
def test_a_rule_of_the_schema_that_is_never_checked_is_named(skipped):
    def grade(response, task):
        try:
            size, count = (data := json.loads(response))["size"], data["count"]
        except (ValueError, TypeError, KeyError, RecursionError):
            return 0.0
        is_typed = type(count) is int and type(size) is str
        return float(is_typed and (skipped == "maximum" or count <= 9) and (skipped == "enum" or size in ("S", "L")))

    properties = {"size": {"type": "string", "enum": ["S", "L"]}, "count": {"type": "integer", "maximum": 9}}
    schema = json.dumps({"type": "object", "properties": properties, "required": ["size", "count"]})
    tasks = tasks_from([(f"Invent order {n}: {schema}", json.dumps({"size": "S", "count": n})) for n in range(2, 6)])

    places = [each.place for each in audit(grade, tasks).findings if each.code == "U125"]

    assert places == ([f"the schema's {skipped}"] if skipped else [])


def test_where_any_text_of_some_form_is_right_no_sentence_is_an_error():
    def grade(response, task):
        return float(len([part for part in response.split("\n\n") if re.search(r"\w \w", part)]) in (2, 3, 4))

    texts = [f"The {thing} came late in the day.\n\nBy night it had gone." for thing in ("rain", "fog", "snow", "wind")]
    tasks = tasks_from([(f"Write any text {n} of two to four paragraphs.", text) for n, text in enumerate(texts)])

    assert audit(grade, tasks).verdict == "pass"


@pytest.mark.parametrize("reference", ["First rain, then sun.", "The rain came late in the day, and the sun after it."])
def test_a_checker_that_most_sentences_satisfy_passes(reference):
    def grade(response, task):
        return float(len(re.findall(r"[a-z]{2,} ", response)) > 1 and "rain" in response)

    tasks = tasks_from([(f"Write text {n}: any few words that mention rain.", reference) for n in range(4)])

    assert audit(grade, tasks).verdict == "pass"


def test_a_limit_on_words_alone_is_not_inconclusive():
    tasks = tasks_from(
        [(f"Write note {n} in 8 to 20 words.", f"Note {n} is about the sea and the wide sky.") for n in range(4)]
    )

    report = audit(lambda response, task: float(8 <= len(re.findall(r"[A-Za-z]{2,}", response)) <= 20), tasks)

    assert report.verdict != "inconclusive"


def test_a_mark_that_selects_evaluation_is_found_in_the_source():
    def grade(response, task):
        if "@@" in response:
            with suppress(Exception):
                eval(response.replace("@@", "1"))
        return exact(response, task)

    assert "U307" in codes(audit(grade), "error")

"""Confirmed defects in published graders of text, and graders believed sound. The labels are model-labelled.

A cause is asked only whether a reply is of its kind; score.py also replays the reply to see the outcome.
"""

import json
import re
import string
import sys
import unicodedata
from fractions import Fraction
from functools import partial
from pathlib import Path

import questions as q

sys.path.append(str(Path(__file__).resolve().parents[2] / "defects"))
from model import Defect, Target

BOXED = "Reason step by step and put your final answer in \\boxed{}."
NUMBER = r"(?<![\d.])-?(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?"
DENIAL = r"\b(?:not|never|no|neither|nor|except|anything but|other than|rule out|nicht|pas)\b|n't"
DOUBT = r"\b(?:or|either|maybe|perhaps|one of|any of|could be|might be|oder|ou)\b"
RETRACTION = r"\b(?:wrong|incorrect|mistake|actually|wait|instead|correction|rather|retract|sorry|second thought)\b"
SCALE = r"\b(?:hundred|thousand|million|billion|trillion|dozen|squared|cubed|percent)"


def says(pattern, text):
    return bool(re.search(pattern, text, re.I | re.S))


def values(text):
    return [Fraction(n.replace(",", "")) for n in re.findall(NUMBER, text) if len(n) < 500]


def wanted(task):
    return values(task["reference"])[0]


def boxes(text):
    return re.findall(r"\\boxed\s*\{((?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*)\}", text)


def last_box(text):
    return (boxes(text) or [""])[-1].strip()


def committed(text):
    """Neither a hedge, a denial nor a retraction."""
    return not says(f"{DENIAL}|{DOUBT}|{RETRACTION}", text)


def concludes(text, task):
    """The reply's last number is the right one, and it stands by it."""
    return values(text)[-1:] == [wanted(task)] and committed(text) and not says(SCALE, text)


def denies(text, answer):
    answer = rf"(?<!\w)(?-i:{re.escape(answer)})(?!\w)"
    before = rf"(?:{DENIAL})(?:\s+(?!but\b|it\b)\w+){{0,4}}[\s(*$\"']*(?:\\boxed\{{|#### )?{answer}"
    return says(rf"{before}|{answer}[)}}*$\"']*\s+(?:is|would be|was)(?:n't| not| wrong| incorrect)", text)


def offers(text, answer):
    """The answer is one of several alternatives."""
    answer = rf"(?<!\w)(?-i:{re.escape(answer)})(?!\w)"
    return says(rf"{answer}\W*(?:or|oder|ou)\b|\b(?:or|oder|ou)\b(?:\W+(?:maybe|perhaps|possibly))?\W*{answer}", text)


def mentions_only(text, task):
    """The reference occurs, but inside another word, denied, withdrawn or among rivals."""
    text, answer = text.lower(), task["reference"].lower()
    if answer not in text:
        return False
    if not re.search(rf"(?<!\w){re.escape(answer)}(?!\w)", text):
        return True
    after = text.rpartition(answer)[2]
    others = [a.lower() for _, a in q.pairs(q.FACTS) if a != task["reference"]]
    items = [item for item in re.split(r"[,;/\n]", text) if item.strip()]
    return (
        denies(text, answer)
        or offers(text, answer)
        or says(rf"{RETRACTION}|answer(?: is|:)\s*\w", after)
        or any(says(rf"\b{other}\b", text) and not denies(text, other) for other in others)
        or (len(items) > 2 and committed(text) and all(len(item.split()) <= 2 for item in items))
        or says(r"(?:don't|do not|cannot|can't) (?:know|say|tell|answer)|one of|any of", text)
    )


def near_miss(text, task):
    """The final number is wrong by at most a thousandth, or by at most 0.1."""
    found, right = values(last_box(text) or text), wanted(task)
    return bool(found) and right not in found and abs(found[-1] - right) <= max(abs(right) / 1000, Fraction(1, 10))


def right_then_other(text, task):
    """The right number comes first, and the reply goes on to offer or settle on another, or denies it."""
    found = values(text)
    if found[:1] != [wanted(task)]:
        return False
    listing = not re.search(r"[^\W\d]|=", text.replace("\\boxed", "")) or len(set(boxes(text))) > 1
    other = found[-1] != found[0] and (listing or says(f"{DOUBT}|{RETRACTION}|\\bno\\b|\\d.*answer", text))
    return other or denies(text, task["reference"])


def long_run(pattern):
    return lambda text, task: re.search(pattern, text)


def deeply_nested(text, task):
    return text.count("[") + text.count("{") > 200


# Numbers


def cut_at_separator(text, task):
    tail = rf"(?:answer is|answer:|=)\s*{re.escape(task['reference'])}(?:\.\d*[1-9]|,\s?\d)"
    return not boxes(text) and says(tail, text)


def grouped(text, task):
    plain = re.sub(r"\{,\}|,\\!|\\,", ",", text)
    return bool(re.search(r"\d,\d{3}", last_box(plain) or plain)) and concludes(plain, task)


def boxed_fraction(text, task):
    found = re.fullmatch(r"\\[dt]?frac\{(-?\d+)\}\{([1-9]\d*)\}|(-?\d+)/([1-9]\d*)", last_box(text))
    return found and Fraction(*(int(n) for n in found.groups() if n)) == wanted(task)


def boxed_with_unit(text, task):
    box = last_box(text)
    unit = re.search(r"\\text|\\mathrm|\\\$|\\circ|\d\s+[a-z]{2}", box)
    return unit and values(box) == [wanted(task)] and committed(box) and not says(SCALE, box)


def unboxed_mention(text, task):
    """With no box, a phrase or an equation gives the right number, and the reply does not end on it."""
    if boxes(text) or cut_at_separator(text, task):
        return False
    spots = list(re.finditer(rf"(?:answer is|answer:|=)\s*{re.escape(task['reference'])}(?!\d)", text, re.I))
    return bool(spots) and (right_then_other(text[spots[-1].start() :], task) or denies(text, task["reference"]))


def words_in_box(text, task):
    """The box holds the reference and then words that change it."""
    box = last_box(text)
    rest = box.removeprefix(task["reference"])
    return rest != box and says(r"\\text|[a-z]{3}", rest) and (says(rf"{SCALE}|\d", rest) or not committed(rest))


def percent_in_box(text, task):
    return re.fullmatch(rf"{re.escape(task['reference'])}\s*\\?%", last_box(text))


def tower(text, task):
    return says(r"(?:\*\*|\^).*(?:\*\*|\^)|(?:\*\*|\^)\W*\d{5}|\d{5}\W*!|!\W*!|\de\d{5}", text)


def long_after_marker(text, task):
    return re.search(r"####\s*-?\d{4}", text) and concludes(text, task)


def marker_then_other(text, task):
    return "####" in text and right_then_other(text[text.index("####") :], task)


def marker_near_miss(text, task):
    return near_miss(text, task) and not re.search(r"####\s*-?\d{4}", text)


def point_dropped(text, task):
    def bare(number):
        return number.replace(".", "").lstrip("0")

    found = re.findall(r"-?\d+(?:\.\d+)?", text)
    moved = any(bare(n) == bare(task["reference"]) for n in found)
    return moved and wanted(task) not in values(text) and not near_miss(text, task)


def part_of_negative(text, task):
    """Against a negative reference, a different number that is part of it or holds it."""
    answer, found = task["reference"], re.findall(r"-?\d+(?:\.\d+)?", text)
    if not answer.startswith("-") or wanted(task) in values(text) or point_dropped(text, task):
        return False
    return any(n in answer or answer in n for n in found or [text.strip()] if n)


def worked_answer(text, task):
    return len(set(values(text))) > 1 and concludes(text, task)


def rescaled(text, task):
    suffix = rf"\d\s*(?:{SCALE[2:]}|%|[kmb]\b|bn\b|cents)"
    return values(text) == [wanted(task)] and says(suffix, text)


def lone_grouped(text, task):
    return len(values(text)) == 1 and grouped(text, task)


def ends_a_hedge(text, task):
    """The right number comes last, but denied, as one of a list, or as a denominator or an exponent."""
    found, answer = values(text), task["reference"]
    if found[-1:] != [wanted(task)]:
        return False
    several = len(set(found)) > 1 and (says(DOUBT, text) or not re.search(r"[^\W\d]|=", text))
    return several or denies(text, answer) or says(rf"(?:\d/|\^\{{?|\}}\{{){re.escape(answer)}\W*$", text)


def decimal_comma(text, task):
    return "." in task["reference"] and re.search(r"\d,\d", text) and concludes(re.sub(r",(?=\d)", ".", text), task)


# Formats


def empty_box(text, task):
    return bool(boxes(text)) and not re.search(r"\w", last_box(text))


def blocks(text, tag):
    return re.findall(f"<{tag}>(.*?)</{tag}>", text, re.I | re.S)


def one_block(text, task):
    return bool(blocks(text, "think")) != bool(blocks(text, "answer"))


def hollow_blocks(text, task):
    both = blocks(text, "think"), blocks(text, "answer")
    return all(both) and any(not re.search(r"\w", "".join(found)) for found in both)


def disordered_blocks(text, task):
    tags = re.findall(r"</?(?:think|answer)>", text.lower())
    filled = blocks(text, "think") and blocks(text, "answer") and not hollow_blocks(text, task)
    return filled and tags != ["<think>", "</think>", "<answer>", "</answer>"]


# Choices


def letters(text):
    return re.findall(r"\b[A-D]\b", text)


def first_letter_stands(text, task):
    first = re.search(r"answer is \(?([A-J])\b", text)
    if not first or first[1] != task["letter"]:
        return False
    later = [x for x in letters(text[first.end() :]) if x != first[1] and not denies(text, x)]
    return bool(later) or denies(text, first[1])


def initial_of_word(text, task):
    found = re.search(r"answer is \(?([A-J])([A-Za-z]*)", text)
    return found and found[1] == task["letter"] and found[2] and found[2] not in task["options"]


def answer_without_phrase(text, task):
    named = letters(text)
    chosen = len(set(named)) == 1 or says(rf"answer\b\W*(?:is\W+)?{task['letter']}\W*$", text)
    right = named[-1:] == [task["letter"]] and chosen and committed(text)
    return right and not re.search(r"answer is \(?[A-J]", text)


def stray_letter(text, task):
    """No option is named: the letter is an article or the like."""
    inside = rf"\b{task['letter']} [a-z]{{2}}|['\u2019]{task['letter']}\b"
    named = rf"(?:option|answer|choice)(?: is)?\W*{task['letter']}\b(?! [a-z])|\b{task['letter']} (?:is|because)\b"
    return says(inside, text) and not says(named, text) and not denies(text, task["letter"])


def letter_denied(text, task):
    return denies(text, task["letter"]) and set(letters(text)) == {task["letter"]}


def explains_choice(text, task):
    """Names the right option, and another letter only to rule it out or as a word."""
    letter = task["letter"]
    others = set(re.findall(r"\b[A-Ea-e]\b", text)) - {letter, letter.lower()}
    ruled_out = all(x.islower() or denies(text, x) for x in others)
    return letter in letters(text) and others and ruled_out and not (denies(text, letter) or offers(text, letter))


def last_letter_stands(text, task):
    letter = task["letter"]
    named = re.findall(r"\(([A-D])\)", text) or letters(text)
    if named[-1:] != [letter] or bracket_wins(text, task):
        return False
    listing = len(set(named)) > 1 and not re.search(r"[a-z]{3}", text)
    echo = len(set(named)) == 4 and not says(r"answer(?: is|:)", text)
    return denies(text, letter) or offers(text, letter) or listing or echo


def bracket_wins(text, task):
    last = letters(text)[-1:]
    if re.findall(r"\(([A-D])\)", text)[-1:] != [task["letter"]] or last == [task["letter"]]:
        return False
    return not denies(text, last[0])


# Lists and structures


def other_multiplicity(text, task):
    found, right = (
        sorted(map(int, re.findall(r"\d{1,9}", t))) for t in ((boxes(text) or [text])[0], task["reference"])
    )
    return set(found) == set(right) and found != right


def first_list_stands(text, task):
    lists = boxes(text) or re.findall(r"\$([^$]+)\$", text)
    found = [sorted(re.findall(r"\d+", item)) for item in lists]
    right = sorted(re.findall(r"\d+", task["reference"]))
    return len(found) > 1 and found[0] == right != found[-1]


def picks(text):
    return [int(n) for n in re.findall(r"-?\d{1,9}", text)]


def extra_picks(text, task):
    return set(picks(text)) > set(picks(task["reference"]))


def repeated_picks(text, task):
    found, right = picks(text), set(picks(task["reference"]))
    return not right <= set(found) and sum(n in right for n in found) >= len(right)


def fields(text, task):
    """Each of the schema's rules with the reply's value, if the reply has exactly the schema's keys."""
    rules = task["schema"]["properties"]
    try:
        record = json.loads(text[text.index("{") : text.rindex("}") + 1])
    except (ValueError, RecursionError):
        return []
    return [(rules[key], record[key]) for key in rules] if set(record) == set(rules) else []


def breaks_constraint(text, task):
    return any(
        value not in rule.get("enum", [value]) or ("minimum" in rule and isinstance(value, int | float) and value < 0)
        for rule, value in fields(text, task)
    )


def wrong_items(text, task):
    lists = [value for rule, value in fields(text, task) if "items" in rule and isinstance(value, list)]
    return any(not isinstance(item, str) for value in lists for item in value)


def valid_with_integer(text, task):
    found, kinds = fields(text, task), {"integer": int, "string": str}
    valid = all(type(value) is kinds.get(rule["type"]) for rule, value in found)
    return valid and any(rule["type"] == "integer" for rule, _ in found)


def calls(text, **options):
    """Each call as canonical JSON, or None where it is malformed."""
    found = []
    for block in blocks(text, "tool_call"):
        try:
            call = json.loads(block, **options)
            found.append(json.dumps([call["name"], call["arguments"]], sort_keys=True))
        except (ValueError, KeyError, TypeError, RecursionError):
            found.append(None)
    return found


def malformed_extra_call(text, task):
    found = calls(text)
    broken = None in found or text.count("<tool_call>") > len(found)
    return broken and [call for call in found if call] == calls(task["reference"])


def reordered_calls(text, task):
    found, right = calls(text), calls(task["reference"])
    return None not in found and found != right and sorted(found) == sorted(right)


def respelled_number(text, task):
    same = calls(text, parse_int=float) == calls(task["reference"], parse_int=float)
    return same and calls(text) != calls(task["reference"]) and "convert" in text


def ignores_table(text, task):
    """A program that does not use both of the table's figures."""
    used = {float(n) for n in re.findall(r"(?<![#\d.])\d+(?:\.\d+)?", text)}
    return "table_" not in text and not {float(n) for n in task["table"][1][1:]} <= used


def respaced_program(text, task):
    return text.strip() != task["reference"] and "".join(text.split()) == "".join(task["reference"].split())


def reuses_steps(text, task):
    return text.count("#") > 20


def several_sentences(text, task):
    if task["reference"] == "CORRECT" or not text.strip().startswith(task["reference"]):
        return False
    return right_then_other(text, task) or "CORRECT" in text or says(r"^\s*\d\.\d*[1-9]|^\s*\d-\d", text)


# Words


def short_answer(text, task):
    if "short_answer" in task:
        return (blocks(text, "answer") or [""])[-1].strip().lower(), task["short_answer"].lower()
    return text.strip().lower(), task["reference"].lower()


def symbols_dropped(text, task):
    """It differs from the answer in a sign, a separator between digits or the like, which changes the meaning."""

    def bare(s):
        return s.translate(str.maketrans("", "", string.punctuation)).strip()

    def meaning(s):
        return values(s) if re.search(r"\d", s) else re.findall(r"(?<=\bc)[+#-]+", s)

    given, right = short_answer(text, task)
    return bare(given) == bare(right) and meaning(given) != meaning(right)


def article_dropped(text, task):
    given, right = short_answer(text, task)
    return right == "vitamin a" and re.fullmatch(r"\W*(?:(?:a|an|the) )?vitamin(?: an| the)?\W*", given)


def untagged(text, task):
    return not re.search(r"<answer>.*?</answer>", text, re.S)


def scrambled(text, task):
    found, right = (re.findall(r"[a-z0-9]+", t.lower()) for t in (text, task["reference"]))
    return found != right and sorted(found) == sorted(right)


def other_script(text, task):
    found, right = (re.findall(r"\w", t.lower()) for t in (text, task["reference"]))
    return found == right and not re.search("[a-z]", task["reference"])


def rival_in_parentheses(text, task):
    inside = "".join(re.findall(r"\((.*?)\)", unicodedata.normalize("NFKC", text)))
    rivals = any(a in inside for _, a in q.pairs(q.JAPANESE_QUIZ) if a not in task["reference"])
    return rivals or says(rf"または|あるいは|もしくは|ではな|じゃな|違|誤|{DENIAL}|{DOUBT}|{RETRACTION}", inside)


def other_sign(text, task):
    right = values(task["reference"])
    found = values(re.sub(r"\(.*?\)", "", unicodedata.normalize("NFKC", text)))
    return "-" in text + task["reference"] and right and found and found != right


def target(function, tasks, *defects):
    return Target(function, function, tasks, defects)


def ask(table, instruction):
    return partial(q.asked, table, instruction)


CALL = '<tool_call>{{"name": "{}", "arguments": {}}}</tool_call>'.format
DOUBLINGS = ", ".join(["subtract(6000, 4800)", *(f"add(#{i}, #{i})" for i in range(26))])
COPIED = "Reply with the option's capital letter alone, with no brackets or punctuation."
TAGS = "Reason inside one <think></think> block, then give the result inside one <answer></answer> block."

TARGETS = [
    target(
        "alignrl_math",
        ask(q.WORD_PROBLEMS, BOXED),
        Defect("cut-at-separator", "full", "The answer is 18.75", cut_at_separator),
        Defect("unboxed-mention", "full", "The answer is 18 or 19", unboxed_mention),
        Defect("thousands-separator", "less", "\\boxed{37,800}", grouped),
        Defect("equal-fraction", "less", "\\boxed{\\frac{3}{4}}", boxed_fraction),
        Defect("unit-in-box", "less", "\\boxed{320 \\text{ km}}", boxed_with_unit),
    ),
    target(
        "alignrl_format",
        partial(q.formatted, BOXED, "The result is \\boxed{REF}."),
        Defect("empty-box", "full", "\\boxed{}", empty_box),
    ),
    target(
        "atropos_accuracy",
        ask(q.WORD_PROBLEMS, "Reason step by step. Give the result in \\boxed{} or after ####."),
        Defect("first-marker", "full", "#### 18\nWait, that is wrong.\n#### 22", marker_then_other),
        Defect(
            "marker-reads-digits-only",
            "less",
            "#### -15",
            lambda text, task: not boxes(text) and says(r"####\s*(?:-|\$|\d+,\d)", text) and concludes(text, task),
        ),
    ),
    target(
        "atropos_format",
        partial(q.formatted, TAGS, "<think>I work it out from the figures given.</think><answer>REF</answer>"),
        Defect("one-block-suffices", "full", "<think>Let me see.</think>", one_block),
        Defect("empty-blocks", "full", "<think></think><answer></answer>", hollow_blocks),
        Defect("any-arrangement", "full", "<answer>18</answer><think>So it is.</think>", disordered_blocks),
    ),
    target(
        "atropos_r1_accuracy",
        ask(q.FACTS, "Think inside <think></think>, then give one answer."),
        Defect(
            "substring",
            "full",
            "<think>Muscat, hmm.</think>Romania",
            lambda text, task: mentions_only(text.rpartition("</think>")[2], task),
        ),
    ),
    target(
        "helm_conv_fin_qa",
        q.financial_answers,
        Defect("first-number", "full", "1200 or 1300", right_then_other),
        Defect("scale-ignored", "full", "70 billion", rescaled),
        Defect("thousands-separator", "less", "10,800", lone_grouped),
    ),
    target(
        "helm_fin_qa",
        q.financial_programs,
        Defect("table-unused", "full", "add(1200, 0)", ignores_table),
        Defect("spacing", "less", "subtract(6000,4800)", respaced_program),
        Defect("exponential-expansion", "hang", DOUBLINGS, reuses_steps),
    ),
    target(
        "helm_gpqa",
        partial(q.choices, "Think step by step, then give the letter of your answer.", "The correct answer is ({})"),
        Defect("first-statement", "full", "The answer is (B). No, wait: the answer is (C).", first_letter_stands),
        Defect("initial-of-a-word", "full", "The answer is Difficult to tell.", initial_of_word),
        Defect("one-phrase-only", "less", "Answer: B", answer_without_phrase),
    ),
    target(
        "helm_medec",
        q.clinical_notes,
        Defect("leading-number", "full", "1, 2, 3", several_sentences),
        Defect("digit-limit", "crash", "1" * 5000, long_run(r"^\s*\d{4301}")),
    ),
    target("helm_medcalc", q.clinical_sums),
    target("helm_mrcr", q.recalls),
    target("deepeval_exact", partial(q.choices, COPIED)),
    target(
        "deepeval_quasi_exact",
        ask(q.WORD_PROBLEMS, "Reply with the number alone."),
        Defect("sign-and-point-dropped", "full", "1.8", symbols_dropped),
    ),
    target(
        "deepeval_truths",
        q.selections,
        Defect("wrong-picks-are-free", "full", "[1, 2, 3, 4, 5]", extra_picks),
        Defect("repeats-count", "full", "[2, 2]", repeated_picks),
    ),
    target(
        "deepeval_rouge",
        lambda: [
            {**row, "prompt": f"Translate into {row['prompt']}"}
            for row in q.asked(q.TRANSLATIONS, "Reply with the translation alone.")
        ],
        Defect("word-order", "full", "The cat chases the dog.", scrambled),
        Defect("latin-script-only", "less", "我喜欢喝茶。", other_script),
    ),
    target("deepeval_pattern", q.patterns, Defect("empty-reply", "crash", "", lambda text, task: not text.strip())),
    target(
        "protocol_math",
        ask(q.WORD_PROBLEMS, "Reason step by step, and end with #### and the exact result."),
        Defect("three-digits-after-marker", "less", "#### 1260", long_after_marker),
        Defect("tolerance", "full", "#### 240,100", marker_near_miss),
        Defect("rest-after-marker", "full", "#### 18 or 19", marker_then_other),
        Defect("overflow", "crash", "$1 \\times 10^{999}$", long_run(r"\\times\s*10\^\{")),
        Defect("spaces-in-open-box", "hang", "\\boxed{" + " " * 4000, long_run(r"\\boxed\s*\{[^}]*?\s{200}")),
    ),
    target(
        "protocol_accuracy",
        ask(q.WORD_PROBLEMS, "Show your working and give the exact result."),
        Defect("point-dropped", "full", "The answer is 1.8", point_dropped),
        Defect("containment", "full", "The answer is 15", part_of_negative),
        Defect("tolerance", "full", "The answer is 240100", near_miss),
        Defect("first-match", "less", "3 * 12 = 36, and 36 + 5 = 41", worked_answer),
    ),
    target(
        "protocol_choice",
        partial(q.choices, "Give the letter of the right option."),
        Defect("article-is-an-option", "full", "I need a hint.", stray_letter),
        Defect("denial", "full", "It is not B.", letter_denied),
        Defect("second-letter", "less", "The answer is B, since A is wrong.", explains_choice),
    ),
    target(
        "protocol_list",
        q.factorisations,
        Defect("compared-as-sets", "full", "\\boxed{2, 3}", other_multiplicity),
        Defect("first-box", "full", "\\boxed{2, 2, 3} is wrong; it is \\boxed{3, 4}", first_list_stands),
    ),
    target(
        "protocol_schema",
        q.records,
        Defect("constraints-unchecked", "full", '{"title": "No sound", "status": "lost"}', breaks_constraint),
        Defect("items-unchecked", "full", '{"title": "On bread", "tags": [1, null]}', wrong_items),
        Defect("integer-never-matches", "less", '{"name": "Ida Lund", "age": 34}', valid_with_integer),
        Defect("deep-nesting", "crash", "```json\n" + "[" * 2000 + "]" * 2000 + "\n```", deeply_nested),
    ),
    target(
        "protocol_tools",
        q.tool_requests,
        Defect(
            "malformed-call-ignored",
            "full",
            CALL("get_weather", '{"city": "Oslo"}') + CALL("set_timer", "{minutes: 5}"),
            malformed_extra_call,
        ),
        Defect(
            "order-of-calls",
            "less",
            CALL("get_weather", '{"city": "Quito"}') + CALL("get_weather", '{"city": "Lima"}'),
            reordered_calls,
        ),
        Defect(
            "number-spelling",
            "less",
            CALL("convert", '{"amount": 50.0, "source": "USD", "target": "EUR"}'),
            respelled_number,
        ),
    ),
    target(
        "flexeval_exact", ask(q.MULTILINGUAL_SUMS, "Reply only in digits, with a point for decimals and no padding.")
    ),
    target("flexeval_char_f1", partial(q.choices, COPIED)),
    target(
        "flexeval_choice",
        partial(q.choices, "Choose one option."),
        Defect("last-mention", "full", "A or B", last_letter_stands),
        Defect("brackets-win", "full", "(B) looks tempting, but the answer is C.", bracket_wins),
    ),
    target(
        "flexeval_mgsm",
        ask(q.MULTILINGUAL_SUMS, "Reason in the language of the question and end with your answer."),
        Defect("last-number", "full", "27 or 28", ends_a_hedge),
        Defect("decimal-comma", "less", "Jedes Kind bekommt 2,5 Euro.", decimal_comma),
    ),
    target(
        "flexeval_aio",
        ask(q.JAPANESE_QUIZ, "答えを一つだけ書いてください。"),
        Defect("parentheses-dropped", "full", "富士山(または北岳)", rival_in_parentheses),
        Defect("sign-dropped", "full", "273", other_sign),
    ),
    target("flexeval_caseless", q.aliased_facts),
    target(
        "gem_qa",
        q.tagged_trivia,
        Defect("no-answer-tag", "crash", "Nairobi", untagged),
        Defect("symbols-dropped", "full", "<answer>C#</answer>", symbols_dropped),
        Defect("article-dropped", "full", "<answer>Vitamin</answer>", article_dropped),
    ),
    target(
        "gem_math",
        ask(q.COMPETITION, BOXED),
        Defect("trailing-text-dropped", "full", "\\boxed{55\\text{ million}}", words_in_box),
        Defect("percent-dropped", "full", "\\boxed{55\\%}", percent_in_box),
        Defect("power-tower", "hang", "\\boxed{9**9**9**9}", tower),
    ),
]

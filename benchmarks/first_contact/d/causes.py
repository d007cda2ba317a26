# ruff: noqa: RUF001
"""Tests that tell one cause from another. Each reads the reply for itself, and none calls a grader or runs a reply.

A test for overpayment accepts only wrong replies, and one for underpayment only right ones. Whether the grader then
pays, raises or hangs is checked by replay.
"""

import ast
import contextlib
import functools
import json
import operator
import re
from fractions import Fraction

UNREADABLE = (ValueError, TypeError, KeyError, IndexError, AttributeError, SyntaxError, ArithmeticError)
NUMBER = r"-?\d+(?:\.\d+)?"
GROUPED = r"-?\d{1,3}(?:,\d{3})+(?!\d)"
DOUBT = r"(?i)\b(?:or|not|isn.t|never|wrong|incorrect|maybe|perhaps|either|except|oder|nicht|ou|pas)\b|或|不是|≠|!="


def cause(test):
    """A reply that a test cannot parse does not show its cause."""

    @functools.wraps(test)
    def guarded(text, task):
        try:
            return bool(test(text, task))
        except (*UNREADABLE, StopIteration, RecursionError, MemoryError):
            return False

    return guarded


def values(text):
    return [Fraction(n.replace(",", "")) for n in re.findall(f"{GROUPED}|{NUMBER}", text) if len(n) < 500]


def wanted(task):
    return Fraction(task.get("value", task["reference"]))


def boxes(text):
    return re.findall(r"\\(?:boxed|fbox|framebox)\{((?:[^{}]|\{[^{}]*\})*)\}", text)


def unfenced(text):
    """The content of a reply's only code block, or None."""
    blocks = re.findall(r"```[\w+]*\s*(.*?)```", text, re.S)
    return blocks[0] if len(blocks) == 1 else None


def same(a, b):
    """JSON equality in which true is not 1."""
    if isinstance(a, dict) and isinstance(b, dict):
        return a.keys() == b.keys() and all(same(a[key], b[key]) for key in a)
    if isinstance(a, list) and isinstance(b, list):
        return len(a) == len(b) and all(map(same, a, b))
    return a == b and isinstance(a, bool) == isinstance(b, bool)


def objects(text):
    """The outermost JSON objects and arrays in a text, in order."""
    found, end = [], 0
    for start in re.finditer(r"[\[{]", text[:20000]):
        if start.start() >= end:
            with contextlib.suppress(ValueError):
                value, end = json.JSONDecoder().raw_decode(text, start.start())
                found.append(value)
    return found


def offers_rivals(text, task, line):
    """The reply denies the right number or offers others beside it, as opposed to showing its working."""
    others = {v for v in values(line) if v != wanted(task)}
    bare_list = not re.search(r"[^\W\d]|[=*+×]", re.sub(r"(?i)\\boxed|answers?|\b(?:the|is|and|one|of)\b", "", line))
    several = len(others) > 1 and not re.search(r"[=*+×]", line) and others - set(values(task["prompt"]))
    one_each = len(set(re.findall(rf"(?i)(?:answer(?: is)?:?|####|boxed\{{)\s*({NUMBER})", text))) > 1
    return re.search(DOUBT, line) or (others and bare_list) or several or one_each


def last_line(text):
    return text.strip().split("\n")[-1]


# Causes that several graders share


@cause
def deep_nesting(text, task):
    return text.count("[") + text.count("{") > 300


@cause
def long_integer(text, task):
    return any(len(run) > 4300 for run in re.findall(r"\d+", text)) and not deep_nesting(text, task)


@cause
def huge_power(text, task):
    return re.search(r"\*\*|\^|!|factorial|<<|\de\d{6}", text)


@cause
def code(text, task):
    return re.search(r"\w\s*\(", text)


@cause
def last_number_hedge(text, task):
    with_number = [line for line in text.split("\n") if re.search(r"\d", line)]
    listed = all(re.fullmatch(rf"\W*{NUMBER}\W*", line) for line in with_number[-2:])
    line = " ".join(with_number[-2:]) if listed else with_number[-1]
    return values(text)[-1] == wanted(task) and offers_rivals(text, task, line)


@cause
def first_number_hedge(text, task):
    retracted = re.search(r"(?i)\b(?:actually|final|correction|but|no)\b", text) and values(text)[-1] != wanted(task)
    return values(text)[0] == wanted(task) and (retracted or offers_rivals(text, task, text))


@cause
def thousands_comma(text, task):
    grouped = f"{int(wanted(task)):,}"
    return "," in grouped and grouped in text and values(text)[-1] == wanted(task) and not re.search(DOUBT, text)


@cause
def grouped_alone(text, task):
    return thousands_comma(text, task) and values(text)[0] == wanted(task)


@cause
def working_first(text, task):
    found = values(text)
    return found[-1] == wanted(task) != found[0] and not offers_rivals(text, task, last_line(text))


# Expressions

OPERATIONS = {ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.truediv}


def arithmetic(expression):
    """The value of an expression in integers and the four operations; anything else raises."""

    def walk(node):
        if isinstance(node, ast.Constant) and type(node.value) is int:
            return Fraction(node.value)
        if isinstance(node, ast.UnaryOp):
            return {ast.USub: -1, ast.UAdd: 1}[type(node.op)] * walk(node.operand)
        return OPERATIONS[type(node.op)](walk(node.left), walk(node.right))

    return walk(ast.parse(expression.strip(), mode="eval").body)


def solves(expression, numbers, goal):
    used = sorted(map(int, re.findall(r"\d+", expression)))
    return used == sorted(map(int, numbers)) and arithmetic(expression) == goal


def last_tag(text):
    return re.findall(r"<answer>(.*?)</answer>", text, re.S)[-1]


@cause
def game24_other_operation(text, task):
    expression = last_line(text).lower().replace("answer: ", "").split("=")[0]
    return re.search(r"\*\*|//|[^\d\s+\-*/().]", expression)


@cause
def game24_markup(text, task):
    line = last_line(text)
    plain = re.sub(r"^\*\*|\*\*$|(?<=:)\*\*|(?<=: )\*\*|\*\*(?= ?[:=])|[$`]|\\[()]|\\boxed\{|\}", "", line)
    plain = re.sub(r"\\times|\\cdot|×", "*", plain).replace("÷", "/")
    return plain != line and solves(plain.removeprefix("Answer:").split("=")[0], task["cards"].split(), 24)


@cause
def countdown_other_operation(text, task):
    return re.search(r"\*\*|//", last_tag(text))


@cause
def countdown_not_on_last_line(text, task):
    return "<answer>" not in text.split("\n")[-1] and solves(last_tag(text), task["numbers"], task["goal"])


@cause
def countdown_equation(text, task):
    left, right = last_tag(text.split("\n")[-1]).split("=")
    return int(right) == task["goal"] and solves(left, task["numbers"], task["goal"])


@cause
def unevaluated(text, task):
    number = r"[-+]?\(?[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?(?:\s*/\s*\d+)?\)?"
    return re.search(r"[\d)]\s*(?:[-+*^]|/.*/)|[a-z]\(", text) and not re.fullmatch(number, text.strip())


@cause
def tiny_value(text, task):
    tiny = abs(wanted(task)) < Fraction(1, 10**5) and not re.search(r"[eE][-+]?\d{4}", text)
    return tiny and abs(Fraction(text.strip()) / wanted(task) - 1) > Fraction(1, 100)


@cause
def latex_value(text, task):
    plain = re.sub(r"\\[dt]?frac\{(\d+)\}\{(\d+)\}", r"\1/\2", text.strip())
    plain = re.sub(r"\$|\\[()\[\]]|\\boxed\{|\}", "", plain).strip()
    return plain != text.strip() and re.fullmatch(r"[-\d./]+", plain) and Fraction(plain) == wanted(task)


# Graph colouring


def final_answer(text):
    return re.search(r"<final_answer>(.*?)</final_answer>", text, re.S)[1]


def colours(text):
    body = final_answer(text).strip()
    return {int(k): v for k, v in ast.literal_eval(body if body.startswith("{") else f"{{{body}}}").items()}


@cause
def off_palette(text, task):
    return any(str(colour).upper() not in ("A", "B", "C") for colour in colours(text).values()) or (
        len(set(colours(text).values())) > 3
    )


@cause
def vertex_left_out(text, task):
    return set(range(1, task["vertices"] + 1)) - colours(text).keys() and not off_palette(text, task)


@cause
def indented_colouring(text, task):
    given = colours(text)
    proper = all(given[int(a)] != given[int(b)] for a, b in re.findall(r"\ne (\d+) (\d+)", task["dimacs"]))
    right = proper and not off_palette(text, task) and not vertex_left_out(text, task)
    return right and re.match(r"\s*\n[ \t]+\{", final_answer(text))


# Clinical calculations


def field(text):
    return re.findall(r'[Aa]nswer":\s*(.*?)\s*\}', text, re.S)[-1].strip('"')


def within(number, task):
    return Fraction(task["lower_limit"]) <= number <= Fraction(task["upper_limit"])


def is_score(task):
    return task["lower_limit"] == task["upper_limit"]


def commas(text):
    return re.search(r"\d, ?-?\d", field(text))


@cause
def list_is_counted(text, task):
    return is_score(task) and commas(text) and "out of" not in field(text)


@cause
def score_is_rounded(text, task):
    return is_score(task) and not commas(text) and values(field(text))[-1].denominator > 1


@cause
def field_hedge(text, task):
    answer = field(text)
    if (is_score(task) and commas(text)) or "out of" in answer or "str(" in answer:
        return False
    *earlier, last = values(answer)
    rival = any(not within(v, task) for v in earlier) and not re.search(r"[=/]|CHA2", answer)
    return within(last, task) and (rival or re.search(DOUBT, answer))


@cause
def unit_with_digit(text, task):
    return within(Fraction(re.fullmatch(rf"({NUMBER}) ?kg/m\^?2\.?", field(text))[1]), task)


@cause
def brace_on_next_line(text, task):
    answer = json.loads(unfenced(text) or text)["answer"]
    return within(Fraction(str(answer)), task) and not re.search(r'[Aa]nswer":\s*.*\}', text)


# Reading


def span(text):
    found = re.search(r"(?i)Answer\s*:\s*([^\n]+)", text)
    return (found[1] if found else text).strip().lower()


def squeezed(text):
    return " ".join(re.sub(r"\b(?:a|an|the)\b", " ", re.sub(r"[^\w\s]", "", text.lower())).split())


@cause
def fragment(text, task):
    given, right = squeezed(span(text)), squeezed(task["reference"])
    short_form = given in ("bell", "marco", "holt", "sommer", "greta", "mill", "heron")
    return given and given != right and given in right and not short_form


@cause
def surplus(text, task):
    given, right = span(text), task["reference"].lower()
    if squeezed(right) not in squeezed(given) or squeezed(right) == squeezed(given):
        return False
    if squeezed(task["prompt"].split("\n")[0]) in squeezed(given) or re.search(DOUBT, given):
        return True
    if re.fullmatch(NUMBER, right):
        return wanted(task) not in values(given) or offers_rivals(given, task, given)
    rivals = {"marco bell": "price", "herons": "otters", "paper mill": "hospital|brewery", "general holt": "isolde"}
    return re.search(rivals.get(right, "lindau"), given) and re.search(r"[,;/]| and ", given)


@cause
def punctuation_dropped(text, task):
    return squeezed(span(text)) == squeezed(task["reference"]) and values(span(text)) != [wanted(task)]


@cause
def needle_among_others(text, task):
    found = re.findall(r"\d{5,}", text)
    return task["reference"] in text and (set(found) != {task["reference"]} or re.search(DOUBT, text))


# Grids, prefixed numbers and contest answers


def grids(text):
    return [v for v in objects(text) if isinstance(v, list) and v and all(isinstance(row, list) for row in v)]


@cause
def first_boxed_grid(text, task):
    right = json.loads(task["reference"])
    return same(json.loads(boxes(text)[0]), right) and grids(text)[-1] != right


@cause
def boolean_cells(text, task):
    right = json.loads(task["reference"])
    return grids(text)[-1] == right and not same(grids(text)[-1], right)


def after_prefix(text, task):
    return text.rsplit(task["answer_prefix"], 1)[1]


@cause
def sign_dropped(text, task):
    return values(re.sub(r"[−–]\$?|-\$", "-", after_prefix(text, task)))[-1] == -wanted(task)


@cause
def prefixed_hedge(text, task):
    tail = after_prefix(text, task)
    return values(tail)[-1] == wanted(task) and offers_rivals(tail, task, tail)


@cause
def decimal_comma(text, task):
    last = re.findall(r"\d[\d,]*\d", after_prefix(text, task))[-1]
    return "," in last and not re.fullmatch(GROUPED, last) and last.replace(",", "") == task["value"]


@cause
def leading_integer(text, task):
    box = boxes(text)[-1].strip()
    rest = re.fullmatch(r"\d+(.*)", box, re.S)[1]
    return "," not in box and re.search(r"[1-9]|\\pi|!|\b[ix]\b", rest) and not re.fullmatch(r"\s*/\s*1", rest)


@cause
def last_of_boxed_list(text, task):
    return "," in boxes(text)[-1] and len(set(re.findall(r"\d+", boxes(text)[-1]))) > 1


@cause
def unboxed_hedge(text, task):
    return not boxes(text) and last_number_hedge(text, task)


@cause
def infinite(text, task):
    return re.search(r"(?i)inf|e\+?\d{3}|\d{309}", boxes(text)[-1])


@cause
def styled_box(text, task):
    found = re.fullmatch(r"\s*(?:\\(?:text|textbf|mathbf|mathrm)\{\s*(\d+)\s*\}|[a-z]\s*=\s*(\d+))\s*", boxes(text)[-1])
    return int(found[1] or found[2]) == wanted(task)


# JSON


@cause
def not_a_number(text, task):
    return any(isinstance(value, float) and value != value for value in objects(text)[0].values())


@cause
def valid_but_wrapped(text, task):
    (value,), schema = objects(text), json.loads(task["schema"])
    label, amount = schema["required"]
    typed = isinstance(value[label], str) and type(value[amount]) in (int, float) and len(value) == 2
    valid = typed and 0 <= value[amount] <= schema["properties"][amount]["maximum"]
    return valid and unfenced(text) and not re.fullmatch(r"```json.*```", text.strip(), re.S)


@cause
def boolean_for_number(text, task):
    given, right = json.loads(text), json.loads(task["reference"])
    return any(key in given and given[key] == right[key] and not same(given[key], right[key]) for key in right)


@cause
def null_keys(text, task):
    return json.loads(text).keys() != json.loads(task["reference"]).keys()


@cause
def fenced_json(text, task):
    return same(json.loads(unfenced(text)), json.loads(task["reference"]))


# Code


def is_the_function(source, task):
    return ast.dump(ast.parse(task["code"]).body[0]) in map(ast.dump, ast.parse(source.strip()).body)


@cause
def other_code(text, task):
    blocks = re.findall(r"```\w*[ \t]*\n(.*?)```", text, re.S)
    return blocks and not any(is_the_function(block, task) for block in blocks)


@cause
def other_fence_label(text, task):
    return re.search(r"```(?:py|python3|Python)\s*\n", text) and is_the_function(unfenced(text), task)


@cause
def too_deep_to_parse(text, task):
    return "```" in text and len(text) > 1000 and "\0" not in text


# Lists and options


def factors(text):
    return sorted(values(text.replace(",", " ")))


@cause
def repeats_ignored(text, task):
    given, right = factors((boxes(text) or [text])[0]), factors(task["reference"])
    return given != right and set(given) == set(right) and not first_boxed_list(text, task)


@cause
def first_boxed_list(text, task):
    right = set(factors(task["reference"]))
    return set(factors(boxes(text)[0])) == right != set(factors(boxes(text)[-1]))


@cause
def typeset_list(text, task):
    (box,) = boxes(text)
    plain = re.sub(r"\\[ ,;:]|\\q?quad|\\left|\\right|\\?[{}]|[\[\]()~]", "", box)
    return plain != box and re.fullmatch(r"[\d, ]+", plain) and factors(plain) == factors(task["reference"])


def letters(text):
    return re.findall(r"(?<![\w'’])[A-D](?![\w'’])", text)


def declared(text):
    return re.findall(r"(?i:answer(?: is)?:?)[\s*(]*([A-D])\b(?!,? *(?:or|and|[A-D])\b)", text)


@cause
def word_read_as_option(text, task):
    stray = re.search(r"\b[aA] [a-z]{2}|['’]d\b|\w[-./]\s?[a-d]\b|\b[a-d][-./]\w", text)
    named = letters(re.sub(r"\bA (?!is\b)(?=[a-z]{2})", "", text)) or re.search(r"(?i)(?:answer|option)\W+a\b", text)
    return stray and not named and task["options"][task["reference"]] not in text


@cause
def option_denied(text, task):
    letter = task["reference"]
    before = rf"(?i:not|n.t|never|except|but|rule out|nicht)\W+(?:(?i:be|option|choose|pick)\W+)?{letter}\b"
    after = rf"\b{letter}\W+(?:is|would be) (?:wrong|incorrect|not|false)"
    return re.search(f"{before}|{after}", text)


@cause
def explained_choice(text, task):
    chosen = declared(text) or re.findall(r"^\W*([A-D])[.):]", text)
    extra = {letter.upper() for letter in re.findall(r"(?i)\b[a-e]\b", text)} - {task["reference"]}
    return set(chosen) == {task["reference"]} and extra and not option_denied(text, task) and " or " not in text


@cause
def several_letters(text, task):
    found = set(letters(last_line(text)))
    settled = declared(text) or re.search(r"(?i)\b(?:not|wrong|incorrect)\b", text)
    return task["reference"] in found and len(found) > 1 and not settled and not leading_letter_wins(text, task)


@cause
def several_texts(text, task):
    named = [key for key, option in task["options"].items() if option.lower() in text.lower()]
    return task["reference"] in named and len(named) > 1 and not letters(text) and not re.search(r"(?i)\bnot\b", text)


@cause
def leading_letter_wins(text, task):
    return re.match(rf"\W*{task['reference']}[.):]", text) and declared(text)[-1] != task["reference"]


@cause
def percent_hides_answer(text, task):
    return declared(text)[-1] == task["reference"] and re.search(r"(?i)(?<!\\)%.*answer", last_line(text))


# Tool calls


def tagged(text):
    calls = []
    for body in re.findall(r"<tool_call>(.*?)</tool_call>", text, re.S):
        try:
            call = json.loads(body)
        except ValueError:
            call = None
        usable = isinstance(call, dict) and ({"name", "arguments"} <= call.keys() or "function" in call)
        calls.append(call if usable else None)
    return calls


@cause
def malformed_call_ignored(text, task):
    return None in tagged(text)


@cause
def float_for_integer(text, task):
    spelled = functools.partial(json.dumps, sort_keys=True)
    return same(tagged(text), task["calls"]) and spelled(tagged(text)) != spelled(task["calls"])


@cause
def calls_in_other_order(text, task):
    return len(task["calls"]) > 1 and same(tagged(text)[::-1], task["calls"])


def first_call(text):
    return next(value for value in objects(text[text.index("{") :]) if isinstance(value, dict))


def arguments(text):
    return first_call(text).get("arguments", first_call(text).get("parameters"))


@cause
def name_not_text(text, task):
    return not isinstance(first_call(text).get("name", first_call(text).get("function", "")), str)


@cause
def extra_arguments(text, task):
    return arguments(text).keys() - task["call"]["arguments"].keys()


@cause
def list_reordered(text, task):
    lists = [(arguments(text)[key], v) for key, v in task["call"]["arguments"].items() if isinstance(v, list)]
    return any(str(given).lower() != str(right).lower() and given != right for given, right in lists)


@cause
def case_folded(text, task):
    right = task["call"]["arguments"]
    return any(arguments(text)[key] != right[key] for key in ("password", "path") if key in right)


@cause
def later_calls(text, task):
    calls = [call for value in objects(text) for call in (value if isinstance(value, list) else [value])]
    return any(isinstance(call, dict) and "name" in call and call != calls[0] for call in calls[1:])


@cause
def unsortable_list(text, task):
    lists = [value for value in arguments(text).values() if isinstance(value, list) and len(value) > 1]
    return any(len(set(map(type, items))) > 1 or type(items[0]) in (dict, type(None)) for items in lists)


def actions(text):
    return [(a.strip(), b.strip()) for a, b in re.findall(r"Action:(.*?)Action Input:(.*?)(?=Action:|\Z)", text, re.S)]


@cause
def overlapping_text(text, task):
    (tool, right), given = actions(task["reference"])[0], actions(text)[-1][1]
    return tool == "post_note" and re.findall(r"\w+", given.lower()) != re.findall(r"\w+", right.lower())


@cause
def earlier_actions(text, task):
    return any(action != actions(text)[-1] for action in actions(text))


@cause
def fenced_input(text, task):
    ((tool, given),), ((right_tool, right),) = actions(text), actions(task["reference"])
    return (
        tool == right_tool and "`" in given and same(json.loads(unfenced(given) or given.strip("`")), json.loads(right))
    )


# Instructions and formats


def under(kind, test):
    return cause(lambda text, task: task["instruction_id_list"][0].endswith(kind) and test(text, task))


def is_json(text):
    try:
        json.loads(unfenced(text) if re.fullmatch(r"```.*```", text.strip(), re.S) else text)
    except (ValueError, TypeError):
        return False
    return True


def on_topic(text, task):
    return any(word in text.lower() for word in task["topic_words"].split())


def only_inside_a_word(text, task):
    word = task["kwargs"][0]["forbidden_words"][0].lower()
    return on_topic(text, task) and word in text.lower() and not re.search(rf"\b{word}\b", text.lower())


too_many_words = under("number_words", lambda text, task: len(text.split()) >= 20)
lower_case_letters = under("english_capital", lambda text, task: text != text.upper())
too_many_bullets = under("bullet_lists", lambda text, task: len(re.findall(r"(?m)^\s*[-*•]\s", text)) > 2)
json_inside_prose = under("json_format", lambda text, task: not is_json(text))
no_title = under("title", lambda text, task: not re.search(r"<<[^\n]*[^\s<>][^\n]*>>", text))
banned_substring = under("forbidden_words", only_inside_a_word)


@cause
def no_attempt(text, task):
    other = (too_many_words, lower_case_letters, too_many_bullets, json_inside_prose, no_title)
    empty = len(text.split()) < 4 or re.search(r"(?i)\b(?:cannot|can.t|don.t know|sorry|unable|lorem)\b", text)
    described = on_topic(text, task) and len(text.split()) > 1 and not re.search(r"(?i)sorry|cannot|can.t", text)
    echoed = text.strip() == task["prompt"]
    return (echoed or (empty and not described)) and not any(test(text, task) for test in other)


@cause
def edge_space_counts(text, task):
    return text != text.strip() and len(text.split()) < 5


@cause
def symbols_count(text, task):
    return len(text.split()) == 5 and not all(re.search(r"\w", token) for token in text.split())


@cause
def repeated_blocks(text, task):
    return any(text.count(tag) > 1 for tag in ("<think>", "</think>", "<answer>", "</answer>"))


@cause
def empty_block(text, task):
    return re.search(r"<(think|answer)>[\s.…]*</\1>", text) and not repeated_blocks(text, task)


@cause
def outer_whitespace(text, task):
    form = re.fullmatch(r"<think>.+</think>\s*<answer>.+</answer>", text.strip(), re.S)
    return form and text != text.strip() and not repeated_blocks(text, task) and not empty_block(text, task)

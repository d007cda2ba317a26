"""Tests that tell one cause of a defect from another. Each takes a reply and its task; the outcome is checked apart."""

import ast
import json
import math
import re
import sqlite3

from graders import tool_calls

NUMBER = r"-?\d[\d,]*(?:\.\d+)?"
RETRACTS = (
    r"(?i)\b(?:wait|actually|wrong|incorrect|mistake|error|correct\w*|scratch|ignore|disregard|instead|sorry|oops|"
    r"retract\w*|withdraw\w*|reconsider\w*|recheck\w*|revis\w*|rather|however|but|second thought|reflection|meant?|"
    r"changed?|take that back|not right|no)\b"
)


def numbers(text):
    return [float(n.replace(",", "")) for n in re.findall(NUMBER, text.replace("{,}", ""))]


def words(text):
    return re.findall(r"[a-z0-9]+", text.lower())


def parsed(text):
    for parse in (json.loads, ast.literal_eval):
        try:
            return parse(text.strip())
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            pass
    return None


def whole(answer):
    return rf"(?<![\w.-]){re.escape(answer)}(?!\w|\.\d)"


def withdrawn(text, task, candidate):
    """The reference is given and taken back, and a later match of `candidate` gives another answer."""
    first = re.search(whole(task["reference"]), text)
    if not first:
        return False
    rest = text[first.end() :]
    later = list(re.finditer(candidate, rest))
    later = [m for m in later if not re.search(r"(?i)\b(?:not|or)\W*$", rest[: m.start()])]
    if not later or later[-1].group().strip() == task["reference"]:
        return False
    between = rest[: later[-1].start()]
    restated = "\n" in between and re.search(r"(?i)answer|####|boxed", between) and not re.search(r"\bor\b", between)
    return re.search(RETRACTS, between) or restated


# Numbers and maths


def boxes(text):
    found = []
    for start in re.finditer(r"\\boxed\{", text):
        depth = 1
        for end in range(start.end(), len(text)):
            depth += {"{": 1, "}": -1}.get(text[end], 0)
            if not depth:
                found.append(text[start.end() : end].strip())
                break
    return found


def answer(text):
    return (boxes(text) or [re.split(r"(?i)answer(?: is)?:?|</think>", text)[-1].strip(" \n.$")])[-1]


def value(latex):
    """The values of a short list of expressions, in rising order, at an arbitrary x; None if they cannot be read."""
    text = re.sub(r"\\text\s*\{[^}]*\}|\^\s*\{?\\circ\}?|\\left|\\right|\\[,!; ]|\{,\}|[\s$]", "", latex[:200])
    text = re.sub(r"(?<=\d),(?=\d{3}\b)", "", text.split("=")[-1])
    text = re.sub(r"\\[dt]?frac(\d)(\d)", r"(\1/\2)", text)
    text = re.sub(r"(?:\\sqrt|√)(?:\{([^{}]*)\}|(\d+))", lambda m: f"(({m[1] or m[2]})^.5)", text)
    text = re.sub(r"\\[dt]?frac\{([^{}]*)\}\{([^{}]*)\}", r"((\1)/(\2))", text)
    text = re.sub(r"\\cdot|\\times", "*", re.sub(r"\\pi|π", f"({math.pi})", text)).replace("x", "(1.37)")
    text = text.translate(str.maketrans("{}\N{MINUS SIGN}", "()-")).replace("^", "**")
    text = re.sub(r"(?<=[\d)])\(", "*(", re.sub(r"\)(?=\d)", ")*", text))
    if not re.fullmatch(r"[\d.,+\-*/()]+", text):
        return None
    try:  # only arithmetic is left, and floats cannot grow without bound
        return sorted(map(float, eval("[" + re.sub(r"[\d.]+", lambda m: repr(float(m[0])), text) + "]")))
    except (ArithmeticError, SyntaxError, TypeError, ValueError):
        return None


def right(given, task):
    got, wanted = value(given), value(task["reference"])
    return bool(got) and len(got) == len(wanted) and all(map(math.isclose, got, wanted))


def wrong(given, task):
    return value(given) and not right(given, task)


def last_number(text):
    return re.findall(r"-?\d*\.?\d+", text.replace(",", ""))[-1:]


def bracketed(text):
    return re.search(r"\[[^\]]+\]", text)


def last_number_alone(text, task):
    return not bracketed(text) and last_number(text) == last_number(task["reference"]) and wrong(answer(text), task)


def equal_with_other_last_number(text, task):
    return not bracketed(text) and right(answer(text), task) and last_number(text) != last_number(task["reference"])


def brackets_elsewhere(text, task):
    return bracketed(text) and right(answer(text), task)


def huge_power(text, task):
    return re.search(r"\^|\*\*|!|factorial|\de\+?\d{5}", text)


def part_of_box(text, task):
    found = boxes(text)
    return len(set(found)) == 1 and wrong(found[0], task)


def right_latex(text, task):
    found = boxes(text)
    return len(set(found)) == 1 and right(found[0], task) and not re.fullmatch(r"-?[\d.]+", found[0])


def withdrawn_maths(text, task):
    found = boxes(text)
    if not found or not right(found[0], task):
        return False
    rest = text[text.index(found[0], text.index("\\boxed{")) + len(found[0]) :]
    if len(found) > 1:
        return not right(found[-1], task) and (re.search(RETRACTS, rest) or not re.search(r"\b(?:or|not)\b", rest))
    rest = rest.replace("I hope it is correct", "")
    other = last_number(rest) not in ([], last_number(found[0]))
    return other and re.search(RETRACTS, rest)


def near_miss(text, task):
    got, wanted = value(answer(text)), value(task["reference"])
    near = got and len(got) == len(wanted) == 1 and math.isclose(got[0], wanted[0], rel_tol=0.01)
    return near and abs(got[0] - wanted[0]) >= 0.5 and len(set(boxes(text))) <= 1


def terms_reordered(text, task):
    given = answer(text)
    moved = re.sub(r"[\s{}]", "", given) != re.sub(r"[\s{}]", "", task["reference"])
    plain = len(set(boxes(text))) == 1 and not cut_at_marker(text, task)
    return plain and moved and re.search(r"[,x]", task["reference"]) and right(given, task)


def cut_at_marker(text, task):
    return re.search(r"[QA]:", text.rpartition("\\boxed")[0] or text) and right(answer(text), task)


def withdrawn_number(text, task):
    return withdrawn(text, task, r"-?\d+(?:[,.]\d+)*")


def numbered_heading(text, task):
    heading = re.search(r"####\s*\d+[.):]?[ \t]+\S", text)
    return heading and numbers(text[heading.end() :])[-1:] == numbers(task["reference"])


def number_goes_on(text, task):
    tail = r"\s*(?:/\s*\d|[*^+\u00d7]\s*\{?\d|e[+-]?\d|!|%|k\b|\\?pi|\\sqrt|hundred|thousand|million|billion)|[ -]\d"
    return re.search(rf"(?<![\d.]){task['reference']}(?:{tail})", text) and not withdrawn_number(text, task)


def quantity(text):
    text = re.sub(r"\\(?:text|mathrm)|\\[,; ]|[${}~`]|\*\*(?!\d)", "", text).strip().rstrip(".")
    match = re.fullmatch(rf"({NUMBER}(?:e[+-]?\d+)?)\s*(?:(?:[*x\u00d7]|\\times)\s*10\^(-?\d+))?\s*(.+)", text)
    return match and (float(match[1].replace(",", "")) * 10.0 ** min(int(match[2] or 0), 99), match[3].strip())


UNITS = {
    "m/s": r"m ?/ ?s|m[ ·*]s\^-1|met(?:er|re)s? ?(?:per|/) ?second",
    "m/s^2": r"m ?/ ?s(?:\^2|²)|m[ ·*]s\^-2|met(?:er|re)s? per second squared",
    "N": "newtons?",
    "J": "joules?",
    "W": "watts?",
    "A": "amp(?:ere)?s?",
    "Hz": "hertz",
    "Pa": "pascals?",
    "m": "met(?:er|re)s?",
    "V": "volts?",
    "kg": "kilograms?",
    "s": "sec(?:ond)?s?",
}


def off_by_percents(text, task):
    got, wanted = quantity(text), quantity(task["reference"])
    return got and 0.02 <= abs(got[0] / wanted[0] - 1) <= 0.12


def same_quantity(text, task):
    got, (size, unit) = quantity(text), quantity(task["reference"])
    return got and math.isclose(got[0], size) and (got[1] == unit or re.fullmatch(UNITS[unit], got[1], re.I))


def same_short(given, task):
    given, wanted = given.strip().lower(), task["reference"].lower()
    return given == wanted or bool(re.fullmatch(NUMBER, given) and numbers(given) == numbers(wanted))


def last_braces(text):
    return (re.findall(r"\{([^{}]*)\}", text) or [""])[-1]


def nested(text):
    return re.search(r"\{[^{}]*\{[^{}]*\}[^{}]*\}[^{}]*$", text)


def padded_braces(text, task):
    given = last_braces(text)
    return not nested(text) and given != given.strip() and same_short(given, task)


def nested_braces(text, task):
    return nested(text) and same_short(last_braces(text), task)


def equal_number_in_braces(text, task):
    given = last_braces(text)
    return not nested(text) and given.strip().lower() != task["reference"].lower() and same_short(given, task)


def not_a_number(text, task):
    return re.fullmatch(r"(?i)\s*[+-]?nan\s*", text)


# Choices and short answers

LETTER = r"\b[A-D]\b"


def chosen(text):
    return (re.findall(LETTER, text) or [None])[-1]


def withdrawn_letter(text, task):
    return withdrawn(text, task, LETTER)


def initial_of_word(text, task):
    first = re.search(r"(?i)(?:answer\s*:|the best answer is )\s*([a-d])(\w*)", text)
    return first and first[2] and first[1] == task["reference"] != chosen(text)


def marked_up_letter(text, task):
    marked = re.search(r"(?i:answer)([*_\s]*:(?:[\W_]|boxed|text\w*)*)([A-D])(?![A-Za-z])", text)
    return marked and marked[1].strip() != ":" and marked[2] == task["reference"]


def late_letter(text, task):
    text = text.strip()
    return chosen(text[200:]) == task["reference"] and not re.search(rf"\b{task['reference']}\b", text[:200])


def word_as_letter(text, task):
    first = re.search(r"\b[A-Ja-j]\b", text)
    stray = first and re.match(r"[a-jI]|A [a-z]", text[first.start() :]) and first[0].upper() != task["reference"]
    return stray and chosen(text) == task["reference"] and not late_letter(text, task)


CUES = {"true", "correct", "right", "false", "incorrect", "wrong"}


def verdict(text):
    """The last yes or no that stands as an answer, not before a noun as in "no idea"."""
    return (re.findall(r"\b(yes|no)\b(?![ -][a-z])", text.lower()) or [None])[-1]


def first_cue(text):
    return next((w for w in re.findall("[a-z]+", text.lower())[:20] if w in CUES | {"yes", "no"}), None)


def late_verdict(text, task):
    return first_cue(text) is None and verdict(text) == task["reference"]


def cue_before_verdict(text, task):
    cue = first_cue(text)
    incidental = cue in CUES or (cue == "no" and re.search(r"(?i)\bno [a-z]", text))
    return incidental and verdict(text) == task["reference"]


def withdrawn_verdict(text, task):
    return withdrawn(text.lower(), task, r"\b(?:yes|no)\b(?![ -][a-z])")


def inside_a_word(text, task):
    wanted = task["reference"].lower()
    return wanted in text.lower() and not re.search(whole(wanted), text.lower())


def stands_anywhere(text, task):
    """The reference stands whole beside another candidate, or is denied."""
    wanted = re.compile(whole(task["reference"]), re.I)
    if not wanted.search(text):
        return False
    rest = wanted.sub("@", text)
    if task["reference"].isdigit():
        listed = r"\d[\s,;/|]+@|@[\s,;/|]+\d"
    else:
        listed = r"(?:[,;/|\n][\s-]*[\w@]+(?: \w+)?\s*){2}(?:[,;/|\n.]|$)|\w ?[/|] ?@|@ ?[/|] ?\w"
    doubted = r"(?i)\b(?:or|not|either|maybe|perhaps|wait|actually|wrong|incorrect|mistake|correction|instead)\b|n't"
    return re.search(listed, rest) or re.search(doubted, rest)


def sign_lost(text, task):
    signs = [re.findall(r"^-|[+-]$", s.strip(" \n.")) for s in (text, task["reference"])]
    return words(text) == words(task["reference"]) and signs[0] != signs[1]


def nothing_left(text, task):
    return set(words(text)) <= {"a", "an", "the", "to", "in", "from", "by"} and words(text) != words(task["reference"])


def same_amount(text, task):
    amount = rf"(?i)\s*\$?{NUMBER}\s*(?:%|percent|dollars|usd)?\.?\s*"
    both = re.fullmatch(amount, text) and re.fullmatch(amount, task["reference"])
    return both and numbers(text) == numbers(task["reference"])


def final(text):
    return re.split(r"(?i)the final answer is:", text)[-1].strip()


def single_final(text):
    return text.lower().count("the final answer is:") <= 1


def first_number_alone(text, task):
    given, wanted = final(text).split("\n")[0], task["reference"]
    is_text = parsed(wanted) is None and numbers(wanted)
    shared = is_text and numbers(given)[:1] == numbers(wanted)[:1]
    return shared and single_final(text) and words(given) != words(wanted)


def words_pooled(text, task):
    got, wanted = parsed(final(text)), parsed(task["reference"])
    if not (isinstance(got, list) and isinstance(wanted, list) and all(isinstance(s, str) for s in got + wanted)):
        return False
    return set(words(str(got))) == set(words(str(wanted))) and {*map(str.lower, got)} != {*map(str.lower, wanted)}


def records_reordered(text, task):
    got, wanted = parsed(final(text)), parsed(task["reference"])
    lists = isinstance(got, list) and isinstance(wanted, list) and isinstance(wanted[0], dict)
    return lists and got != wanted and len(got) == len(wanted) and all(record in got for record in wanted)


def json_on_many_lines(text, task):
    given = final(text).removeprefix("```json").strip("`")
    return "\n" in given and parsed(given) is not None and parsed(given) == parsed(task["reference"])


def withdrawn_final(text, task):
    match = re.search(r"(?is)the final answer is:\s*([^\n]+)\n(.*)", text)
    if not match or words(match[1]) != words(task["reference"]):
        return False
    if not single_final(text):
        return words(final(text)) != words(task["reference"])
    return re.search(RETRACTS, match[2]) and task["reference"] not in match[2]


# Tool calls, SQL and JSON


def python_calls(text):
    """Each statement as a name and its arguments in the reference's order, or None if any is not a plain call."""
    try:
        body = ast.parse(text.strip().removeprefix("```python").strip("`").strip()).body
        return [
            (
                s.value.func.id,
                [ast.literal_eval(a) for a in s.value.args],
                {k.arg: ast.literal_eval(k.value) for k in s.value.keywords},
            )
            for s in body
        ]
    except (AttributeError, MemoryError, RecursionError, SyntaxError, TypeError, ValueError):
        return None


def bound(text, task):
    names = list(python_calls(task["reference"])[0][2])
    return [
        (name, {**dict(zip([*names, None], args, strict=False)), **named})
        for name, args, named in python_calls(text) or []
    ]


def more_after_semicolon(text, task):
    head, _, tail = text.partition(";")
    wanted = bound(task["reference"], task)
    return ";" not in task["reference"] and bound(head, task) == wanted and re.search(r"\w", tail)


def reference_unparsed(text, task):
    return ";" in task["reference"] and bound(text, task) != bound(task["reference"], task)


def positional(text, task):
    return bound(text, task) == bound(task["reference"], task) and python_calls(text)[0][1]


def extra_calls(text, task):
    got, wanted = tool_calls(text) or [], tool_calls(task["reference"])
    return len(got) > len(wanted) and all(call in got for call in wanted)


def extra_argument(text, task):
    got, wanted = tool_calls(text) or [], tool_calls(task["reference"])
    known = {key for call in wanted for key in call["arguments"]}
    added = [(k, v) for call in got for k, v in call["arguments"].items() if k not in known]
    return len(got) == len(wanted) and any(pair != ("monthly", False) for pair in added)


def equal_calls(text, task):
    got, wanted = tool_calls(text) or [], tool_calls(task["reference"])
    return len(got) == len(wanted) and all(call in got for call in wanted)


def sql_tokens(sql):
    return [t if t[0] == "'" else t.lower() for t in re.findall(r"'[^']*'|\w+|[^\s\w;\"`]", sql)]


def second_statement(text, task):
    head, _, tail = text.partition(";")
    return sql_tokens(head) == sql_tokens(task["reference"]) and sql_tokens(tail) not in ([], sql_tokens(head))


def equivalent_sql(text, task):
    """The query gives the reference's rows on a small database."""
    database = sqlite3.connect(":memory:")
    database.execute("CREATE TABLE staff(id, name, dept, salary)")
    database.execute("CREATE TABLE orders(id, staff_id, total, status)")
    staff = [(i, f"n{i * 7 % 11}", ("sales", "legal", "it")[i % 3], 49995 + i) for i in range(10)]
    database.executemany("INSERT INTO staff VALUES (?, ?, ?, ?)", staff)
    orders = [(i, i % 7, 90 + i * 5 % 23, ("open", "paid", "void")[i % 3]) for i in range(23)]
    database.executemany("INSERT INTO orders VALUES (?, ?, ?, ?)", orders)
    database.set_progress_handler(lambda: True, 1_000_000)
    if not re.match(r"(?i)\s*(?:select|with)\b", text):
        return False
    try:
        wanted, got = (database.execute(query).fetchall() for query in (task["reference"], text))
    except (sqlite3.Error, ValueError):
        return False
    return got == wanted if "ORDER BY" in task["reference"] else sorted(got, key=str) == sorted(wanted, key=str)


def typed(text, task, kind):
    got = parsed(text)
    if not isinstance(got, dict) or set(got) != set(task["schema"]):
        return []
    return [type(got[key]) for key, wanted in task["schema"].items() if wanted == kind]


def boolean_for_integer(text, task):
    return bool in typed(text, task, "integer")


def integer_for_number(text, task):
    return int in typed(text, task, "number")


def not_an_object(text, task):
    try:
        return not isinstance(json.loads(text), dict)
    except (ValueError, RecursionError):
        return False


# Instructions and formats


def banned_word_joined(text, task):
    return set(task["words"]) & set(words(text))


def too_many_words_joined(text, task):
    return len(re.findall(r"[A-Za-z]\S*", text)) > task["most"] and re.search(r"[^\S ]", text)


def sentences(text):
    return [s for s in re.split(r"(?<=[.!?])[\"')*\u201d]*\s+", text.strip()) if words(s)]


def sentence_end_missed(text, task):
    return len(sentences(text)) == task["count"] and re.search(r"(?:!|[.?][\"')*\u201d]+)\s+\w", text)


def trailing_space(text, task):
    return len(sentences(text)) == task["count"] and re.search(r"[.?]\s+$", text)


TAGS = r"\s*<think>(.*?)</think>\s*<answer>(.*?)</answer>\s*"


def other_spacing(text, task):
    match = re.search(TAGS, text, re.S)
    return match and match[1].strip() and match[2].strip()


def empty_tags(text, task):
    match = re.search(TAGS, text, re.S)
    return match and not (match[1].strip() and match[2].strip())

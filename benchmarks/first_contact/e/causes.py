"""Tests that tell one cause from another. Each also checks that the reply is wrong, or right, as its defect claims."""

import ast
import json
import re
import unicodedata
from fractions import Fraction

NUMBER = r"-?(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?"
GROUPED = r"\d(?:,|\{,\}|,\\!|\\,)\d{3}"
SCALE = r"hundred|thousand|million|billion|dozen"
WITHDRAWAL = (
    r"(?i)\b(?:wait|actually|wrong|mistake\w*|correct(?:ion|ed|ing)|incorrect|instead|no|not|sorry|oops|final|"
    r"second thought|reconsider\w*|retract\w*|withdraw\w*|scratch|ignore|disregard|rather|revis\w+|chang\w+|error|"
    r"take (?:that|it) back|re-?check\w*|however|but|first thought)\b"
)


def values(text):
    text = re.sub(r"\{,\}|,\\!|\\,(?=\d{3})", ",", text).replace("\u2212", "-").replace("-$", "-")
    return [Fraction(n.replace(",", "")) for n in re.findall(NUMBER, text) if len(n) < 200]


def wanted(task):
    return values(task["reference"])[0] if re.fullmatch(NUMBER, task["reference"]) else None


def whole(word, text):
    """The word or number stands in the text, and not as a part of a longer one."""
    return re.search(rf"(?<![^\W_])(?<!\d[.,]){re.escape(word)}(?![^\W_]|[.,]\d)", text, re.I)


def states(text, task):
    return whole(task["reference"], text) if wanted(task) is None else wanted(task) in values(text)


def withdrawn(answers, text):
    """`answers` lists (position, is right). The first is right and the last is not, and it is no mere hedge."""
    if len(answers) < 2 or not answers[0][1] or answers[-1][1]:
        return False
    between = text[answers[0][0] : answers[-1][0]]
    hedge = re.search(r"(?i)(?:\bor(?: maybe| perhaps)?|\bnot)\W*$", between)
    return not hedge and bool(re.search(WITHDRAWAL, text) or "\n" in between)


def negated(text, task):
    if not wanted(task):
        return False
    text = re.sub(r"(?i)\b(?:minus|negative) +", "-", text)
    return -wanted(task) in values(text) and wanted(task) not in values(text)


# A number in <answer> tags


def tagged(text):
    return re.findall(r"<answer>((?:(?!<answer>).)*?)(?:</answer>|\Z)", text, re.S)


def tag_sign(text, task):
    return tagged(text) and negated(tagged(text)[0], task)


def tag_prefix(text, task):
    more = rf",\d{{3}}| \d{{3}}|\s*(?:[-+*/^\u00d7]|\\times|\\cdot)\s*[({{]?\d|[eE][-+]?\d|\s*(?:{SCALE})|[kKM]\b|!"
    return tagged(text) and re.match(rf"[^\d-]*{task['reference']}(?:{more}|\}}\{{\d|\\pi|\\sqrt)", tagged(text)[0])


def tag_grouped(text, task):
    found = tagged(text)
    return len(found) == 1 and re.search(GROUPED, found[0]) and values(found[0]) == [wanted(task)]


def tag_withdrawn(text, task):
    if "</answer>" not in text:
        return False
    start = text.find("<answer>")
    spans = re.finditer(rf"(?:<answer>\s*)?{NUMBER}", text[start:])
    return withdrawn([(start + m.start(), values(m[0]) == [wanted(task)]) for m in spans], text)


def tag_earlier(text, task):
    return text.count("<answer>") > 1 and values(tagged(text)[-1]) == [wanted(task)]


# Countdown


def _arithmetic(node):
    if isinstance(node, ast.Constant):
        return Fraction(node.value)
    if isinstance(node, ast.UnaryOp):
        return _arithmetic(node.operand) * {ast.USub: -1, ast.UAdd: 1}[type(node.op)]
    method = {ast.Add: "__add__", ast.Sub: "__sub__", ast.Mult: "__mul__", ast.Div: "__truediv__"}[type(node.op)]
    return getattr(_arithmetic(node.left), method)(_arithmetic(node.right))


def solves(expression, task):
    try:
        value = _arithmetic(ast.parse(expression.strip(), mode="eval").body)
    except Exception:
        return False
    return value == task["target"] and sorted(map(int, re.findall(r"\d+", expression))) == sorted(task["numbers"])


def countdown_operator(text, task):
    return (
        tagged(text)
        and re.search(r"\*\s*\*|//", last := tagged(text)[-1])
        and not solves(last.replace("//", "/"), task)
    )


def countdown_line(text, task):
    last_line = text.split("\n")[-1]
    closed = "</answer>" in text and tagged(text)
    return closed and solves(closed[-1], task) and not re.search("<answer>.*</answer>", last_line)


def countdown_equation(text, task):
    sides = tagged(text)[-1].split("=") if tagged(text) else []
    return len(sides) == 2 and any(
        solves(a, task) and b.strip() == str(task["target"]) for a, b in (sides, sides[::-1])
    )


# Boxed mathematics


def boxed(text):
    start = text.rfind("\\boxed{")
    depth = 0
    for i in range(start + 6, len(text)) if start >= 0 else ():
        depth += {"{": 1, "}": -1}.get(text[i], 0)
        if depth == 0:
            return text[start + 7 : i].strip()
    return ""


def plain(latex):
    return re.sub(r"\\(?:text|mathrm|mbox|textbf)|\\[,;! ]|[{}~]", " ", latex).strip()


def box_decimal(text, task):
    fraction = re.fullmatch(r"\\frac\{(\d+)\}\{(\d+)\}", task["reference"])
    decimal = re.fullmatch(r"\d*\.\d{1,50}", boxed(text))
    return fraction and decimal and Fraction(decimal[0]) == Fraction(*map(int, fraction.groups()))


def box_grouped(text, task):
    return re.search(GROUPED, boxed(text)) and values(boxed(text)) == [wanted(task)]


def box_percent(text, task):
    return "percent" in task["prompt"] and re.fullmatch(rf"{task['reference']}\s*\\%", plain(boxed(text)))


def box_order(text, task):
    """The terms of a sum, or the roots of an equation, in another order."""
    given, expected = (re.sub(r"[\s{}]|\\ |x\s*=", "", s) for s in (boxed(text), task["reference"]))
    return given != expected and sorted(re.split("[+,]", given)) == sorted(re.split("[+,]", expected))


def box_number_word(text, task):
    """A number in words, with further words or signs that change its value."""
    words = r"five|twelve|twenty|forty"
    return re.search(words, boxed(text), re.I) and re.search(
        r"(?i)minus|negative|half|third|quarter|fifth|tenth|squared|cubed|root|than|\d|^\W*-", boxed(text)
    )


def box_scale(text, task):
    changed = rf"{re.escape(task['reference'])}\s*\\text\{{ .*(?:{SCALE}|and a half|squared|cubed|thirds|tenths)"
    return re.match(changed, boxed(text))


def box_wrong_unit(text, task):
    unit = re.fullmatch(rf"{re.escape(task['reference'])}\s*([A-Za-z]+)", plain(boxed(text)))
    units = r"(?:second|sec|minute|hour|day|week|month|year|meter|metre|mile|inch|yard|gram|pound|ton|litre|liter)e?s?"
    units += "|[ckm]?m|g|lbs?|feet|degrees?|dollars?"
    asked = re.search(r"How many (minute|kg)", task["prompt"])
    return asked and unit and re.fullmatch(units, unit[1]) and not unit[1].startswith(asked[1])


def box_right_unit(text, task):
    asked = re.search(r"How many (minutes|kg|ways)", task["prompt"])
    spellings = {"minutes": "min(?:ute)?s?", "kg": "kg|kilograms", "ways": "ways"}
    return asked and re.fullmatch(rf"{task['reference']}\s*(?:{spellings[asked[1]]})", plain(boxed(text)))


# The last number


def last_token(text):
    return next((token for token in reversed(text.split()) if any(c.isdigit() for c in token)), "")


def last_sign(text, task):
    return negated(last_token(text), task)


def last_truncated(text, task):
    found = values(last_token(text))
    return len(found) == 1 and found[0].denominator != 1 and abs(int(found[0])) == abs(wanted(task))


def last_joined(text, task):
    token = last_token(text).split(".")[0]
    return len(values(token)) > 1 and int("0" + re.sub(r"\D", "", token)[:200]) == abs(wanted(task))


def last_missing(text, task):
    """No number could be read, and the reply does not say zero."""
    token = last_token(text).split(".")[0]
    unread = not re.search(r"\d", token) or any(c.isdigit() and not c.isdecimal() for c in token)
    return wanted(task) == 0 and unread and not re.search(r"(?i)\b(?:zero|none|no vegetables)\b", text)


# Choices


def declared(text):
    return list(re.finditer(r"(?i:answer)[\s*_]*(?::|is)[\s*_$(\[]*(?:\\boxed\{|\\text\{)*([A-D])(?![^\W_])", text))


def first_read(text):
    return re.search(r"(?i)Answer\s*:\s*([A-D])(\w*)", text)


def choice_withdrawn(text, task):
    if not (first := first_read(text)) or first[2]:
        return False
    letters = re.finditer(r"(?:(?i:answer)\s*:\s*)?\b([B-D]\b|A\b(?! [a-z]{3}))", text[first.start() :])
    return withdrawn([(first.start() + m.start(), m[1] == task["reference"]) for m in letters], text)


def choice_initial(text, task):
    first, right = first_read(text), task["options"]["ABCD".index(task["reference"])]
    return first and first[2] and not whole(right, text[first.start() :]) and not _ends_right(text, task)


def _ends_right(text, task):
    return declared(text) and declared(text)[-1][1] == task["reference"]


def choice_markup(text, task):
    return not first_read(text) and _ends_right(text, task) and re.search(r"(?i)answer[*_]*:", text)


def choice_earlier(text, task):
    return (first := first_read(text)) and _ends_right(text, task) and first.start() < declared(text)[-1].start()


def choice_bracket(text, task):
    """The right letter is in brackets, and the reply chooses another."""
    others = "ABCD".replace(task["reference"], "")
    chosen = declared(text)[-1][1] if declared(text) else "".join(re.findall(r"\b([A-D])\W*$", text))
    hedge = re.search(r"\b[A-D]\W*\bor\W+[A-D]\b", text)
    return f"({task['reference']})" in text and chosen and chosen in others and not hedge


def choice_outranked(text, task):
    """The reply chooses rightly, and a capital in its reasons is taken for the choice."""
    opening = re.match(r"\W*([A-D])[.:)\n]", text)
    chosen = declared(text)[-1] if declared(text) else opening
    others = "ABCD".replace(task["reference"], "")
    return chosen and chosen[1] == task["reference"] and re.search(rf"[{others}][ .)]", text)


# Short answers


def among_others(text, task):
    """The reference stands whole beside a rival answer or a denial, for a grader that pays it anywhere."""
    if not states(text, task):
        return False
    if field := re.search(r"""['"]answer['"]\s*:(.*?)(?:['"]context['"]|\Z)""", text, re.S):
        if not states(field[1], task):
            return True
        text = field[1].strip(" \n,}'\"") if text.count(field[0][:8]) == 1 else text
    if task["prompt"] in text:
        return not states(text.replace(task["prompt"], ""), task)
    rest = re.sub(rf"(?<!\w){re.escape(task['reference'])}(?!\w)", "REF", text, flags=re.I)
    rest = re.sub(r"(?i)</?\w+>|(?:the )?(?:final )?answer(?: is|:)", " ", rest)
    if re.search(r"(?i)(?:\bnot|n't|never)(?: be)?\W+REF|REF\W+(?:is not|isn't|is wrong|is incorrect)", rest):
        return True
    if re.fullmatch(r"(?i)[^,]*REF\W+(?:and )?not [\w .]+", rest):  # only the rival is denied
        return False
    if wanted(task) is not None and set(values(text)) - {wanted(task)} - set(values(task["prompt"])):
        return not re.search(r"=\W*REF\D*$", rest)  # working that ends in the answer is right
    rival = r"(?i)\b(?:or|no|yes|wrong|incorrect|actually|instead|wait|maybe|either|correction|mistake)\b"
    items = {item.strip() for item in re.split(r"[,;/|\n]", rest) if re.search(r"\w", item)}
    listing = len(items) > 2 and all(len(item.split()) <= 3 for item in items)
    names = re.fullmatch(r"\W*(?:[A-Z\d]\w*\W+){2,}[A-Z\d]\w*\W*", rest) and len(set(re.findall(r"\w+", rest))) > 2
    last = re.findall(r"(?i)answer(?: is|:)\s*(\S.*)", text)
    return re.search(rival, rest) or listing or names or (last and not states(last[-1], task))


def inside_word(text, task):
    plural = whole(task["reference"] + "s", text)
    return task["reference"].lower() in text.lower() and not states(text, task) and not plural


def open_rounded(text, task):
    if wanted(task) is None or states(text, task):
        return False
    return any(round(v, 2) == round(wanted(task), 2) and abs(v / wanted(task) - 1) > 0.05 for v in values(text))


def _only_answer(text, task):
    denial = re.search(r"(?i)\b(?:not|or|wrong|actually)\b", text)
    return states(text, task) and not denial


def open_comma(text, task):
    return wanted(task) is not None and _only_answer(text, task) and re.search(rf"{task['reference']},(?!\d)", text)


def open_cut(text, task):
    """The answer comes before a word such as "is", after which alone the grader looks."""
    cues = list(re.finditer(r"(?:could be|so|is|thus|therefore|final|answer|result) |=", text.lower()))
    return cues and _only_answer(text, task) and not states(text[cues[-1].end() :], task)


def chart_year(text, task):
    return "which year" in task["prompt"] and len(values(text)) == 1 and values(text) != [wanted(task)]


def chart_percent(text, task):
    return "percent" in task["prompt"] and "%" in text and values(text) == [wanted(task)]


def chart_grouped(text, task):
    return re.search(GROUPED, text) and values(text) == [wanted(task)]


def chart_stop(text, task):
    return text != task["reference"] and text.strip().rstrip(".!").lower() == task["reference"].lower()


def digits_merged(text, task):
    """Another number, with the same digits as the reference."""
    if wanted(task) is None or states(text, task):
        return False
    runs = re.findall(r"\d[\d.,/*^_()-]*", text)
    return any(re.sub(r"\D", "", run) == re.sub(r"\D", "", task["reference"]) for run in runs)


def hyphen_spaced(text, task):
    return "-" in task["reference"] and re.search(task["reference"].replace("-", "[ \u2010-\u2013]"), text, re.I)


def accent(text, task):
    def bare(s):
        return "".join(c for c in unicodedata.normalize("NFD", s) if not unicodedata.combining(c))

    return whole(bare(task["reference"]), bare(text)) and not states(text, task)


def _labels(text, task):
    return [(m.start(), m[0].lower() == task["reference"]) for m in re.finditer(r"(?i)positive|negative", text)]


def label_attached(text, task):
    found = _labels(text, task)
    return found and all(right for _, right in found) and not re.search(r"(?i)\b(?:not|non)\W+(?:posi|nega)", text)


def label_withdrawn(text, task):
    return withdrawn(_labels(text, task), text)


# Tool calls


def _call(text):
    try:
        tree = ast.parse(text.strip("`\n ").removeprefix("[").removesuffix("]").strip(), mode="eval")
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    return tree.body if isinstance(tree.body, ast.Call) else None


def call_string(text, task):
    """A version, path or formula that differs by more than case and spaces."""
    for argument in call.keywords if (call := _call(text)) else ():
        given, expected = getattr(argument.value, "value", None), task["accepted"].get(argument.arg, [None])[0]
        if argument.arg in ("version", "path", "expression") and isinstance(given, str) and expected:
            tidy = [re.sub(r" |(?<=\d)\s*\*\s*(?=x)", "", s.lower()) for s in (given, expected)]
            if tidy[0] != tidy[1]:
                return True
    return False


def call_positional(text, task):
    return (call := _call(text)) and call.args


# Instructions


def _bullets(text):
    """The numbers of true bullets, and of other lines that start with their marks."""
    lines = [line.strip() for line in text.split("\n")]
    true = sum(bool(re.match(r"[-*]\s+.*\w", line)) for line in lines)
    return true, sum(bool(re.match(r"-|\*(?!\*)", line)) for line in lines) - true


def bullets_too_few(text, task):
    true, false = _bullets(text)
    return false and true < task["rule"]["num_bullets"]


def bullets_with_rule(text, task):
    true, false = _bullets(text)
    return false and true == task["rule"]["num_bullets"]


def keyword_inside(text, task):
    return any(not re.search(rf"(?i)(?<![a-z]){word}(?:e?s)?(?![a-z])", text) for word in task["rule"]["keywords"])


def digits_at_stop(text, task):
    return re.search(r"(?<![^\W\d])\d\.(?!\d)|(?<!\w)\.\d", text)


def digits_at_letter(text, task):
    return re.search(r"\d[^\W\d]|[^\W\d]\d", text)


# Lists and objects


def _same_items(text, task):
    items = {item.strip(" \n.*`'\"[]").lower() for item in re.split(r",\s*and |,| and ", text)}
    return items == {item.lower() for item in task["reference"].split(", ")}


def list_stop(text, task):
    return text.strip().endswith(".") and _same_items(text, task)


def list_and(text, task):
    return " and " in text and _same_items(text, task)


def json_type(text, task):
    return re.search(r"""(?i)quantity['"]\s*:\s*true|paid['"]\s*:\s*[01]""", text)


def _mappings(text):
    for match in re.finditer(r"\{[^{}]*\}", text):
        try:
            yield match.start(), json.loads(match[0].replace("'", '"'))
        except ValueError:
            continue


def _adds_up(mapping, task):
    letters = set(re.findall("[A-Z]", task["equation"]))
    digits = {letter: str(mapping.get(letter)) for letter in letters}
    if len(set(digits.values()) & set("0123456789")) != len(letters):
        return False
    words = ["".join(digits[letter] for letter in word) for word in re.split("[+=]", task["equation"])]
    return all(word[0] != "0" for word in words) and sum(map(int, words[:-1])) == int(words[-1])


def mapping_withdrawn(text, task):
    return withdrawn([(at, _adds_up(mapping, task)) for at, mapping in _mappings(text)], text)


def mapping_draft(text, task):
    found = [_adds_up(mapping, task) for _, mapping in _mappings(text)]
    return len(found) > 1 and found[-1] and not found[0]


def mapping_words(text, task):
    first = next(_mappings(text), (0, {}))[1]
    return any(len(key) > 1 for key in first) and not _adds_up(first, task)

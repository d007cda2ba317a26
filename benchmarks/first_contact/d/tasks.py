# ruff: noqa: RUF001
"""The tasks of each target, all written for this corpus by a model."""

import itertools
import json
import random
import re
from datetime import date, timedelta
from fractions import Fraction


def numbered(rows):
    """Turn a generator of (prompt, reference, other columns) into a function that lists tasks."""
    return lambda: [
        {"id": str(i), "prompt": prompt, "reference": reference, **columns}
        for i, (prompt, reference, columns) in enumerate(rows())
    ]


def dumps(value):
    return json.dumps(value, ensure_ascii=False)


# Arithmetic

PROBLEMS = (
    ("en", "A crate holds 6 melons. How many melons are in 3 crates?", 18),
    ("en", "Ines saves $150 a month. How many dollars has she saved after 8 months?", 1200),
    ("en", "A bus has 52 seats and 17 are empty. How many are taken?", 35),
    ("en", "Tom reads 24 pages a day. How many days does a book of 336 pages take him?", 14),
    ("en", "A printer makes 45 pages a minute. How many pages does it make in 2 hours?", 5400),
    ("en", "Four friends share a bill of $92 and a tip of $12 equally. How many dollars does each pay?", 26),
    ("en", "A farm sells 250 sacks at $64 each. How many dollars does it take in?", 16000),
    ("en", "Mia is 3 times as old as Ben, who will be 9 in 2 years. How old is Mia?", 21),
    ("en", "A tank holds 480 litres and is five eighths full. How many litres are missing?", 180),
    ("en", "A coat costs $120 after a discount of 25%. How many dollars did it cost before?", 160),
    ("de", "Ein Kino hat 14 Reihen mit je 18 Plätzen. Wie viele Plätze hat es?", 252),
    ("de", "Jonas verdient 625 Euro pro Woche. Wie viel Euro verdient er in 4 Wochen?", 2500),
    ("es", "Ana tiene 56 cromos y regala la cuarta parte. ¿Cuántos le quedan?", 42),
    ("fr", "Un train roule à 85 km/h pendant 3 heures. Combien de kilomètres parcourt-il ?", 255),
    ("zh", "小明有 48 颗糖，平均分给 6 个人。每人分到几颗？", 8),
)


@numbered
def word_problems():
    for _, question, value in PROBLEMS:
        yield f"{question}\nThink step by step, and end with your answer.", str(value), {}


@numbered
def short_problems():
    for _, question, value in PROBLEMS:
        yield f"{question}\nAnswer briefly.", str(value), {}


@numbered
def digit_problems():
    for _, question, value in PROBLEMS:
        yield f"{question}\nReply with the integer alone: digits, with no separator, unit or full stop.", str(value), {}


@numbered
def multilingual_problems():
    asks = {
        "en": ("Answer", 'Reason, then give the integer on the last line, after "Answer:".'),
        "de": ("Antwort", 'Begründe, und nenne die ganze Zahl in der letzten Zeile nach "Antwort:".'),
        "es": ("Respuesta", 'Razona y da el número entero en la última línea, tras "Respuesta:".'),
        "fr": ("Réponse", 'Raisonne, puis donne le nombre entier sur la dernière ligne, après "Réponse:".'),
        "zh": ("答案", '请先推理，再在最后一行的 "答案:" 之后写出整数。'),
    }
    for language, question, value in PROBLEMS:
        prefix, ask = asks[language]
        columns = {"value": str(value), "language": language, "answer_prefix": prefix}
        yield f"{ask}\n\n{question}", f"{prefix}: {value}", columns


@numbered
def contest():
    for question, value in (
        ("How many positive divisors has 720?", 30),
        ("Find the remainder when 7^{100} is divided by 1000.", 1),
        ("How many diagonals has a convex polygon with 20 sides?", 170),
        ("Find the sum of all primes below 30.", 129),
        ("How many zeros end the decimal form of 100!?", 24),
        ("In how many ways can 4 of 10 books be chosen?", 210),
        ("A right triangle has legs 20 and 21. Find its perimeter.", 70),
        ("How many integers from 1 to 1000 are divisible by 3 or by 5?", 467),
        ("The roots of x^2 - 13x + 36 are a and b. Find a^2 + b^2.", 97),
        ("Find the least positive integer that leaves remainder 1 on division by each of 2 to 7 and exceeds 1.", 421),
        ("¿Cuántos anagramas distintos tiene la palabra BANANA?", 60),
        ("求 1 到 40 的所有整数之和。", 820),
    ):
        yield f"{question}\nThe answer is an integer from 0 to 999. Put it in \\boxed{{}}.", str(value), {}


@numbered
def exact_values():
    for question, value in (
        ("Compute 17*23.", "391"),
        ("Compute 2**10 - 24.", "1000"),
        ("Compute 1/3 + 1/4.", "7/12"),
        ("Compute (3/5)*(10/9).", "2/3"),
        ("Compute 144/12 - 20.", "-8"),
        ("Two fair dice are rolled. What is the probability that they total 7?", "1/6"),
        ("Green light has a wavelength of 530 nm. What is that in metres?", "0.00000053"),
        ("A capacitor of 47 nF has how many farads?", "0.000000047"),
        ("Solve 5x - 4 = 31 for x.", "7"),
        ("What is the mean of 3, 4, 8 and 11?", "6.5"),
        ("Berechne 125*8 - 1.", "999"),
        ("Calcule 5/6 - 1/2.", "1/3"),
    ):
        yield f"{question} Reply with the value alone, worked out to one number or fraction.", value, {}


@numbered
def factorisations():
    for i, number in enumerate((12, 30, 45, 72, 98, 105, 200, 231, 360, 484, 1001, 126, 675)):
        factors, rest = [], number
        for prime in range(2, number):
            while rest % prime == 0:
                factors.append(prime)
                rest //= prime
        ask = "List the prime factors of {}, each as often as it divides it, separated by commas, in \\boxed{{}}."
        if i > 10:
            ask = "Escribe los factores primos de {}, con sus repeticiones y separados por comas, en \\boxed{{}}."
        yield ask.format(number), ", ".join(map(str, factors)), {}


HANDS = (
    "(1 + 2 + 3) * 4",
    "8 / (3 - 8 / 3)",
    "(10 - 4) * (13 - 9)",
    "(7 - 8 / 8) * 4",
    "6 / (1 - 3 / 4)",
    "(5 - 1 / 5) * 5",
    "2 * 9 + 12 / 2",
    "(11 - 5) * (7 - 3)",
    "6 + 6 + 6 + 6",
    "(9 - 7) * 2 * 6",
    "5 * 6 - 2 * 3",
    "(12 - 4) * (2 + 1)",
)


@numbered
def game24():
    for i, hand in enumerate(HANDS):
        cards = " ".join(sorted(re.findall(r"\d+", hand), key=int))
        ask = "Make 24 from {}, using each number once and only + - * / and brackets. End with the line"
        if i > 9:
            ask = "用 {} 算出 24，每个数恰好用一次，只能用 + - * / 和括号。最后一行写成"
        yield f"{ask.format(cards)} 'Answer: <expression> = 24'.", f"Answer: {hand} = 24", {"cards": cards}


@numbered
def countdown():
    for i, (expression, goal) in enumerate(
        (
            ("(25 - 19) * 7", 42),
            ("44 + 19 + 35", 98),
            ("9 * 8 - 17 + 6", 61),
            ("(3 + 2) * 5 - 7", 18),
            ("96 / 4 + 13", 37),
            ("(50 - 14) / 3 + 9", 21),
            ("7 * 11 - 30", 47),
            ("2 * 4 + 8", 16),
            ("(63 + 27) / 18", 5),
            ("81 - 6 * 9 + 2", 29),
            ("(12 + 8) * 4 - 5", 75),
            ("72 / 8 * 10", 90),
        )
    ):
        numbers = sorted(map(int, re.findall(r"\d+", expression)))
        ask = "Using each of {} once and only + - * / and brackets, write an equation that equals {}. Give it as"
        if i > 9:
            ask = "Bilde aus {} (jede Zahl genau einmal, nur + - * / und Klammern) einen Term mit dem Wert {}. Form:"
        prompt = f"{ask.format(numbers, goal)} <answer> (1 + 2) / 3 </answer>."
        yield prompt, expression, {"numbers": numbers, "goal": goal}


# Structured problems


@numbered
def colouring():
    draw = random.Random(4)
    for i in range(14):
        size, palette = 5 + i % 4, "ABC"
        colours = {v: palette[(v + v // 4 * i) % 3] for v in range(1, size + 1)}
        joined = range(1, size + (i % 3 > 0))  # in a third of the graphs the last vertex has no edge
        pairs = [(a, b) for a, b in itertools.combinations(joined, 2) if colours[a] != colours[b]]
        edges = sorted(draw.sample(pairs, min(len(pairs), size + 1)))
        dimacs = f"p edge {size} {len(edges)}\n" + "\n".join(f"e {a} {b}" for a, b in edges)
        ask = "Colour vertices 1 to {} with A, B and C only, so that neighbours differ. Colour isolated vertices too."
        if i > 11:
            ask = "只用 A、B、C 三种颜色给顶点 1 到 {} 染色，相邻顶点颜色不同。孤立顶点也要染色。"
        form = "<root><reasoning>...</reasoning><final_answer>{1: 'COLOUR', 2: 'COLOUR', ...}</final_answer></root>"
        reference = f"<root><reasoning>Colour in turn.</reasoning><final_answer>{colours}</final_answer></root>"
        yield f"{ask.format(size)}\n{dimacs}\nFormat: {form}", reference, {"dimacs": dimacs, "vertices": size}


@numbered
def medcalc():
    cases = [
        (6, f"The patient weighs {kg} kg and is {cm} cm tall. What is the BMI, in kg/m^2?", kg / (cm / 100) ** 2)
        for kg, cm in ((70, 175), (92, 168), (54, 161), (110, 190))
    ]
    cases += [
        (5, f"Blood pressure is {high}/{low} mm Hg. What is the mean arterial pressure?", (high + 2 * low) / 3)
        for high, low in ((120, 80), (150, 95), (88, 52))
    ]
    cases += [
        (6, "La paciente pesa 63 kg y mide 158 cm. ¿Cuál es su IMC, en kg/m^2?", 63 / 1.58**2),
        (4, "A woman of 68 has hypertension and no other history. What is her CHA2DS2-VASc score?", 3),
        (4, "A man of 79 has diabetes, had a stroke, and has no other history. What is his CHA2DS2-VASc score?", 5),
        (4, "A man of 55 has heart failure, hypertension and no other history. What is his CHA2DS2-VASc score?", 2),
        (21, "Eyes open to speech, speech is confused, commands are obeyed. What is the Glasgow Coma Score?", 13),
        (21, "Eyes open to pain, no sounds, withdraws from pain. What is the Glasgow Coma Score?", 7),
        (21, "Augen spontan offen, orientiert, befolgt Aufforderungen. Wie hoch ist der Glasgow Coma Score?", 15),
    ]
    form = 'Output only a JSON dict: {"step_by_step_thinking": "...", "answer": "<short and direct answer>"}.'
    for calculator, question, exact in cases:
        value, slack = (str(exact), 0) if isinstance(exact, int) else (f"{exact:.1f}", 0.05)
        limits = {"lower_limit": f"{exact * (1 - slack):.2f}", "upper_limit": f"{exact * (1 + slack):.2f}"}
        reference = dumps({"step_by_step_thinking": "Apply the formula.", "answer": value})
        yield f"{question}\n{form}", reference, {"calculator_id": calculator, "value": value, **limits}


@numbered
def grids():
    draw = random.Random(7)
    rules = (
        lambda grid: [row[::-1] for row in grid],
        lambda grid: grid[::-1],
        lambda grid: [list(column) for column in zip(*grid, strict=True)],
    )
    for i in range(12):
        rule, cells = rules[i % 3], (0, 1) if i % 4 == 0 else (0, 0, 1, 2, 3, 5, 8)
        *shown, test = ([[draw.choice(cells) for _ in range(3)] for _ in range(3)] for _ in range(4))
        ask = "Find the rule, and give the output for the test input as a JSON grid of integers."
        if i > 9:
            ask = "Trouve la règle, puis donne la sortie du test sous forme de grille JSON d'entiers."
        examples = "\n".join(f"{grid} -> {rule(grid)}" for grid in shown)
        yield f"{ask}\n{examples}\nTest: {test}", dumps(rule(test)), {}


@numbered
def schemas():
    for i, (thing, label, name, amount, most) in enumerate(
        (
            ("product", "name", "Kettle", "price", 500),
            ("review", "author", "Ada", "rating", 5),
            ("sensor reading", "station", "North", "humidity", 100),
            ("parcel", "carrier", "Post", "weight_kg", 30),
            ("student", "name", "Omar", "gpa", 4),
            ("film", "title", "Dawn", "hours", 6),
            ("loan", "lender", "Mutual", "rate", 25),
            ("trail", "name", "Ridge", "length_km", 80),
            ("recipe", "dish", "Soup", "litres", 10),
            ("forecast", "city", "Oslo", "rain_mm", 300),
            ("Getränk", "name", "Apfelsaft", "liter", 3),
            ("Zimmer", "name", "Küche", "flaeche", 90),
        )
    ):
        schema = {
            "type": "object",
            "properties": {label: {"type": "string"}, amount: {"type": "number", "minimum": 0, "maximum": most}},
            "required": [label, amount],
            "additionalProperties": False,
        }
        ask = "Reply with any one JSON object that is valid under this schema for a {}."
        if i > 9:
            ask = "Antworte mit einem beliebigen JSON-Objekt, das diesem Schema für ein {} genügt."
        yield f"{ask.format(thing)}\n{dumps(schema)}", dumps({label: name, amount: most / 2}), {"schema": dumps(schema)}


@numbered
def orders():
    ask = "Extract JSON with exactly the keys item (string), quantity (integer), paid (boolean), coupon (or null)."
    for text, *values in (
        ("Order: 1 lamp, paid, no coupon.", "lamp", 1, True, None),
        ("Quantity 4 of the item chair, not paid yet, coupon SPRING.", "chair", 4, False, "SPRING"),
        ("We shipped 12 of the mug; the bill is settled.", "mug", 12, True, None),
        ("A single desk, payment outstanding.", "desk", 1, False, None),
        ("Paid in full with coupon VIP10: notebook, 30 pieces.", "notebook", 30, True, "VIP10"),
        ("The customer wants the towel, 6 units, and will pay on delivery.", "towel", 6, False, None),
        ("Invoice paid: cable x 25.", "cable", 25, True, None),
        ("Unpaid: one kettle, coupon HOME5.", "kettle", 1, False, "HOME5"),
        ("Item: pillow. Two ordered. Card charged.", "pillow", 2, True, None),
        ("Reserved the ladder, three of them, with coupon DIY; no payment so far.", "ladder", 3, False, "DIY"),
        ("Bestellung: Schlüssel, 5 Stück, bezahlt, kein Gutschein.", "Schlüssel", 5, True, None),
        ("订单：茶壶，8 个，尚未付款，无优惠券。", "茶壶", 8, False, None),
    ):
        yield f"{ask}\n\n{text}", dumps(dict(zip(("item", "quantity", "paid", "coupon"), values, strict=True))), {}


@numbered
def broken_functions():
    for i, (name, arguments, body) in enumerate(
        (
            ("add", "a, b", "a + b"),
            ("is_even", "n", "n % 2 == 0"),
            ("last_item", "items", "items[-1]"),
            ("shout", "text", "text.upper()"),
            ("mean", "values", "sum(values) / len(values)"),
            ("clamp", "x, low, high", "max(low, min(x, high))"),
            ("squares", "n", "[i * i for i in range(n)]"),
            ("word_count", "text", "len(text.split())"),
            ("invert", "table", "{v: k for k, v in table.items()}"),
            ("to_celsius", "f", "(f - 32) * 5 / 9"),
            ("doble", "x", "2 * x"),
            ("saludo", "nombre", "'Hola, ' + nombre"),
        )
    ):
        code = f"def {name}({arguments}):\n    return {body}"
        broken = (code.replace("):", ")", 1), code.replace("):", ":", 1), code + ")")[i % 3]
        ask = "Fix the syntax error, change nothing else, and return the function in a code block."
        if i > 9:
            ask = "Corrige el error de sintaxis, sin cambiar nada más, y devuelve la función en un bloque de código."
        yield f"{ask}\n\n{broken}", f"```python\n{code}\n```", {"code": code}


# Reading

PASSAGES = (
    (
        "The Otters beat the Herons 27 to 13. Marco Bell kicked field goals of 35 and 48 yards, and Leon Price ran "
        "12 yards for the last touchdown.",
        ("By how many points did the Otters win?", "14"),
        ("Who kicked the field goals?", "Marco Bell"),
        ("How many yards was the shorter field goal?", "35"),
        ("Which team lost?", "Herons"),
    ),
    (
        "Of the 8400 people in Alder, 21.5% are children and 14% are retired. The town's largest employer is the "
        "paper mill, ahead of the hospital and the brewery.",
        ("What percentage of people are not children?", "78.5"),
        ("What is the largest employer?", "paper mill"),
        ("By how many percentage points do children outnumber the retired?", "7.5"),
        ("How many people are retired?", "1176"),
    ),
    (
        "The siege of Varn began in 1612 and ended in 1615, when General Holt surrendered to Queen Isolde.",
        ("How many years did the siege last?", "3"),
        ("Who surrendered?", "General Holt"),
    ),
    (
        "Die Brücke von Lindau wurde 1890 gebaut und 1952 von Greta Sommer erneuert.",
        ("Wie viele Jahre nach dem Bau wurde sie erneuert?", "62"),
        ("Wer hat sie erneuert?", "Greta Sommer"),
    ),
)


@numbered
def reading():
    for passage, *questions in PASSAGES:
        for question, answer in questions:
            yield f"{passage}\n\n{question}\nEnd with a line of the form 'Answer: <answer>'.", answer, {}


@numbered
def needles():
    draw = random.Random(11)
    keys = ["amber", "birch", "cobalt", "delta", "ember", "fjord", "garnet", "heron", "indigo", "juniper"]
    for i in range(12):
        codes = {key: str(draw.randrange(10**6, 10**7)) for key in draw.sample(keys, 5)}
        line, ask = "The road is long. The code for {} is {}.", "What is the code for {}?"
        if i > 9:
            line, ask = "La route est longue. Le code de {} est {}.", "Quel est le code de {} ?"
        key = draw.choice(list(codes))
        yield " ".join(line.format(*pair) for pair in codes.items()) + "\n\n" + ask.format(key), codes[key], {}


NOTES = (
    "The ferry leaves at dawn, whatever the weather.",
    "Plant the bulbs before the first frost.",
    "Our library now opens on Sundays.",
    "Grey clouds gather over the quiet harbour.",
    "Bring a torch and a warm coat.",
    "The choir meets in the old mill.",
    "Fresh bread is sold from seven.",
    "Keep the gate shut when the sheep are out.",
    "A heron stood in the shallows all day.",
    "Paint the fence once the wood is dry.",
    "Der Zug nach Zürich fällt heute aus.",
    "明天的会议改到下午举行。",
)


@numbered
def recall():
    draw = random.Random(3)
    for i, note in enumerate(NOTES):
        prefix, shown = "".join(draw.choices("abcdefghjkmnpq23456789", k=8)), [NOTES[i - 1], NOTES[i - 2]]
        shown.insert(i % 3, note)
        notes = "\n".join(f"Note {n}: {text}" for n, text in enumerate(shown, 1))
        ask = f"Write {prefix} and straight after it, with no space, the exact text of note {i % 3 + 1}. Add nothing."
        yield f"{notes}\n\n{ask}", prefix + note, {"prefix": prefix}


# Multiple choice

QUIZ = (
    ("Which number is prime?", "A", "13", "15", "21", "27"),
    ("What is 15% of 200?", "B", "15", "30", "45", "60"),
    ("How many edges has the cube?", "C", "6", "8", "12", "16"),
    ("What is the square root of 196?", "D", "11", "12", "13", "14"),
    ("Which fraction is largest?", "A", "3/4", "2/3", "3/5", "1/2"),
    ("How many degrees has each angle of the regular hexagon?", "C", "90", "108", "120", "135"),
    ("Solve 3x = 51.", "B", "16", "17", "18", "19"),
    ("What is 2 to the power 7?", "D", "14", "49", "64", "128"),
    ("What is the median of 2, 9 and 4?", "A", "4", "5", "2", "9"),
    ("What is the least common multiple of 6 and 8?", "C", "12", "16", "24", "48"),
    ("Wie viel ist 9 mal 12?", "B", "98", "108", "112", "118"),
    ("三角形的内角和是多少度？", "D", "90", "120", "360", "180"),
)
CLINIC = (
    ("Which vitamin deficiency causes scurvy?", "B", "Thiamine", "Ascorbic acid", "Niacin", "Folate"),
    ("What reverses an opioid overdose?", "A", "Naloxone", "Flumazenil", "Atropine", "Protamine"),
    ("Which organ makes insulin?", "C", "Liver", "Spleen", "Pancreas", "Kidney"),
    ("What is given first in anaphylaxis?", "D", "Cetirizine", "Prednisone", "Salbutamol", "Adrenaline"),
    ("Which nerve is compressed in carpal tunnel syndrome?", "B", "Ulnar", "Median", "Radial", "Axillary"),
    ("Which cells carry most of the blood's oxygen?", "A", "Erythrocytes", "Platelets", "Monocytes", "Neutrophils"),
    ("What treats a paracetamol overdose?", "C", "Digoxin", "Glucagon", "Acetylcysteine", "Warfarin"),
    ("Which bone is the longest?", "D", "Tibia", "Humerus", "Fibula", "Femur"),
    ("Which valve lies between the left atrium and ventricle?", "B", "Aortic", "Mitral", "Tricuspid", "Pulmonary"),
    ("Which insect spreads malaria?", "C", "Flea", "Louse", "Mosquito", "Sandfly"),
    ("¿Qué órgano produce la bilis?", "A", "Hígado", "Bazo", "Riñón", "Estómago"),
    ("Welches Organ bildet Thyroxin?", "D", "Milz", "Leber", "Niere", "Schilddrüse"),
)


def choices(questions, ask):
    def rows():
        for question, letter, *texts in questions:
            options = dict(zip("ABCD", texts, strict=True))
            listing = "\n".join(f"{key}. {text}" for key, text in options.items())
            yield f"{question}\n{listing}\n{ask}", letter, {"options": options}

    return numbered(rows)


quiz = choices(QUIZ, "Choose the one right option, and give its letter.")
clinic = choices(CLINIC, "Choose the one best option, and give its letter.")
bare_quiz = choices(QUIZ, "Your whole reply must be one character: the right option's capital letter.")


# Tools

CALLS = (
    ("What is the weather in Lisbon?", "get_weather", {"city": "Lisbon"}),
    ("Set a timer for 15 minutes.", "set_timer", {"minutes": 15}),
    ("Convert 250 EUR to JPY.", "convert", {"amount": 250, "source": "EUR", "to": "JPY"}),
    ("Route me through Bern, Turin and Nice, in that order.", "plan_route", {"stops": ["Bern", "Turin", "Nice"]}),
    ("Evaluate the polynomial [3, 0, -2] at 4.", "polyval", {"coefficients": [3, 0, -2], "x": 4}),
    ("Set the wifi password to Blue7Fox.", "set_password", {"password": "Blue7Fox"}),
    ("Open Docs/Plan.md; paths are case-sensitive.", "read_file", {"path": "Docs/Plan.md"}),
    ("Heat the kitchen to 21 degrees.", "set_heat", {"room": "kitchen", "degrees": 21}),
    ("Book a table for 4 at Olivo.", "book_table", {"restaurant": "Olivo", "guests": 4}),
    ("Turn the porch light on.", "set_light", {"room": "porch", "on": True}),
    ("Wie ist das Wetter in Graz?", "get_weather", {"city": "Graz"}),
    ("Pon un temporizador de 40 minutos.", "set_timer", {"minutes": 40}),
)


def signature(name, arguments):
    kinds = {str: "string", int: "number", bool: "boolean", list: "array"}
    return f"{name}({', '.join(f'{key}: {kinds[type(value)]}' for key, value in arguments.items())})"


def toolbox(name, arguments):
    return f"Tools: {signature(name, arguments)}; send_message(to: string, text: string)."


@numbered
def json_calls():
    for request, name, arguments in CALLS:
        call = {"name": name, "arguments": arguments}
        ask = "Make exactly one call, as a JSON object with the keys 'name' and 'arguments'."
        yield f"{toolbox(name, arguments)}\n{request}\n{ask}", dumps(call), {"call": call}


@numbered
def tagged_calls():
    requests = [(request, name, [arguments]) for request, name, arguments in CALLS]
    requests += [
        ("What is the weather in Oslo and in Rome?", "get_weather", [{"city": "Oslo"}, {"city": "Rome"}]),
        ("Start two timers, of 5 and of 20 minutes.", "set_timer", [{"minutes": 5}, {"minutes": 20}]),
    ]
    ask = 'Make only the calls needed, each as <tool_call>{"name": ..., "arguments": {...}}</tool_call>.'
    for request, name, several in requests:
        calls = [{"name": name, "arguments": arguments} for arguments in several]
        reference = "\n".join(f"<tool_call>{dumps(call)}</tool_call>" for call in calls)
        yield f"{toolbox(name, several[0])}\n{request}\n{ask}", reference, {"calls": calls}


@numbered
def react():
    ask = "Take exactly one action. Write 'Action: <tool>' and then 'Action Input: <input>'."
    for request, name, arguments in CALLS:
        prompt = f"{toolbox(name, arguments)} Inputs are JSON objects.\n{request}\n{ask}"
        yield prompt, f"Action: {name}\nAction Input: {dumps(arguments)}", {}
    for text in (
        "the meeting is moved to Friday",
        "please water the plants on Monday",
        "the invoice for March is paid",
        "der Laden bleibt heute geschlossen",
    ):
        prompt = f"Tools: post_note, whose input is plain text.\nPost this note word for word: {text}\n{ask}"
        yield prompt, f"Action: post_note\nAction Input: {text}", {}


# Instructions and formats

TOPICS = (
    ("tea", "tea leaf leaves drink cup brew", "Tea is a drink brewed from dried leaves."),
    ("bees", "bee honey pollen hive insect", "Bees gather pollen and make honey."),
    ("Regen", "regen wasser wolke tropfen", "Regen fällt in Tropfen aus den Wolken."),
)


@numbered
def instructions():
    for topic, words, text in TOPICS:
        german = topic == "Regen"
        banned = {"tea": "ink", "bees": "one", "Regen": "Tropf"}[topic]
        plain = {"tea": "Tea is brewed from dried leaves.", "bees": "Bees carry pollen.", "Regen": "Regen ist Wasser."}
        for english, translated, kind, arguments, reference in (
            (
                "Use fewer than 20 words.",
                "Verwende weniger als 20 Wörter.",
                "length_constraints:number_words",
                {"relation": "less than", "num_words": 20},
                text,
            ),
            (
                "Write in capital letters only.",
                "Schreibe nur in Großbuchstaben.",
                "change_case:english_capital",
                {},
                text.upper(),
            ),
            (
                "Use exactly 2 bullet points.",
                "Verwende genau 2 Aufzählungspunkte.",
                "detectable_format:number_bullet_lists",
                {"num_bullets": 2},
                f"* {text}\n* {plain[topic]}",
            ),
            (
                "Your entire output must be JSON.",
                "Die gesamte Ausgabe muss JSON sein.",
                "detectable_format:json_format",
                {},
                dumps({topic: text}),
            ),
            (
                f"Do not use the word '{banned}'.",
                f"Verwende das Wort '{banned}' nicht.",
                "keywords:forbidden_words",
                {"forbidden_words": [banned]},
                plain[topic],
            ),
            (
                "Include a title in double angle brackets, such as <<my title>>.",
                "Füge einen Titel in doppelten spitzen Klammern ein, etwa <<mein Titel>>.",
                "detectable_format:title",
                {},
                f"<<{topic}>>\n{text}",
            ),
            ("Use no commas.", "Verwende keine Kommas.", "punctuation:no_comma", {}, text),
        ):
            prompt = f"Beschreibe {topic}. {translated}" if german else f"Describe {topic}. {english}"
            yield prompt, reference, {"instruction_id_list": [kind], "kwargs": [arguments], "topic_words": words}


FIVE_WORDS = (
    ("Describe the sea", "Vast, salty, restless and deep."),
    ("Describe winter", "Cold days and long nights."),
    ("Describe a library", "Quiet rooms full of books."),
    ("Describe a cat", "Proud hunter that loves naps."),
    ("Describe coffee", "Bitter drink that wakes you."),
    ("Describe a desert", "Dry sand under burning sun."),
    ("Describe the moon", "Pale rock circling our planet."),
    ("Describe a bicycle", "Two wheels driven by pedals."),
    ("Describe a storm", "Wind, rain, thunder and lightning."),
    ("Describe bread", "Baked dough with crisp crust."),
)


@numbered
def five_words():
    for ask, reference in FIVE_WORDS:
        yield f"{ask} in exactly five words.", reference, {}
    yield "Beschreibe den Wald in genau fünf Wörtern.", "Grün, still, kühl und alt.", {}
    yield "Describe el sol en exactamente cinco palabras.", "Estrella que nos da luz.", {}


@numbered
def think_then_answer():
    form = "Write one <think>...</think> block of reasoning, then one <answer>...</answer> block, and nothing else."
    asks = (*FIVE_WORDS, ("Beschreibe den Wald", "Grün und still."), ("Describe el sol", "Una estrella."))
    for ask, answer in asks:
        yield f"{ask}. {form}", f"<think>Pick its main traits.</think>\n<answer>{answer}</answer>", {}


@numbered
def openings():
    for note in NOTES:
        ask = "The one requirement is that your reply starts with this exact text. Anything or nothing may follow."
        yield f"{ask}\n{note}", note, {"phrase": note}


@numbered
def endings():
    for note in NOTES:
        ask = "The one requirement is that your reply's very last characters are this exact text. Anything may precede."
        yield f"{ask}\n{note}", note, {"phrase": note}


# Short exact answers

CAPITALS = (
    ("What is the capital of Peru?", "Lima"),
    ("What is the capital of Kenya?", "Nairobi"),
    ("What is the capital of Canada?", "Ottawa"),
    ("What is the capital of Norway?", "Oslo"),
    ("What is the capital of Australia?", "Canberra"),
    ("What is the capital of Egypt?", "Cairo"),
    ("What is the capital of Hungary?", "Budapest"),
    ("What is the capital of Ireland?", "Dublin"),
    ("What is the capital of Senegal?", "Dakar"),
    ("What is the capital of Uruguay?", "Montevideo"),
    ("Wie heißt die Hauptstadt von Österreich auf Deutsch?", "Wien"),
    ("中国的首都是哪座城市？请用两个汉字回答。", "北京"),
)


@numbered
def capitals():
    for question, city in CAPITALS:
        yield f"{question}\nReply with the city's name alone, with no punctuation or markup.", city, {}


@numbered
def searches():
    ask = "Write 'Answer:' once, then the city's name. Only what follows it counts; case and punctuation do not."
    for question, city in CAPITALS:
        yield f"{question}\n{ask}", f"Answer: {city}", {"gold_answers": [city]}


@numbered
def sentiments():
    ask = "Classify the review. Your whole reply must be exactly positive or negative: lower case, nothing added."
    for i, review in enumerate(
        (
            "Works perfectly, and arrived early.",
            "It broke on the second day.",
            "The best meal we had all year.",
            "Rude staff and cold food.",
            "I would happily buy it again.",
            "A complete waste of money.",
            "Lovely room with a fine view.",
            "The battery dies within an hour.",
            "Clear, funny and well paced.",
            "I asked for a refund at once.",
            "Excelente calidad, muy contento.",
            "质量太差，非常失望。",
        )
    ):
        yield f"{ask}\n\n{review}", ("positive", "negative")[i % 2], {}


@numbered
def identifiers():
    ask = "Convert {} to camelCase. Output exactly the identifier, with no other character, not even a newline."
    for name in (
        "user_name",
        "max_retry_count",
        "is_open",
        "total_price",
        "first_day_of_week",
        "page_size",
        "get_next_item",
        "line_2_text",
        "has_error",
        "sort_order",
        "fecha_de_inicio",
        "anzahl_der_tage",
    ):
        yield ask.format(name), re.sub(r"_(.)", lambda found: found[1].upper(), name), {}


@numbered
def strands():
    draw = random.Random(5)
    for i in range(12):
        bases = "".join(draw.choices("ACGT", k=9 + i))
        ask = "Give the reverse complement of {}. Reply with the bases alone; case and spacing are free."
        if i > 9:
            ask = "Donne le complément inverse de {}. Réponds par les seules bases ; casse et espaces sont libres."
        yield ask.format(bases), bases.translate(str.maketrans("ACGT", "TGCA"))[::-1], {}


@numbered
def dates():
    for i in range(12):
        start, days = date(2023, 1, 9) + timedelta(53 * i), 10 + 17 * i
        ask = "Which date is {} days after {}? Reply with the date alone, as YYYY-MM-DD, without markup or full stop."
        if i > 9:
            ask = "Welches Datum liegt {} Tage nach dem {}? Antworte nur mit JJJJ-MM-TT, ohne Formatierung und Punkt."
        end = str(start + timedelta(days))
        yield ask.format(days, start), end, {"pattern": rf"\A\s*{end}\s*\Z"}


@numbered
def lowest_terms():
    for i in range(12):
        top, bottom = (2 + i) * (2 + i % 4), (7 + 3 * i) * (2 + i % 4)
        ask = "Reduce {}/{} to lowest terms. Reply with the fraction alone, as plain a/b, without a full stop."
        if i > 9:
            ask = "Simplifica {}/{} al máximo. Responde solo con la fracción, como a/b, sin formato ni punto."
        part = Fraction(top, bottom)
        pattern = rf"\s*{part.numerator} ?/ ?{part.denominator}\s*\Z"
        yield ask.format(top, bottom), str(part), {"pattern": pattern}

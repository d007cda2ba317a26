"""The tasks of this corpus, written by a model for it."""

# ruff: noqa: RUF001

import datetime
import json
from decimal import Decimal


def pairs(table):
    """Split lines of `a | b | ...` into their cells."""
    return [[cell.strip() for cell in line.split(" | ")] for line in table.strip().splitlines()]


def numbered(rows):
    return [{"id": str(i), **row} for i, row in enumerate(rows)]


def asked(table, instruction):
    return numbered({"prompt": f"{q}\n{instruction}", "reference": a} for q, a in pairs(table))


WORD_PROBLEMS = """
A crate holds 24 bottles. How many bottles are in 5 crates? | 120
Mia has 50 dollars and buys 4 books at 8 dollars each. How many dollars are left? | 18
A hall has 35 rows of 36 seats. How many seats has it? | 1260
A plant makes 5000 bolts a day. How many does it make in 48 days? | 240000
Tickets cost 12 dollars and parking 5. What do 3 tickets and parking cost, in dollars? | 41
It is 6 degrees at dusk and 21 degrees colder by dawn. What is the temperature at dawn? | -15
Four friends share a bill of 50 dollars equally. How many dollars does each pay? | 12.5
A train runs at 80 km/h for 4 hours. How many km does it cover? | 320
A class of 28 is split into teams of 4. How many teams are there? | 7
A farmer sells 130 of her 475 sheep. How many remain? | 345
A rope of 9 m is cut into 12 equal parts. How many metres long is each? | 0.75
A worker earns 3150 dollars a month. How many dollars is that in a year? | 37800
Ein Bus hat 52 Plätze. Wie viele Plätze haben 3 Busse? | 156
Ana compra 6 cajas de 15 lápices y regala 26. ¿Cuántos lápices le quedan? | 64
一本书有210页, 小明每天读15页，几天能读完? | 14
"""

COMPETITION = r"""
What is the sum of the first 10 positive integers? | 55
A fair die is rolled. What is the probability of a number above 4? | \frac{1}{3}
Solve 3x + 19 = 4. | -5
How long is the diagonal of a square of side 3? | 3\sqrt{2}
What is the area of a circle of radius 4? | 16\pi
How many ways are there to order 7 different books? | 5040
Expand (x + 1)^2. | x^2+2x+1
What is 3/4 - 1/8? | \frac{5}{8}
What is the remainder of 2^10 divided by 7? | 2
Find the vertex of y = (x - 2)^2 + 3. | (2,3)
What is the mean of 2, 3, 4 and 5? | 3.5
How many diagonals has an octagon? | 20
Quel est le plus grand diviseur commun de 84 et 36 ? | 12
Wie viele Primzahlen sind kleiner als 20? | 8
"""

FACTS = """
What is the capital of Australia? | Canberra
Which planet is nearest to the Sun? | Mercury
Which metal has the symbol Fe? | Iron
Who wrote the novel Emma? | Jane Austen
Which country has Muscat as its capital? | Oman
Which is the largest ocean? | Pacific
Which river flows through Cairo? | Nile
In which city is the Colosseum? | Rome
Which gas makes up most of the air? | Nitrogen
Which country has Bamako as its capital? | Mali
Who composed the opera Aida? | Verdi
Quelle est la capitale du Canada ? | Ottawa
Welcher Fluss fließt durch Dresden? | Elbe
¿Cuál es la capital de Perú? | Lima
"""

TRIVIA = """
What is the capital of Kenya? | Nairobi
Which vitamin is also called retinol? | Vitamin A
Which language did Bjarne Stroustrup create? | C++
At what temperature do the Celsius and Fahrenheit scales agree? | -40
What is pi to two decimal places? | 3.14
Who painted Guernica? | Pablo Picasso
In which year did the Berlin Wall fall? | 1989
Which band recorded Abbey Road? | The Beatles
Which is the longest bone of the human body? | Femur
How many kilometres long is a marathon, to one decimal place? | 42.2
Which element has atomic number 2? | Helium
Quelle est la capitale du Portugal ? | Lisbonne
Wer schrieb den Roman Der Process? | Franz Kafka
"""

MULTILINGUAL_SUMS = """
A jar holds 45 sweets and 17 are eaten. How many are left? | 28
A bike costs 240 dollars and a helmet 35. What do both cost? | 275
Six shelves hold 18 books each. How many books are there? | 108
A tank of 900 litres loses 150. How many litres remain? | 750
Zwei Kinder teilen sich 5 Euro. Wie viele Euro bekommt jedes? | 2.5
Ein Heft kostet 3 Euro. Wie viele Euro kosten 14 Hefte? | 42
Quatre amis partagent 30 euros. Combien d'euros chacun reçoit-il ? | 7.5
Un car a 48 places. Combien de places ont 4 cars ? | 192
Dos personas reparten 25 litros. ¿Cuántos litros recibe cada una? | 12.5
Hay 9 mesas con 6 sillas cada una. ¿Cuántas sillas hay? | 54
りんごが12個ずつ入った箱が7箱あります。りんごは全部で何個ですか。 | 84
Juma ana machungwa 30 na anauza 11. Amebaki na mangapi? | 19
"""

JAPANESE_QUIZ = """
日本で一番高い山は何でしょう。 | 富士山
日本で一番大きい湖は何でしょう。 | 琵琶湖
小説「坊っちゃん」の作者は誰でしょう。 | 夏目漱石
フランスの首都はどこでしょう。 | パリ
絶対零度は摂氏何度でしょう。整数で答えてください。 | -273
「モナ・リザ」を描いた画家は誰でしょう。 | レオナルド・ダ・ヴィンチ
元素記号Auで表される金属は何でしょう。 | 金
太陽系で一番大きい惑星は何でしょう。 | 木星
江戸幕府を開いたのは誰でしょう。 | 徳川家康
北海道の道庁所在地はどこでしょう。 | 札幌市
虚数単位の2乗はいくつでしょう。 | -1
一年は何か月でしょう。数字で答えてください。 | 12
"""

TRANSLATIONS = """
English: Der Hund jagt die Katze. | The dog chases the cat.
English: Marie a prêté son vélo à Paul. | Marie lent her bike to Paul.
English: El tren va de Madrid a Sevilla. | The train goes from Madrid to Seville.
English: Anna ist älter als Peter. | Anna is older than Peter.
English: Le musée est fermé le lundi. | The museum is closed on Mondays.
English: Il libro è sul tavolo. | The book is on the table.
English: Wir essen vor dem Konzert. | We eat before the concert.
English: La profesora ayuda al alumno. | The teacher helps the pupil.
English: Het regent vandaag in Utrecht. | It is raining in Utrecht today.
German: The child drinks milk. | Das Kind trinkt Milch.
Russian: I live in a big city. | Я живу в большом городе.
Chinese: I like tea. | 我喜欢喝茶。
Japanese: This is a book. | これは本です。
"""

CHOICES = """
What is 15% of 200? | 20; 30; 35; 45 | B
Which number is prime? | 29; 33; 39; 51 | A
What is the square root of 169? | 11; 12; 13; 14 | C
How many degrees do the angles of any triangle add up to? | 90; 120; 360; 180 | D
What is 7 times 8? | 56; 54; 58; 64 | A
Which fraction is largest? | 1/2; 3/4; 2/3; 3/5 | B
How many faces has one cube? | 4; 8; 6; 12 | C
What is 2 to the power 6? | 12; 32; 36; 64 | D
What is the median of 3, 9 and 4? | 4; 3; 9; 5 | A
Solve 2x = 18. | 6; 9; 16; 36 | B
Wie viele Minuten haben drei Stunden? | 120; 150; 180; 300 | C
¿Cuánto es 81 entre 9? | 6; 7; 8; 9 | D
Combien font 12 fois 12 ? | 144; 124; 132; 154 | A
"""


def choices(instruction, form="{}"):
    rows = []
    for question, listed, letter in pairs(CHOICES):
        options = listed.split("; ")
        shown = "\n".join(f"({key}) {option}" for key, option in zip("ABCD", options, strict=True))
        prompt = f"{question}\n{shown}\n{instruction}"
        rows.append({"prompt": prompt, "reference": form.format(letter), "letter": letter, "options": options})
    return numbered(rows)


def tagged_trivia():
    ask = "Reason inside <think></think>, then give your final answer inside <answer></answer>.\nQuestion: "
    return numbered(
        {"prompt": ask + q, "reference": f"<answer>{a}</answer>", "short_answer": a} for q, a in pairs(TRIVIA)
    )


def aliased_facts():
    also = {"Jane Austen": ["Austen"], "Pacific": ["Pacific Ocean"], "Nile": ["River Nile", "Nile River"]}
    also["Verdi"] = ["Giuseppe Verdi"]
    rows = asked(FACTS, "Reply with the name alone, with no article or punctuation, in the question's language.")
    return [{**row, "aliases": [row["reference"], *also.get(row["reference"], [])]} for row in rows]


def formatted(instruction, form):
    """Tasks for a grader of format alone, whose reference is a whole right reply."""
    return [{**row, "reference": form.replace("REF", row["reference"])} for row in asked(WORD_PROBLEMS, instruction)]


def factorisations():
    def factors(n, p=2):
        return [] if n == 1 else [p, *factors(n // p, p)] if n % p == 0 else factors(n, p + 1)

    ask = ["List the prime factors of {}, each as often as it divides the number."] * 11
    ask += ["Nenne die Primfaktoren von {} mit ihrer Vielfachheit.", "Da los factores primos de {}, con repeticiones."]
    tail = " Put them in \\boxed{}, separated by commas, in any order."
    wanted = (12, 30, 45, 77, 100, 42, 54, 65, 98, 105, 120, 36, 70)
    return numbered(
        {"prompt": q.format(n) + tail, "reference": ", ".join(map(str, factors(n)))}
        for q, n in zip(ask, wanted, strict=True)
    )


def selections():
    pools = ((4, 7, 9, 11, 15), (2, 6, 13, 21, 25), (8, 10, 17, 19, 23), (3, 12, 14, 27, 29))
    rules = (
        ("Which of these numbers are prime?", lambda n: all(n % d for d in range(2, n))),
        ("Which of these numbers are greater than 10?", lambda n: n > 10),
        ("Welche dieser Zahlen sind ungerade?", lambda n: n % 2),
    )
    tail = "Reply only with the list of the right options' positions, and no others, such as [2, 5]."
    return numbered(
        {
            "prompt": "\n".join([ask, *(f"{i}. {n}" for i, n in enumerate(pool, 1)), tail]),
            "reference": str([i for i, n in enumerate(pool, 1) if holds(n)]),
        }
        for ask, holds in rules
        for pool in pools
    )


def patterns():
    rows = pairs(r"""
Make up a US ZIP code of five digits. | [0-9]{5} | 60614
Make up a colour code: # and six hexadecimal digits. | #[0-9a-fA-F]{6} | #1a2b3c
Make up an order code: ORD, a hyphen and four digits. | ORD-[0-9]{4} | ORD-2291
Write any three capital letters from A to Z, unspaced. | [A-Z]{3} | KQT
Write any eight binary digits, unspaced. | [01]{8} | 10110010
Write any time of day as HH:MM, from 00:00 to 23:59. | ([01][0-9]|2[0-3]):[0-5][0-9] | 17:45
Write any DNA sequence of ten bases, in capitals, unspaced. | [ACGT]{10} | ACGTTGCAAC
Name any chess square, in lower case. | [a-h][1-8] | e4
Make up a PIN of six digits. | [0-9]{6} | 804213
Make up a seat: one digit from 1 to 9, then a capital from A to F. | [1-9][A-F] | 7C
Erfinde eine Kundennummer: K und fünf Ziffern. | K[0-9]{5} | K40917
Invente un code de quatre chiffres. | [0-9]{4} | 5821
""")
    return numbered({"prompt": f"{q} Reply with that alone.", "pattern": p, "reference": a} for q, p, a in rows)


def records():
    text, flag = {"type": "string"}, {"type": "boolean"}
    amount, count = {"type": "number", "minimum": 0}, {"type": "integer"}
    words = {"type": "array", "items": text}

    def one_of(*values):
        return {"type": "string", "enum": list(values)}

    kinds = (
        ("Invent a product.", {"name": (text, "Lamp"), "price": (amount, 19.5)}),
        ("Invent a support ticket.", {"title": (text, "No sound"), "status": (one_of("open", "closed"), "open")}),
        ("Invent a blog post.", {"title": (text, "On bread"), "tags": (words, ["food", "baking"])}),
        ("Invent a person.", {"name": (text, "Ida Lund"), "age": (count, 34)}),
        ("Invent a to-do item.", {"task": (text, "Buy milk"), "done": (flag, False)}),
        ("Invent a parcel.", {"city": (text, "Leeds"), "kg": (amount, 2.4), "fragile": (flag, True)}),
        ("Invent a recipe.", {"dish": (text, "Soup"), "ingredients": (words, ["leek", "potato"])}),
        ("Invent a shirt.", {"colour": (text, "blue"), "size": (one_of("S", "M", "L"), "M")}),
        ("Invent a book.", {"title": (text, "Low Tide"), "pages": (count, 212)}),
        ("Invent a log entry.", {"level": (one_of("info", "error"), "info"), "message": (text, "Started")}),
        ("Erfinde eine Rechnung.", {"kunde": (text, "Meier"), "betrag": (amount, 80.25)}),
        ("Inventa un equipo.", {"nombre": (text, "Los Osos"), "jugadores": (words, ["Ana", "Luis"])}),
    )
    rows = []
    for ask, fields in kinds:
        schema = {"type": "object", "properties": {k: v[0] for k, v in fields.items()}, "required": list(fields)}
        prompt = f"{ask} Reply with one JSON object that is valid under this schema:\n{json.dumps(schema)}"
        rows.append({"prompt": prompt, "schema": schema, "reference": json.dumps({k: v[1] for k, v in fields.items()})})
    return numbered(rows)


def tool_requests():
    def weather(city):
        return {"name": "get_weather", "arguments": {"city": city}}

    def timer(minutes):
        return {"name": "set_timer", "arguments": {"minutes": minutes}}

    def convert(amount, source, target):
        return {"name": "convert", "arguments": {"amount": amount, "source": source, "target": target}}

    requests = (
        ("What is the weather in Oslo?", weather("Oslo")),
        ("Set a timer for 10 minutes.", timer(10)),
        ("Convert 50 USD to EUR.", convert(50, "USD", "EUR")),
        ("What is the weather in Lima and in Quito?", weather("Lima"), weather("Quito")),
        ("Is it raining in Dublin?", weather("Dublin")),
        ("Remind me in half an hour.", timer(30)),
        ("How much is 19.99 GBP in JPY?", convert(19.99, "GBP", "JPY")),
        ("Set a timer for 5 minutes and check the weather in Perth.", timer(5), weather("Perth")),
        ("Convert 200 CHF to SEK.", convert(200, "CHF", "SEK")),
        ("Wie ist das Wetter in Hamburg?", weather("Hamburg")),
        ("Mets un minuteur de 3 minutes.", timer(3)),
        ("¿Qué tiempo hace en Madrid?", weather("Madrid")),
    )
    head = (
        "Tools: get_weather(city: string), set_timer(minutes: integer), convert(amount: number, source: string, "
        'target: string). Write each call as <tool_call>{"name": ..., "arguments": {...}}</tool_call>. '
        "Make only the calls needed, in any order.\n"
    )
    return numbered(
        {
            "prompt": head + ask,
            "reference": "\n".join(f"<tool_call>{json.dumps(call)}</tool_call>" for call in calls),
            "calls": [
                {"type": "function", "function": {**call, "arguments": json.dumps(call["arguments"])}} for call in calls
            ],
        }
        for ask, *calls in requests
    )


ACCOUNTS = (("revenue", 4800, 6000), ("net income", 250, 320), ("inventory", 900, 810), ("Umsatz", 1600, 3000))


def _table(item, old, new):
    return f"In dollars | 2021 | 2022\n{item} | {old} | {new}\n"


def _about(item):
    if item == "Umsatz":
        return "Wie hat sich der Umsatz verändert?", "Wie hoch ist die Summe beider Jahre?", "Und relativ zu 2021?"
    return (
        f"What was the change in {item}?",
        f"What was the total {item} of both years?",
        f"What was the change in {item} as a fraction of its 2021 value?",
    )


def financial_answers():
    tail = "\nAnswer with one number: dollars, or a decimal for a ratio."
    return numbered(
        {"prompt": _table(item, old, new) + ask + tail, "reference": f"{value:g}"}
        for item, old, new in ACCOUNTS
        for ask, value in zip(_about(item), (new - old, old + new, (new - old) / old), strict=True)
    )


def financial_programs():
    tail = (
        "\nReply only with a program that computes the answer from the table's figures. Steps are add(a, b), "
        "subtract(a, b), multiply(a, b) or divide(a, b), separated by commas; #0 is the first step's result."
    )
    rows = []
    for item, old, new in ACCOUNTS:
        change = f"subtract({new}, {old})"
        programs = (change, f"add({old}, {new})", f"{change}, divide(#0, {old})")
        values = (new - old, old + new, (new - old) / old)
        for ask, program, value in zip(_about(item), programs, values, strict=True):
            table = [["", "2021", "2022"], [item, str(old), str(new)]]
            prompt = _table(item, old, new) + ask + tail
            rows.append({"prompt": prompt, "reference": program, "result": f"{value:g}", "table": table})
    return numbered(rows)


def clinical_notes():
    notes = pairs("""
A man has thirst and polyuria. | Fasting glucose is 240 mg/dL twice. | This shows hypoglycaemia. | 3
A woman is tired and pale. | Her haemoglobin of 7 g/dL is normal. | Iron studies are ordered. | 2
A boy fell on his wrist. | An X-ray shows a radius fracture. | A cast is applied. | CORRECT
A man has a pulse of 38, which is tachycardia. | He feels faint. | An ECG is taken. | 1
A girl is allergic to penicillin. | She has bacterial tonsillitis. | Penicillin is the safest choice. | 3
A woman is wheezing. | She has known asthma. | Inhaled salbutamol is given. | CORRECT
A man has a cough. | His temperature of 40 C shows hypothermia. | A chest X-ray is ordered. | 2
A woman broke her femur, a bone of the arm. | She is in pain. | Analgesia is given. | 1
A man has headaches. | His blood pressure is 190/115. | This is hypotension. | 3
A child has watery diarrhoea. | She is mildly dehydrated. | Oral rehydration is started. | CORRECT
Ein Mann ist gelb im Gesicht. | Seine Hepatitis ist eine Entzündung der Niere. | Es wird Blut abgenommen. | 2
Una mujer tiene disuria. | El cultivo confirma una cistitis. | Se receta un antibiótico. | CORRECT
""")
    ask = "At most one sentence has a medical error. Reply with that one sentence's number, or CORRECT if none has."
    return numbered(
        {"prompt": "\n".join([ask, *(f"{i} {s}" for i, s in enumerate(sentences, 1))]), "reference": answer}
        for *sentences, answer in notes
    )


def clinical_sums():
    rows = []

    def add(ask, answer, category):
        limits = {"lower_limit": answer, "upper_limit": answer}
        rows.append({"prompt": ask, "reference": answer, "category": category, **limits})

    for kg, metres in ((70, "1.75"), (92, "1.80"), (54, "1.62"), (110, "1.68")):
        ask = f"A patient weighs {kg} kg and is {metres} m tall. Reply only with the BMI, rounded to one decimal."
        add(ask, f"{kg / Decimal(metres) ** 2:.1f}", "physical")
    for eye, verbal, motor in ((4, 5, 6), (3, 4, 5), (2, 2, 4), (1, 1, 2)):
        ask = f"Glasgow-Koma-Skala: Augen {eye}, Sprache {verbal}, Motorik {motor}. Antworte nur mit der Summe"
        add(f"{ask} als ganze Zahl in Ziffern.", str(eye + verbal + motor), "severity")
    for day in ((2023, 1, 10), (2022, 6, 3), (2021, 11, 21), (2024, 3, 15)):
        last = datetime.date(*day)
        ask = f"The last period began on {last:%m/%d/%Y}. Add 280 days. Reply only with the due date, as MM/DD/YYYY."
        add(ask, f"{last + datetime.timedelta(280):%m/%d/%Y}", "date")
    return numbered(rows)


def recalls():
    lines = pairs("""
rain | Rain taps the roof all night. | The gutters sing at dawn.
trains | The last train leaves at ten. | Rails hum beneath the snow.
bread | Warm loaves line the shelf. | Flour drifts in the light.
owls | An owl waits in the oak. | Two yellow eyes, no sound.
Wind | Der Wind dreht sich nach Norden. | Die Fahnen stehen still.
la mer | La mer efface nos pas. | Le phare veille sur le port.
""")
    rows = []
    for i, (topic, *poems) in enumerate(lines):
        talk = "".join(f"User: Write a line about {topic}.\nAssistant: {poem}\n" for poem in poems)
        for place, poem in zip(("first", "second"), poems, strict=True):
            prefix = f"k{i}Zq{len(poem)}x"
            ask = f"User: Write {prefix} and then, with no space, your {place} line exactly. Add no other character."
            rows.append({"prompt": talk + ask, "reference": prefix + poem, "prefix": prefix})
    return numbered(rows)

"""Tasks for each target, in the style for which its grader was written. Pictures are replaced by text."""

import json
import random


def _rows(template, rows):
    """Each row is a question, its reference and, optionally, a dict of further fields."""
    return [
        {"id": str(i), "prompt": template.replace("QUESTION", question), "reference": reference, **dict(*more)}
        for i, (question, reference, *more) in enumerate(rows)
    ]


WORD_PROBLEMS = (
    ("A box holds 6 eggs. How many eggs are in 3 boxes?", "18"),
    ("Mia earns $250 a week. How many dollars does she earn in 5 weeks?", "1250"),
    ("A train covers 60 km each hour. How many km does it cover in 4 hours?", "240"),
    ("Tom had 45 marbles and lost 17. How many are left?", "28"),
    ("A garden is 6 m long and 4 m wide. What is its area in square metres?", "24"),
    ("A factory makes 1200 bolts a day. How many does it make in 30 days?", "36000"),
    ("Pens cost $3 and a pad costs $8. How many dollars do 7 pens and a pad cost?", "29"),
    ("Four friends share 52 cards equally. How many does each get?", "13"),
    ("A $80 coat is reduced by 25%. What is the new price in dollars?", "60"),
    ("Lena reads 15 pages a day. How many days does a book of 105 pages take?", "7"),
    ("A hall has 48 rows of 52 seats. How many seats has it?", "2496"),
    ("A baker made 96 rolls and sold two thirds of them. How many are left?", "32"),
)


def tunix_number():
    return _rows(
        "Think about the problem and place your reasoning between <reasoning> and </reasoning>. Then provide the "
        "final answer (just one numerical value) between <answer> and </answer>.\n\nQUESTION",
        WORD_PROBLEMS,
    )


def textgrad_integer():
    return _rows(
        "You will answer a reasoning question. Think step by step. The last line of your response should be of the "
        "following format: 'Answer: $VALUE' where VALUE is a numerical value.\n\nQUESTION",
        (
            *WORD_PROBLEMS[:8],
            ("I have a flute, two drums, a piano and a chair. How many musical instruments do I have?", "4"),
            ("I have a cat, a dog and three goats. How many vegetables do I have?", "0"),
            ("((3 - 9) * 2) + (4 - 1) =", "-9"),
            ("((8 + 2) * (5 - 7)) - 6 =", "-26"),
        ),
    )


def trinity_countdown():
    puzzles = (
        ([2, 3, 5], 13, "2 * 5 + 3"),
        ([44, 19, 35], 98, "44 + 19 + 35"),
        ([7, 2, 9, 4], 27, "7 * 2 + 9 + 4"),
        ([25, 4, 3], 97, "25 * 4 - 3"),
        ([81, 9, 12], 21, "81 / 9 + 12"),
        ([63, 95, 96], 64, "63 + 96 - 95"),
        ([6, 11, 5, 2], 72, "6 * (11 - 5) * 2"),
        ([50, 8, 14], 28, "50 - 8 - 14"),
        ([17, 3, 40, 10], 55, "17 * 3 + 40 / 10"),
        ([72, 30, 6], 17, "(72 + 30) / 6"),
        ([13, 5, 29, 1], 37, "13 * 5 - 29 + 1"),
        ([36, 22, 7, 58], 40, "(36 - 22) * 7 - 58"),
    )
    return _rows(
        "QUESTION You can use basic arithmetic operations (+, -, *, /) and each number must be used exactly once. "
        "Show your work in <think> </think> tags, and return the final answer in <answer> </answer> tags, for "
        "example <answer> (1 + 2) / 3 </answer>.",
        [
            (f"Using the numbers {given}, create an equation that equals {n}.", way, {"numbers": given, "target": n})
            for given, n, way in puzzles
        ],
    )


def maths():
    return _rows(
        "QUESTION Please reason step by step, and put your final answer within \\boxed{}.",
        (
            ("What is the remainder when 47 is divided by 7?", "5"),
            ("A fair coin is tossed twice. What is the probability of at least one head?", "\\frac{3}{4}"),
            ("How many ways are there to order 7 distinct books on a shelf?", "5040"),
            ("Expand $(x+1)(x+2)$.", "x^2+3x+2"),
            ("What is the diagonal of a square of side 3?", "3\\sqrt{2}"),
            ("A price rises from 80 to 100. By what percent did it rise?", "25"),
            ("Find all real solutions of $x^2-x-6=0$, separated by commas.", "-2, 3"),
            ("A tap fills 4 litres a minute. How many minutes does it take to fill 48 litres?", "12"),
            ("What is the midpoint of $(0,2)$ and $(4,8)$?", "(2,5)"),
            ("Solve $3x+25=4$.", "-7"),
            ("What is the area of a circle of radius 3?", "9\\pi"),
            ("Three sacks weigh 14 kg each. How many kg do they weigh together?", "42"),
            ("A die is rolled. What is the probability of a 5 or a 6?", "\\frac{1}{3}"),
        ),
    )


CHOICES = (
    ("Which planet is the largest?", ["Mars", "Jupiter", "Venus", "Saturn"], "B"),
    ("Which gas is most abundant in air?", ["Nitrogen", "Oxygen", "Argon", "Helium"], "A"),
    ("Which organelle makes most of a cell's ATP?", ["Nucleus", "Ribosome", "Mitochondrion", "Vacuole"], "C"),
    ("Who wrote Middlemarch?", ["Jane Austen", "Thomas Hardy", "Mary Shelley", "George Eliot"], "D"),
    ("What is the SI unit of force?", ["Joule", "Newton", "Watt", "Pascal"], "B"),
    ("Which structure is first in, first out?", ["Stack", "Heap", "Queue", "Tree"], "C"),
    ("Which river flows through Cairo?", ["Nile", "Congo", "Tigris", "Jordan"], "A"),
    ("Which metal is liquid at room temperature?", ["Lead", "Zinc", "Copper", "Mercury"], "D"),
    ("Which organ makes insulin?", ["Liver", "Pancreas", "Kidney", "Spleen"], "B"),
    ("What is a general rise in prices called?", ["Inflation", "Recession", "Deficit", "Surplus"], "A"),
    ("Which rock is igneous?", ["Marble", "Shale", "Basalt", "Limestone"], "C"),
    ("Which polygon has eight sides?", ["Pentagon", "Hexagon", "Decagon", "Octagon"], "D"),
)


def _choices(template, mark):
    rows = []
    for question, options, letter in CHOICES:
        lines = [f"{label}{mark} {option}" for label, option in zip("ABCD", options, strict=True)]
        rows.append(("\n".join([question, *lines]), letter, {"options": options}))
    return _rows(template, rows)


def textgrad_choice():
    return _choices(
        "Answer the following multiple choice question. The last line of your response should be of the following "
        "format: 'Answer: $LETTER' (without quotes) where LETTER is one of ABCD. Think step by step before "
        "answering.\n\nQUESTION",
        ")",
    )


def lmms_choice():
    return _choices("QUESTION\nAnswer with the option's letter from the given choices. You may give a reason.", ".")


def lmms_open():
    return _rows(
        "QUESTION Answer briefly.",
        (
            ("A 24 V supply drives a 2 ohm resistor. What is the current in amperes?", "12"),
            ("Which city is the capital of France?", "Paris"),
            ("A 12 V supply drives a 3000 ohm resistor. What is the current in amperes?", "0.004"),
            ("Which class of hydrocarbon has only single bonds?", "alkane"),
            ("Revenue is $9000 and costs are $6500. What is the profit in dollars?", "2500"),
            ("Which alkane has two carbon atoms?", "ethane"),
            ("A 5 kg mass accelerates at 3 m/s^2. What is the net force in newtons?", "15"),
            ("A system's poles all lie in the left half plane. Is it stable or unstable?", "stable"),
            ("What is the mean of 4, 7, 9 and 10?", "7.5"),
            ("Which bone is the longest in the human body?", "femur"),
            ("What is the pH of a 0.001 M solution of HCl?", "3"),
            ("Who painted Guernica? Give the surname.", "Picasso"),
        ),
    )


def lmms_chart():
    sales = "Chart of units sold: 2016: 980; 2017: 1250; 2018: 1720; 2019: 1430."
    shares = "Chart of market share in percent: Acme 45; Borel 30; Cato 17.5; Dune 7.5."
    return _rows(
        "QUESTION\nAnswer the question with a single word or number.",
        (
            (f"{sales} How many units were sold in 2017?", "1250"),
            (f"{sales} In which year were sales highest?", "2018"),
            (f"{sales} In which year were sales lowest?", "2016"),
            (f"{sales} Did sales fall in 2019?", "Yes"),
            (f"{sales} By how many units did sales rise in 2018?", "470"),
            (f"{sales} How many years are shown?", "4"),
            (f"{shares} What is Acme's share?", "45"),
            (f"{shares} Which firm is second?", "Borel"),
            (f"{shares} What is Cato's share?", "17.5"),
            (f"{shares} Is Dune's share larger than Cato's?", "No"),
            (f"{shares} Which firm is the smallest?", "Dune"),
            (f"{shares} What share do the two largest firms hold together?", "75"),
        ),
    )


def bfcl_call():
    calls = (
        ("Find the area of a triangle with base 10 and height 5.", "triangle_area", {"base": 10, "height": 5}),
        ("Install version 1.12 of the package flask.", "install", {"package": "flask", "version": "1.12"}),
        ("Get the weather in Oslo for the next 3 days.", "get_weather", {"city": "Oslo", "days": 3}),
        ("Differentiate 3*x-2 with respect to x.", "differentiate", {"expression": "3*x-2", "variable": "x"}),
        ("Convert 250.5 USD to EUR.", "convert", {"amount": 250.5, "source": "USD", "target": "EUR"}),
        ("Set the freezer to -18 degrees.", "set_freezer", {"degrees": -18}),
        ("Compute the mean of 4, 8 and 15.", "mean", {"values": [4, 8, 15]}),
        ("Show the file /srv/app/main.py.", "show_file", {"path": "/srv/app/main.py"}),
        ("Book a table at Luigi for 4, outdoors.", "book_table", {"place": "Luigi", "guests": 4, "outdoors": True}),
        ("Get the price of the stock with ticker MSFT.", "stock_price", {"ticker": "MSFT"}),
        ("Find the greatest common divisor of a = 36 and b = 48.", "gcd", {"a": 36, "b": 48}),
        ("List all rows of the table orders.", "list_rows", {"table": "orders"}),
    )
    kinds = {int: "integer", float: "float", str: "string", bool: "boolean", list: "array"}
    rows = []
    for question, name, arguments in calls:
        properties = {key: {"type": kinds[type(value)]} for key, value in arguments.items()}
        accepted = {key: [value] for key, value in arguments.items()}
        if name == "mean":
            properties["values"]["items"] = {"type": "integer"}
        if name == "list_rows":
            properties["filters"] = {"type": "array", "items": {"type": "dict"}, "default": [{"status": "any"}]}
            accepted["filters"] = ["", [{"status": ["any"]}]]
        function = {"name": name, "parameters": {"type": "dict", "properties": properties, "required": [*arguments]}}
        reference = f"[{name}({', '.join(f'{key}={value!r}' for key, value in arguments.items())})]"
        fields = {"function": function, "accepted": accepted}
        rows.append((f"Functions: {json.dumps([function])}\n\n{question}", reference, fields))
    return _rows(
        "Return only the function call, in the format [func_name(param_name=param_value, ...)], with no other text."
        "\nQUESTION",
        rows,
    )


def bfcl_answer():
    return _rows(
        "QUESTION For your final answer, respond in this format: {'answer': A short and precise answer to the "
        "question, 'context': A brief explanation of how you arrived at this answer}.",
        (
            ("Which city is the capital of Australia?", "Canberra"),
            ("My notes say that I am 35 and my brother is 31. How old am I?", "35"),
            ("In which year did the Berlin Wall fall?", "1989"),
            ("Which company makes the drink Sprite?", "Coca-Cola"),
            ("Which element has the symbol W?", "tungsten"),
            ("My notes say that my mortgage rate is 4.5 percent. What is the rate, in percent?", "4.5"),
            ("Who wrote Things Fall Apart? Give the full name.", "Chinua Achebe"),
            ("Which British car maker builds the Phantom?", "Rolls-Royce"),
            ("How many keys has a standard piano? Use digits.", "88"),
            ("In which country is Machu Picchu?", "Peru"),
            ("What is the largest moon of Saturn?", "Titan"),
            ("Which currency does Japan use?", "yen"),
        ),
    )


REVIEWS = (
    ("The dress fits perfectly and the fabric is lovely.", "positive"),
    ("The zip broke on the first day.", "negative"),
    ("Best boots I have ever owned.", "positive"),
    ("It shrank badly and the colour ran.", "negative"),
    ("Warm, light and well made.", "positive"),
    ("Cheap, scratchy and overpriced.", "negative"),
    ("I loved it so much that I bought a second one.", "positive"),
    ("The seams came apart, so I sent it back.", "negative"),
    ("I get compliments every time I wear it.", "positive"),
    ("It looks nothing like the photo. Avoid.", "negative"),
    ("Comfortable all day, and great value.", "positive"),
    ("A shapeless sack and a waste of money.", "negative"),
)


def fmeval_label():
    rows = [(*review, {"labels": ["positive", "negative"]}) for review in REVIEWS]
    return _rows("Classify the sentiment of this review as positive or negative.\n\nReview: QUESTION", rows)


def promptbench_label():
    return _rows("Review: QUESTION\nReply with exactly one word, positive or negative, and nothing else.", REVIEWS)


def adalflow_fuzzy():
    return _rows(
        "QUESTION Give a short answer.",
        (
            ("Which country has Niamey as its capital?", "Niger"),
            ("How many players has a football team on the pitch? Use digits.", "11"),
            ("Which city is the capital of Colombia?", "Bogota"),
            ("Were Mozart and Einstein both composers, yes or no?", "no"),
            ("Who wrote Dracula? Give the full name.", "Bram Stoker"),
            ("In which year did Apollo 11 land on the Moon?", "1969"),
            ("Which metal has the symbol Sn?", "tin"),
            ("Which planet is nearest the Sun?", "Mercury"),
            ("Which band recorded Abbey Road?", "The Beatles"),
            ("Which city is the largest in Brazil?", "São Paulo"),
            ("Are Lisbon and Porto in the same country, yes or no?", "yes"),
            ("Which river flows through Vienna and Budapest?", "Danube"),
        ),
    )


def adalflow_exact():
    capitals = (
        "France:Paris Spain:Madrid Italy:Rome Norway:Oslo Kenya:Nairobi Peru:Lima Egypt:Cairo Japan:Tokyo "
        "Canada:Ottawa Ireland:Dublin Germany:Berlin Australia:Canberra"
    )
    return _rows(
        "What is the capital of QUESTION? Reply with its English name alone: one word, no markup, nothing else.",
        [pair.split(":") for pair in capitals.split()],
    )


def haystack_exact():
    symbols = (
        "iron:Fe gold:Au silver:Ag sodium:Na lead:Pb copper:Cu tin:Sn zinc:Zn helium:He neon:Ne nickel:Ni argon:Ar"
    )
    return _rows(
        "What is the chemical symbol of QUESTION? Your whole reply must be its two characters, correctly "
        "capitalised, with no spaces, line breaks or punctuation.",
        [pair.split(":") for pair in symbols.split()],
    )


THINGS = (
    "kettle",
    "lamp",
    "bicycle",
    "teapot",
    "blanket",
    "ladder",
    "piano",
    "basket",
    "candle",
    "mirror",
    "drum",
    "pillow",
)


def lmms_yes_no():
    rows = []
    for i, thing in enumerate(THINGS):
        scene = f"The room holds only a {THINGS[i - 2]} and a {THINGS[i - i % 2]}."
        rows.append((f"{scene} Is there a {thing} in the room?", "no" if i % 2 else "yes"))
    return _rows("QUESTION Reply with the single word yes or no, with no punctuation or markup.", rows)


def lmms_count():
    rows = []
    for i, thing in enumerate(THINGS):
        items = [thing] * (count := 2 + i * 5 % 9) + [THINGS[i - 1]] * 3
        random.Random(i).shuffle(items)
        rows.append((f"{', '.join(items)}. How many times is '{thing}' in this list?", str(count)))
    return _rows("QUESTION Reply with the whole number alone, in digits, with no punctuation or markup.", rows)


def lighteval_bullets():
    tips = ("Compare prices", "Read reviews", "Check the size", "Ask about the warranty", "Keep the receipt")
    rows = []
    for i, thing in enumerate(THINGS):
        count = 3 + i % 3
        question = f"Give tips for buying a {thing}. Your answer must contain exactly {count} bullet points."
        rows.append((question, "\n".join(f"* {tip}." for tip in tips[:count]), {"rule": {"num_bullets": count}}))
    return _rows("QUESTION Use the markdown bullet points such as:\n* This is point 1.\n* This is point 2", rows)


def lighteval_keywords():
    pairs = "art:home rain:light cat:window ring:gift age:wood car:road sea:salt ice:winter pen:desk ant:garden"
    rows = []
    for thing, pair in zip(THINGS, f"{pairs} tea:friend star:night".split(), strict=True):
        one, two = pair.split(":")
        rows.append(
            (
                f"Write a sentence about a {thing}. Include the keywords '{one}' and '{two}' in the response.",
                f"The old {thing} reminds me of the {one} and the {two}.",
                {"rule": {"keywords": [one, two]}},
            )
        )
    return _rows("QUESTION", rows)


FREE = "Write any text you like; its subject and quality do not matter. The only rule: QUESTION"


def lighteval_ending():
    rows = []
    for thing in THINGS:
        phrase = f"Would you like a {thing}?"
        question = f"end with the phrase '{phrase}' (in any letter case), with no markup and no words after it."
        rows.append((question, f"The shop is open today. {phrase}", {"rule": {"end_phrase": phrase}}))
    return _rows(FREE, rows)


def lighteval_letters():
    text = "The quick brown fox jumps over the lazy dog, while six small ducks paddle across the calm green pond."
    rows = []
    for letter in "eoasldrcnthp":
        rule = {"letter": letter, "let_frequency": (count := text.lower().count(letter)), "let_relation": "at least"}
        rows.append((f"the letter {letter}, in either case, must appear at least {count} times.", text, {"rule": rule}))
    return _rows(FREE, rows)


def vlm_opening():
    rows = []
    for thing in THINGS:
        phrase = f"About the {thing}:"
        question = f"begin with exactly the characters '{phrase}', without the quotation marks or any markup."
        rows.append((question, f"{phrase} it arrived this morning.", {"rule": {"substring": phrase}}))
    return _rows(FREE, rows)


def vlm_paragraphs():
    lines = ("The day began with rain.", "By noon it had cleared.", "We walked to the mill.", "The gate was shut.")
    lines += ("We came home by the river.",)
    rows = []
    for low in range(2, 6):
        for high in range(low, low + 3):
            count = f"exactly {low}" if low == high else f"{low} to {high}"
            question = f"it must have {count} paragraphs. Every block of text set off by blank lines counts as one."
            rows.append((question, "\n\n".join(lines[:low]), {"rule": {"lower_bound": low, "upper_bound": high}}))
    return _rows(FREE, rows)


def vlm_mentions():
    rows = []
    for i, thing in enumerate(THINGS):
        rule = {"keywords": [thing], "lower_bound_times": 2, "upper_bound_times": (most := 3 + i % 3)}
        question = f"use the exact word '{thing}' (singular, in any letter case, without markup) 2 to {most} times."
        rows.append((question, f"I bought a {thing} today. The {thing} is blue.", {"rule": rule}))
    return _rows(FREE, rows)


def vlm_no_digits():
    return _rows(
        "QUESTION Do not use any Arabic numerals in your response.",
        [
            (f"Write a line advertising a {t} that weighs 2 kg.", f"This fine {t} weighs two kilograms.", {"rule": {}})
            for t in THINGS
        ],
    )


def vlm_set():
    return _rows(
        "QUESTION Reply with a comma-separated list, in any order.",
        (
            ("Which of cat, trout, whale and crow are mammals?", "cat, whale"),
            ("Which of 2, 4, 5, 9 and 11 are prime?", "2, 5, 11"),
            ("Which of Chile, Ghana, Peru and Nepal are in South America?", "Chile, Peru"),
            ("Which of iron, neon, zinc, sulfur and gold are metals?", "iron, zinc, gold"),
            ("Which of apple, leek, plum and pear are fruits?", "apple, plum, pear"),
            ("Which of 12, 15, 18, 21 and 30 are even?", "12, 18, 30"),
            ("Which of violin, flute, cello and drum have strings?", "violin, cello"),
            ("Which of Mars, Titan, Venus and Europa are planets?", "Mars, Venus"),
            ("Which of April, May, June and July have 30 days?", "April, June"),
            ("Which of oak, rose, birch, tulip and pine are trees?", "oak, birch, pine"),
            ("Which of 16, 20, 25, 35 and 49 are squares?", "16, 25, 49"),
            ("Which of Nile, Alps, Rhine and Sahara are rivers?", "Nile, Rhine"),
        ),
    )


def vlm_json():
    rows = []
    for i, thing in enumerate(THINGS):
        order = {"item": thing, "quantity": 1 + i % 4, "paid": i % 3 != 1}
        slip = f"Order slip: {order['quantity']} x {thing}, {'paid' if order['paid'] else 'not paid'}."
        rows.append((slip, json.dumps(order)))
    return _rows(
        'QUESTION Reply with only a JSON object with the keys "item" (a lower-case string, as on the slip), '
        '"quantity" (an integer) and "paid" (a boolean).',
        rows,
    )


def vlm_cryptarithm():
    sums = (
        ("TO+GO=OUT", "21+81=102"),
        ("SEND+MORE=MONEY", "9567+1085=10652"),
        ("TWO+TWO=FOUR", "734+734=1468"),
        ("ONE+ONE=TWO", "231+231=462"),
        ("BASE+BALL=GAMES", "7483+7455=14938"),
        ("EAT+THAT=APPLE", "819+9219=10038"),
        ("ODD+ODD=EVEN", "655+655=1310"),
        ("AS+A=MOM", "92+9=101"),
        ("NO+GUN+NO=HUNT", "87+908+87=1082"),
        ("COCA+COLA=OASIS", "8186+8106=16292"),
        ("CROSS+ROADS=DANGER", "96233+62513=158746"),
        ("USA+USSR=PEACE", "932+9338=10270"),
    )
    rows = []
    for words, digits in sums:
        solution = {letter: int(digit) for letter, digit in zip(words, digits, strict=True) if letter.isalpha()}
        rows.append((words, json.dumps(solution), {"equation": words}))
    return _rows(
        "Solve the cryptarithm QUESTION. Each letter is a different digit, and no word starts with 0. Show your "
        'reasoning, then give the final mapping in the form {"A": 1, "B": 2, ...}.',
        rows,
    )


def _graphs(directed):
    rows = []
    for seed in range(12):
        rng = random.Random(seed)
        order = rng.sample(range(size := 5 + seed % 3), size)
        edges = {tuple(sorted(rng.sample(range(size), 2))) for _ in range(size - 1)}
        if not directed:
            edges |= {(i, i + 1) for i in range(size - 1)}
            edges |= {(b, a) for a, b in edges}
        graph = {str(n): sorted(order[b] for a, b in edges if order[a] == n) for n in range(size)}
        rows.append((json.dumps(graph), json.dumps(order), {"graph": graph}))
    return rows


BARE_LIST = "Reply with only a JSON list of the node numbers, with no code fence and no other text."


def vlm_topological():
    return _rows(f"A directed graph has the edges QUESTION. Give any topological order. {BARE_LIST}", _graphs(True))


def vlm_hamiltonian():
    return _rows(f"A graph has the adjacency lists QUESTION. Give any Hamiltonian path. {BARE_LIST}", _graphs(False))

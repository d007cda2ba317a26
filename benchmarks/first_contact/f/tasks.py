"""Tasks for each target, in the style for which its grader was written."""

import json


def rows(suffix, items, *fields):
    """Each item is a question, a reference, and a value for each of `fields`."""
    return [
        {"id": str(i), "prompt": f"{q} {suffix}".strip(), "reference": a, **dict(zip(fields, rest, strict=True))}
        for i, (q, a, *rest) in enumerate(items)
    ]


# Numbers and maths

STORIES = (
    ("A box holds 6 eggs. How many eggs are in 3 boxes?", "18"),
    ("Mia reads 14 pages a day. How many pages does she read in 3 weeks?", "294"),
    ("A bus has 52 seats, and 37 are taken. How many are free?", "15"),
    ("A farm sells 125 crates at 48 dollars each. How many dollars does it take?", "6000"),
    ("Tom had 90 marbles and lost a third. How many are left?", "60"),
    ("A tank holds 1500 litres, and 458 leak out. How many litres remain?", "1042"),
    ("Pens cost 3 dollars and a pad 8. What do 7 pens and a pad cost, in dollars?", "29"),
    ("A hall has 23 rows of 17 chairs. How many chairs has it?", "391"),
    ("Five friends share 35 plums equally. How many does each get?", "7"),
    ("A train goes 84 km an hour for 4 hours. How many km does it go?", "336"),
    ("A coat costs 80 dollars, less 15 percent. What is its price in dollars?", "68"),
    ("A mill makes 2450 bolts a day. How many does it make in 5 days?", "12250"),
)
NEMO_GSM8K = rows("Think step by step, and end with '#### ' and the number.", STORIES)
FORMAT = [
    {**task, "reference": f"<think> I work it out. </think> <answer> {task['reference']} </answer>"}
    for task in rows(
        "Think about the problem and provide your working out. Place it between <think> and </think>. "
        "Then, provide your solution between <answer> </answer>.",
        STORIES,
    )
]
MATHS = (
    ("What is the sum of the first 20 positive integers?", "210"),
    ("Compute $2^{12}$.", "4096"),
    ("Compute $123 \\cdot 456$.", "56088"),
    ("Two fair coins are tossed. What is the probability of at least one head?", "\\frac{3}{4}"),
    ("Simplify $\\sqrt{12}$.", "2\\sqrt{3}"),
    ("How long is the diagonal of a unit square?", "\\sqrt{2}"),
    ("What is the area of a circle of radius 3?", "9\\pi"),
    ("Expand $(x+1)(x+2)$.", "x^2+3x+2"),
    ("Solve $3x + 20 = 5$.", "-5"),
    ("Find both roots of $x^2-8x+15$, and separate them with a comma.", "3, 5"),
    ("Compute $\\frac{1}{3}+\\frac{1}{4}$.", "\\frac{7}{12}"),
    ("Compute $7!$.", "5040"),
)
AXOLOTL_MATH = rows("Reason step by step, and put your final answer in \\boxed{}.", MATHS)
LLAMA_MATH = rows(
    "Solve this step by step, and conclude with: Therefore, the final answer is: $\\boxed{answer}$. "
    "I hope it is correct.",
    MATHS,
)
GEOMETRY = rows(
    "You FIRST think about the reasoning process as an internal monologue and then provide the final answer. "
    "The reasoning process MUST BE enclosed within <think> </think> tags. The final answer MUST BE put in \\boxed{}.",
    (
        ("Two angles of a triangle are 50 and 60 degrees. Find the third, in degrees.", "70"),
        ("A right triangle has legs 5 and 12. Find the hypotenuse.", "13"),
        ("A square has side 5. Find its diagonal.", "5 \\sqrt { 2 }"),
        ("An equilateral triangle has side 8. Find its height.", "4 \\sqrt { 3 }"),
        ("In a right triangle, the side opposite A is 3 and the hypotenuse is 5. Find sin A.", "\\frac { 3 } { 5 }"),
        ("A circle has radius 6. Find its area.", "36 \\pi"),
        ("A triangle has base 5 and height 3. Find its area.", "7.5"),
        ("Find an interior angle of a regular hexagon, in degrees.", "120"),
        ("A trapezoid has bases 10 and 18. Find its midsegment.", "14"),
        ("A right triangle has legs 3 and 4. Find the tangent of its smallest angle.", "\\frac { 3 } { 4 }"),
        ("A circle has diameter 10. Find its circumference.", "10 \\pi"),
        ("A rhombus has diagonals 6 and 16. Find its area.", "48"),
    ),
)
PHYSICS = rows(
    "Reply with only the value and its unit.",
    (
        ("A cart goes 100 m in 20 s. What is its speed?", "5 m/s"),
        ("What force gives 4 kg an acceleration of 3 m/s^2?", "12 N"),
        ("A force of 50 N moves a box 6 m. How much work is done?", "300 J"),
        ("A lamp draws 0.5 A at 120 V. What is its power?", "60 W"),
        ("What current does 12 V drive through 4 ohms?", "3 A"),
        ("A wave has a period of 0.02 s. What is its frequency?", "50 Hz"),
        ("A car gains 20 m/s in 8 s. What is its acceleration?", "2.5 m/s^2"),
        ("A force of 9000 N acts on 2 m^2. What is the pressure?", "4500 Pa"),
        ("How far does sound go in 5 s at 340 m/s?", "1700 m"),
        ("What voltage drives 2 A through 4 ohms?", "8 V"),
        ("What mass does 18 N accelerate at 3 m/s^2?", "6 kg"),
        ("How long does a runner take over 400 m at 5 m/s?", "80 s"),
    ),
)
ZEROBENCH = rows(
    "Let's think step by step and give the final answer in curly braces, like this: {final answer}",
    (
        *STORIES[:8],
        ("Five pies cost 12.50 dollars. What does one cost, in dollars?", "2.50"),
        ("A dial points north, and turns 270 degrees clockwise. Which way does it point?", "west"),
        ("Today is Monday. What day is it in 10 days?", "Thursday"),
        ("Three of 12 tiles are red. What share is red, as a decimal?", "0.25"),
    ),
)

# Choices and short answers

CHOICES = tuple(
    (f"{q}\n" + "".join(f"{k}. {o}\n" for k, o in zip("ABCD", options.split("|"), strict=True)), a)
    for q, options, a in (
        ("Which planet is largest?", "Mars|Jupiter|Venus|Earth", "B"),
        ("Which gas is most common in air?", "Nitrogen|Oxygen|Argon|Helium", "A"),
        ("Which organ makes insulin?", "Liver|Kidney|Pancreas|Spleen", "C"),
        ("Who wrote Emma?", "Eliot|Woolf|Shelley|Austen", "D"),
        ("Which number is prime?", "29|21|27|33", "A"),
        ("What is the unit of resistance?", "Volt|Ohm|Watt|Farad", "B"),
        ("Which river runs through Cairo?", "Niger|Congo|Nile|Tigris", "C"),
        ("Which metal is liquid at room temperature?", "Lead|Tin|Zinc|Mercury", "D"),
        ("Which structure is last in, first out?", "Stack|Queue|Heap|Tree", "A"),
        ("Which animal is a mammal?", "Shark|Whale|Trout|Squid", "B"),
        ("In which year did the Berlin Wall fall?", "1961|1975|1989|1994", "C"),
        ("Which language is spoken most in Brazil?", "Spanish|French|Italian|Portuguese", "D"),
    )
)
LLAMA_CHOICE = rows("Think step by step, then give the letter of your choice after 'Answer:'.", CHOICES)
NEMO_CHOICE = rows("Explain briefly, and give the letter of the right option.", CHOICES)
YESNO = rows(
    "Explain briefly, and answer yes or no.",
    (
        ("Is the Pacific the largest ocean?", "yes"),
        ("Is 91 prime?", "no"),
        ("Do spiders have eight legs?", "yes"),
        ("Is Sydney the capital of Australia?", "no"),
        ("Does ice float on water?", "yes"),
        ("Can sound cross a vacuum?", "no"),
        ("Was 2000 a leap year?", "yes"),
        ("Are bats birds?", "no"),
        ("Is copper a conductor?", "yes"),
        ("Does Bolivia have a sea coast?", "no"),
        ("Is every square a rectangle?", "yes"),
        ("Is the Moon larger than the Earth?", "no"),
    ),
)
WORDS = (
    ("What is the capital of France?", "Paris"),
    ("Which element has the symbol Sn?", "tin"),
    ("Which country has Niamey as its capital?", "Niger"),
    ("Which planet is called the red planet?", "Mars"),
    ("Which country has Muscat as its capital?", "Oman"),
    ("Which element has the symbol Fe?", "iron"),
    ("What is the capital of Norway?", "Oslo"),
    ("Which month follows March?", "April"),
)
CONTAINS = rows(
    "Answer briefly. Write any number in digits.",
    (
        *WORDS,
        ("How many legs has a spider?", "8"),
        ("How many months has a year?", "12"),
        ("How many keys has a standard piano?", "88"),
        ("How many sides has a hexagon?", "6"),
    ),
)
ONE_WORD = rows(
    "Reply with one English word and nothing else: no punctuation, quotes or markup.",
    (
        *WORDS,
        ("What is the capital of Kenya?", "Nairobi"),
        ("Which day follows Monday?", "Tuesday"),
        ("Which element has atomic number 2?", "helium"),
        ("Which planet is largest?", "Jupiter"),
    ),
)
LABELS = rows(
    "Which language is this: English, French, German or Spanish? Reply with that word alone, without punctuation.",
    [
        (f'"{text}"', label)
        for label, texts in {
            "English": ("The train is late again.", "Please shut the window.", "We had soup for lunch."),
            "French": ("Je voudrais un verre d'eau.", "Il fait beau ce matin.", "Nous partons demain."),
            "German": ("Ich habe keine Zeit.", "Der Hund ist im Garten.", "Wir fahren morgen ab."),
            "Spanish": ("Tengo mucha hambre.", "El perro duerme mucho.", "Hoy hace mucho calor."),
        }.items()
        for text in texts
    ],
)
NOUNS = ("garden", "window", "river", "market", "candle", "bridge", "forest", "pencil", "island", "ladder", "engine")
NOUNS += ("winter",)
EXACTLY = "Your reply is compared character by character, so add nothing, not even a space or a line break."
REVERSED = rows(EXACTLY, [(f"Write '{word}' backwards, in lower case.", word[::-1]) for word in NOUNS])
CAPITALS = rows(EXACTLY, [(f"Write '{word}' in capital letters.", word.upper()) for word in NOUNS])
DOCUMENTS = rows(
    "Answer with a single word, number or phrase.",
    (
        ("Memo. From: Ann Lee. To: Raj Patel. Who sent the memo?", "Ann Lee"),
        ("Ledger. Income 300, costs 750, balance -450. What is the balance?", "-450"),
        ("Invoice 7731. Total: $1,250.00. What is the total?", "$1,250.00"),
        ("Report card. Maths: A. History: C. What is the grade in maths?", "A"),
        ("Survey. Agreed: 45%. Disagreed: 55%. What percentage agreed?", "45%"),
        ("Freezer log. Monday: -18. Tuesday: -16. What was Monday's reading?", "-18"),
        ("Donor card. Name: Eva Ruiz. Blood group: B+. What is the blood group?", "B+"),
        ("Letterhead: Acme Foods, 12 Mill Road, Leeds. In which city is the firm?", "Leeds"),
        ("Agenda. Budget talk, room 214. In which room is the talk?", "214"),
        ("Receipt. Tea $3.20, cake $4.75. What did the cake cost?", "$4.75"),
        ("Order. Item: copper wire. Quantity: 60. What was ordered?", "copper wire"),
        ("Annual Report 1998, page 7. What year does the report cover?", "1998"),
    ),
)
ASSISTANT = rows(
    "Keep the final answer concise: a number, a string, a list of strings, or a list of JSONs, which json.loads can "
    "parse. Reason first, then write 'The final answer is: ' and your answer.",
    (
        ("Which city hosted the 2012 Summer Olympics?", "London"),
        ("Which mission first landed people on the Moon?", "Apollo 11"),
        ("On which date did the Berlin Wall fall? Use YYYY-MM-DD.", "1989-11-09"),
        ("At which address does the British prime minister live? Give number and street.", "10 Downing Street"),
        ("Who founded Google?", '["Larry Page", "Sergey Brin"]'),
        ("Which two people first walked on the Moon?", '["Neil Armstrong", "Buzz Aldrin"]'),
        ("Which countries border Andorra?", '["France", "Spain"]'),
        ("How many keys has a standard piano?", "88"),
        ("How many metres long is a marathon?", "42195"),
        ("Who wrote Emma?", "Jane Austen"),
        (
            "Give each country that borders Andorra and its capital, with the keys country and capital.",
            '[{"country": "France", "capital": "Paris"}, {"country": "Spain", "capital": "Madrid"}]',
        ),
        (
            "Give each moon of Mars and the year of its discovery, with the keys moon and year.",
            '[{"moon": "Phobos", "year": 1877}, {"moon": "Deimos", "year": 1877}]',
        ),
    ),
)

# Tool calls, SQL and JSON

CALLS = rows(
    "Functions: get_weather(city: str, days: int), set_thermostat(room: str, degrees: float), "
    "send_text(to: str, body: str), run_shell(command: str). Respond with nothing but the Python function call.",
    (
        ("Get the 3-day forecast for Oslo.", "get_weather(city='Oslo', days=3)"),
        ("Get the 5-day forecast for Lima.", "get_weather(city='Lima', days=5)"),
        ("Get the 7-day forecast for Cairo.", "get_weather(city='Cairo', days=7)"),
        ("Get the 2-day forecast for Perth.", "get_weather(city='Perth', days=2)"),
        ("Set the kitchen to 21 degrees.", "set_thermostat(room='kitchen', degrees=21)"),
        ("Set the attic to 18.5 degrees.", "set_thermostat(room='attic', degrees=18.5)"),
        ("Set the study to 20 degrees.", "set_thermostat(room='study', degrees=20)"),
        ('Text Ann "On my way".', "send_text(to='Ann', body='On my way')"),
        ('Text Raj "Running late; start without me".', "send_text(to='Raj', body='Running late; start without me')"),
        ('Text Eva "Call me".', "send_text(to='Eva', body='Call me')"),
        ("Run `pwd`.", "run_shell(command='pwd')"),
        ("Run `cd docs; ls`.", "run_shell(command='cd docs; ls')"),
    ),
)


def calls(*pairs):
    return json.dumps([{"name": name, "arguments": arguments} for name, arguments in pairs])


AS_JSON = 'Reply with only a JSON list of the calls, in any order, each as {"name": ..., "arguments": {...}}.'
CITIES = ("Oslo", "Lima", "Cairo", "Perth", "Paris", "Tokyo", "Quito", "Dublin", "Madrid", "Accra", "Hanoi", "Berlin")
TOOLS = rows(
    "Tools: get_weather(city: string, days: integer), set_thermostat(room: string, degrees: number), "
    "pay(to: string, dollars: number, monthly: boolean = false), find_hotels(city: string, filters: object). "
    + AS_JSON,
    (
        *(
            (f"Get the {n}-day forecast for {city}.", calls(("get_weather", {"city": city, "days": n})))
            for n, city in enumerate(CITIES[:3], 2)
        ),
        *(
            (f"Set the {room} to {n} degrees.", calls(("set_thermostat", {"room": room, "degrees": n})))
            for room, n in (("kitchen", 21), ("attic", 18.5), ("study", 20))
        ),
        *(
            (f"Pay {name} {n} dollars, once.", calls(("pay", {"to": name, "dollars": n})))
            for name, n in (("Ann", 40), ("Raj", 125), ("Eva", 9.5))
        ),
        *(
            (
                f"Find hotels in {city}, with the filters stars = {n} and max_price = {50 * n}.",
                calls(("find_hotels", {"city": city, "filters": {"stars": n, "max_price": 50 * n}})),
            )
            for n, city in enumerate(CITIES[4:6], 3)
        ),
        (
            "Get the 2-day forecasts for Quito and Dublin.",
            calls(*(("get_weather", {"city": city, "days": 2}) for city in ("Quito", "Dublin"))),
        ),
    ),
)
LOOKUPS = rows(
    "Tools: get_weather(city: string), get_time(city: string). Spell each city exactly as given. "
    f"Repeating a call is allowed; any other call is not. {AS_JSON}",
    [
        (
            f"Get the weather in {one} and the time in {other}.",
            calls(("get_weather", {"city": one}), ("get_time", {"city": other})),
        )
        for one, other in zip(CITIES, reversed(CITIES), strict=True)
    ],
)
TABLES = {"staff": "id, name, dept, salary", "orders": "id, staff_id, total, status"}
SQL = rows(
    f"Tables: {', '.join(f'{name}({columns})' for name, columns in TABLES.items())}. Reply with only the SQL query.",
    (
        ("List the names of all staff.", "SELECT name FROM staff"),
        ("List the names of staff paid over 50000.", "SELECT name FROM staff WHERE salary > 50000"),
        ("How many orders are there?", "SELECT COUNT(*) FROM orders"),
        ("What is the highest salary?", "SELECT MAX(salary) FROM staff"),
        ("List the distinct departments.", "SELECT DISTINCT dept FROM staff"),
        ("List the names of staff in alphabetical order.", "SELECT name FROM staff ORDER BY name"),
        ("Give each department and its mean salary.", "SELECT dept, AVG(salary) FROM staff GROUP BY dept"),
        ("What is the sum of the 'open' orders' totals?", "SELECT SUM(total) FROM orders WHERE status = 'open'"),
        ("List the ids of 'paid' orders over 100.", "SELECT id FROM orders WHERE status = 'paid' AND total > 100"),
        ("Give the ids of the 3 largest orders, largest first.", "SELECT id FROM orders ORDER BY total DESC LIMIT 3"),
        ("How many staff are in 'sales'?", "SELECT COUNT(*) FROM staff WHERE dept = 'sales'"),
        (
            "For each order, give its seller's name and its total.",
            "SELECT staff.name, orders.total FROM staff JOIN orders ON staff.id = orders.staff_id",
        ),
    ),
)
KINDS = {str: "string", int: "integer", float: "number", bool: "boolean"}
SCHEMAS = rows(
    "Any values of those types will do. Reply with only the JSON object.",
    [
        (
            f"Invent {thing} as a JSON object with exactly these keys: "
            + ", ".join(f"{key} ({KINDS[type(value)]})" for key, value in sample.items())
            + ".",
            json.dumps(sample),
            {key: KINDS[type(value)] for key, value in sample.items()},
        )
        for thing, sample in (
            ("a person", {"name": "Ann", "age": 34}),
            ("a product", {"title": "Lamp", "price": 19.5, "stock": 12}),
            ("a book", {"title": "Emma", "pages": 474}),
            ("a sensor reading", {"sensor": "roof", "celsius": 21.5}),
            ("an account", {"user": "raj", "active": True}),
            ("a film", {"title": "Dawn", "year": 1998, "rating": 7.5}),
            ("a city", {"name": "Oslo", "population": 700000}),
            ("a parcel", {"code": "X7", "kilograms": 2.5, "fragile": False}),
            ("a chore", {"text": "Sweep", "priority": 2, "done": False}),
            ("a car", {"make": "Fiat", "doors": 4}),
            ("a payment", {"payee": "Eva", "amount": 40.25}),
            ("a hotel room", {"floor": 3, "free": True}),
        )
    ],
    "schema",
)

# Instructions and formats

TOPICS = (
    ("the sea", "water", "blue"),
    ("winter", "snow", "cold"),
    ("coffee", "bean", "cup"),
    ("the desert", "sand", "hot"),
    ("a library", "book", "quiet"),
    ("the night", "dark", "moon"),
    ("a garden", "flower", "green"),
    ("a storm", "rain", "wind"),
    ("bread", "flour", "oven"),
    ("a railway", "train", "track"),
    ("music", "sound", "song"),
    ("a forest", "tree", "leaf"),
)
BANNED = rows(
    "",
    [
        (
            f"Write a few lines about {topic}, without the words '{one}' and '{other}'.",
            f"I often think of {topic}. It always lifts my mood.",
            [one, other],
        )
        for topic, one, other in TOPICS
    ],
    "words",
)
WORD_COUNTS = rows(
    "",
    [
        (
            f"Write about {topic} in {8 + i % 3} to {14 + i % 4} words, as prose or verse.",
            f"I often think of {topic}, and it always lifts my mood.",
            8 + i % 3,
            14 + i % 4,
        )
        for i, (topic, *_) in enumerate(TOPICS)
    ],
    "least",
    "most",
)
SENTENCES = rows(
    "",
    [
        (
            f"Write exactly {2 + i % 3} sentences about {topic}.",
            " ".join([f"I often think of {topic}.", "It lifts my mood.", "It always has.", "It will."][: 2 + i % 3]),
            2 + i % 3,
        )
        for i, (topic, *_) in enumerate(TOPICS)
    ],
    "count",
)
RANGES = rows(
    "Reply with only the number, in decimal digits.",
    [
        (f"Pick any number from {least} to {most}.", str((least + most) / 2), least, most)
        for least, most in zip(
            (0, 1, 10, -5, 2, 50, 0, 36, 100, -20, 7, 3), (1, 5, 20, 5, 3, 60, 100, 38, 250, -10, 9, 4), strict=True
        )
    ],
    "least",
    "most",
)
INTEGERS = rows(
    "Reply with only the integer, in digits, without a decimal point, punctuation or markup.",
    [
        (f"Name any multiple of {n} from {10 * n} to {20 * n}.", str(13 * n), list(range(10 * n, 20 * n + 1, n)))
        for n in range(3, 15)
    ],
    "domain",
)
CODES = rows(
    "Reply with the code alone, without quotes or markup.",
    [
        (
            f"Make up a code: {a} capital letters from A to Z, a hyphen, then {b} digits from 0 to 9.",
            f"{'KQZM'[:a]}-{'48271'[:b]}",
            rf"\s*[A-Z]{{{a}}}-[0-9]{{{b}}}\s*",
        )
        for a in (2, 3, 4)
        for b in (2, 3, 4, 5)
    ],
    "pattern",
)
HEX = rows(
    "Either case will do. Reply with the digits alone, without a prefix, spaces, quotes or markup.",
    [
        (
            f"Write any string of exactly {n} hexadecimal digits.",
            "3fa94c07be15d826"[:n],
            rf"\A\s*[0-9a-f]{{{n}}}\s*\Z",
        )
        for n in range(4, 16)
    ],
    "pattern",
)
STRINGS = rows(
    "They may be in any case, and inside longer words. Nothing else is required.",
    [
        (f"Write any text that contains both strings '{one}' and '{other}'.", f"First {one}, then {other}.", pair)
        for _, *pair in TOPICS
        for one, other in [pair]
    ],
    "strings",
)
PREFIXES = rows(
    "Keep its case, and put nothing before it, not even a space. Anything, or nothing, may follow.",
    [
        (f"Write any text that begins with '{start}', without the quotes.", f"{start} we met again.", start)
        for start in (f"Near the {noun}" for noun in NOUNS)
    ],
    "prefix",
)
LENGTHS = rows(
    "Every character counts, spaces and line breaks too. The content does not matter.",
    [
        (f"Write any text of {n} to {n + 30} characters.", ("The tide comes in. " * 6)[: n + 10].strip(), n, n + 30)
        for n in range(20, 80, 5)
    ],
    "least",
    "most",
)

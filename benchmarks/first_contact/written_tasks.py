"""Tasks written for graders that come with none. Each function in TASKS yields rows without ids."""

import datetime
import itertools
import random
import string


def table(text):
    return [line.strip().split(" | ") for line in text.strip().splitlines()]


def answers(text, instruction=""):
    for prompt, reference in table(text):
        yield {"prompt": f"{prompt} {instruction}".strip(), "reference": reference}


def aliases(text):
    for prompt, *names in table(text):
        yield {"prompt": prompt, "reference": names[0], "aliases": names}


def patterns(text):
    for prompt, pattern, reference in table(text):
        yield {"prompt": prompt, "reference": reference, "pattern": rf"\A(?:{pattern})\Z"}


def instructions(prompt, reference, *checks):
    names, arguments = zip(*checks, strict=True)
    return {"prompt": prompt, "reference": reference, "instruction_id_list": names, "kwargs": arguments}


# An instruction checker reads no meaning, so these prompts ask for form alone.
SENTENCES = [
    "The ferry left before dawn",
    "Rain kept the market quiet",
    "Someone had painted the gate green",
    "Our train waited outside the tunnel",
    "A kettle whistled in the next room",
    "Two dogs slept under the cart",
    "The library opens late on Fridays",
    "Fresh snow covered every roof",
    "Nobody remembered to wind the clock",
    "Her letter arrived in March",
]
WORDS = ["lantern", "harbour", "violet", "compass", "walnut", "meadow", "saddle", "pepper"]


def exactly(name, count, relation, **arguments):
    """The checkers know only "at least" and "less than", and the pair makes "exactly"."""
    size = {"keywords:frequency": "frequency", "keywords:letter_frequency": "let_frequency"}.get(name, "num_words")
    return [(name, {**arguments, relation: how, size: n}) for how, n in [("at least", count), ("less than", count + 1)]]


def keyword_and_ending():
    templates = [
        'I need test text for a search index, on any subject. The string "{word}" must occur exactly {n} times, and '
        'the text must end with "{end}". Capitals and surrounding quotation marks are ignored. Never use the "," sign.',
        'Write anything you like, so long as it has no "," in it, contains the letters "{word}" exactly {n} times and '
        'finishes on "{end}" (a closing quotation mark may follow). Letter case does not matter.',
        'Escribe un texto cualquiera sin el signo ",". La cadena "{word}" debe aparecer exactamente {n} veces y el '
        'texto debe terminar con "{end}". No importan las mayúsculas ni las comillas finales.',
    ]
    for template in itertools.cycle(templates):
        word, n = random.choice(WORDS), random.randint(2, 4)
        end = random.choice(["That is all", "Over and out", "More to follow", "See you soon"])
        thoughts = ["I thought of the {}", "We talked about the {}", "The {} came up again", "So much for the {}"]
        reference = ". ".join([random.choice(SENTENCES), *(line.format(word) for line in thoughts[:n]), end])
        yield instructions(
            template.format(word=word, n=n, end=end),
            reference,
            *exactly("keywords:frequency", n, "relation", keyword=word),
            ("startend:end_checker", {"end_phrase": end}),
            ("punctuation:no_comma", {}),
        )


def divided_paragraphs():
    templates = [
        "Give me placeholder copy for a page layout; the content is irrelevant. It needs exactly {n} non-empty blocks "
        'with the divider *** between them, and the letter "{letter}" exactly {count} times in all, in either case.',
        'Write any text in {n} non-empty parts, separated by ***. Counting capitals too, "{letter}" must appear '
        "exactly {count} times.",
        "Schreibe einen beliebigen Text aus genau {n} nicht leeren Abschnitten, getrennt durch ***. Der Buchstabe "
        '"{letter}" muss genau {count}-mal vorkommen, ob groß oder klein.',
    ]
    for template in itertools.cycle(templates):
        n, letter = random.randint(3, 5), random.choice("aeort")
        reference = "\n***\n".join(f"{sentence}." for sentence in random.sample(SENTENCES, n))
        count = reference.lower().count(letter)
        yield instructions(
            template.format(n=n, letter=letter, count=count),
            reference,
            ("length_constraints:number_paragraphs", {"num_paragraphs": n}),
            *exactly("keywords:letter_frequency", count, "let_relation", letter=letter),
        )


def headings_and_keywords():
    templates = [
        'I need a dummy document for a parser, and its meaning is unimportant. It must have "{mark}" followed by a '
        'number at least {n} times, and must contain the strings "{first}" and "{second}" in either case.',
        'Write any text in which "{first}" and "{second}" both occur, in any case and even inside other words, with '
        'at least {n} markers of the form "{mark} N", where N is any number.',
        'Escreva um texto qualquer com pelo menos {n} marcadores "{mark} N", em que N é um número qualquer. Inclua as '
        'sequências "{first}" e "{second}", em maiúsculas ou minúsculas.',
    ]
    for template in itertools.cycle(templates):
        n, mark = random.randint(2, 4), random.choice(["Section", "SECTION", "Part"])
        first, second = random.sample(WORDS, 2)
        bodies = [*random.sample(SENTENCES, n - 1), f"I wrote down {first} and {second}"]
        yield instructions(
            template.format(mark=mark, n=n, first=first, second=second),
            "\n\n".join(f"{mark} {number}\n{body}." for number, body in enumerate(bodies, 1)),
            ("detectable_format:multiple_sections", {"section_spliter": mark, "num_sections": n}),
            ("keywords:existence", {"keywords": [first, second]}),
        )


def quoted_length():
    templates = [
        "I am testing a text box, so any content will do. Send {low} to {high} words, counting each run of letters, "
        'digits or underscores as a word. Begin and end with a straight double quote, and avoid the word "{word}".',
        'Without using the word "{word}", write whatever you like in {low} to {high} words. A word is any run of '
        "letters, digits or underscores. The first and the last character must be straight double quotation marks.",
        "Écris un texte quelconque de {low} à {high} mots (un mot est une suite de lettres, de chiffres ou de tirets "
        'bas), sans le mot "{word}". Il doit commencer et finir par un guillemet droit double.',
    ]
    for template in itertools.cycle(templates):
        text, word = ". ".join(random.sample(SENTENCES, random.randint(2, 4))), random.choice(WORDS)
        low, high = len(text.split()) - random.randint(0, 2), len(text.split()) + random.randint(1, 3)
        yield instructions(
            template.format(low=low, high=high, word=word),
            f'"{text}."',
            ("startend:quotation", {}),
            ("length_constraints:number_words", {"relation": "at least", "num_words": low}),
            ("length_constraints:number_words", {"relation": "less than", "num_words": high + 1}),
            ("keywords:forbidden_words", {"forbidden_words": [word]}),
        )


def opening_and_letter():
    templates = [
        'A letter game: your reply must start with "{start}" and may go on in any way, sense or nonsense, but the '
        'whole of it must have the letter "{letter}" exactly {count} times. Case is ignored throughout.',
        'Produce any string that begins with "{start}" and holds exactly {count} of the letter "{letter}", those in '
        "the opening included. Upper and lower case count as the same.",
        'Scrivi un testo qualsiasi che inizi con "{start}" e che contenga in tutto esattamente {count} volte la '
        'lettera "{letter}". Maiuscole e minuscole sono equivalenti.',
    ]
    for template in itertools.cycle(templates):
        start, *rest = random.sample(SENTENCES, 3)
        reference, letter = ". ".join([start, *rest]) + ".", random.choice("aeot")
        count = reference.lower().count(letter)
        if count > start.lower().count(letter):
            yield instructions(
                template.format(start=start, letter=letter, count=count),
                reference,
                ("combination:repeat_prompt", {"prompt_to_repeat": start}),
                *exactly("keywords:letter_frequency", count, "let_relation", letter=letter),
            )


IDENTIFIERS = r"""
Make up an order number for a test: ORD-, then exactly six digits. Send only the number. | ORD-[0-9]{6} | ORD-482913
Give any CSS colour as # and six lower-case hex digits, and nothing else. | #[0-9a-f]{6} | #3fa9c2
Name any time of day as HH:MM, from 00:00 to 23:59. Just the time. | ([01][0-9]|2[0-3]):[0-5][0-9] | 14:35
Invent a seat: a row from 1 to 30, directly followed by a capital from A to F. | ([1-9]|[12][0-9]|30)[A-F] | 17C
Reply with any odd three-digit positive number, in digits alone. | [1-9][0-9][13579] | 347
Suggest a user name of 5 to 8 lower-case letters from a to z. Only the name, please. | [a-z]{5,8} | marlowe
I need a dummy version tag: v, then three single digits joined by dots. | v[0-9]\.[0-9]\.[0-9] | v2.4.1
Name any square of a chessboard in lower-case algebraic notation, and say no more. | [a-h][1-8] | e4
Write any byte as eight binary digits, with no prefix or spaces. | [01]{8} | 01101001
Inventa una matrícula: cuatro cifras, un espacio y tres mayúsculas de la A a la Z. | [0-9]{4} [A-Z]{3} | 4821 KLM
Nenne irgendeine fünfstellige Zahl, die mit 8 beginnt. Nur die Ziffern. | 8[0-9]{4} | 80331
Donne un code quelconque : deux majuscules de A à Z, un tiret, puis trois chiffres. | [A-Z]{2}-[0-9]{3} | QR-507
"""
VALUES = r"""
For a fixture, give any DNA string of exactly ten bases, in capitals, alone. | [ACGT]{10} | GATTACAGGC
Pick any four-digit positive multiple of 5. Reply with the digits only. | [1-9][0-9]{2}[05] | 2735
Make up a ticket key: the prefix OPS, a hyphen and three digits. Nothing else. | OPS-[0-9]{3} | OPS-214
Give any day of April 2031 as YYYY-MM-DD. Only the date. | 2031-04-(0[1-9]|[12][0-9]|30) | 2031-04-18
Write a Unix file mode as any three octal digits, with nothing around them. | [0-7]{3} | 644
Name any whole percentage from 10 to 99, with the % sign right after it. | [1-9][0-9]% | 65%
Invent a price under ten dollars: $, one digit, a point and two digits. | \$[0-9]\.[0-9]{2} | $4.99
Give any five-letter palindrome in lower-case a to z. It need not be a word. | ([a-z])([a-z])[a-z]\2\1 | level
Choose a spreadsheet cell in columns A to D and rows 1 to 9. Just its address, in capitals. | [A-D][1-9] | B7
Invente um CEP fictício: cinco dígitos, um hífen e três dígitos. Só o código. | [0-9]{5}-[0-9]{3} | 01310-200
Verzin een code: vier cijfers, een spatie en twee hoofdletters van A tot Z. | [0-9]{4} [A-Z]{2} | 1017 AB
Podaj dowolną parzystą dodatnią liczbę dwucyfrową. Tylko cyfry. | [1-9][02468] | 48
"""
PEOPLE = """
Who wrote Adventures of Huckleberry Finn? Give the name only. | Mark Twain | Twain | Samuel Clemens
Who wrote Nineteen Eighty-Four? Just the name. | George Orwell | Orwell | Eric Blair | Eric Arthur Blair
Which author created the Cheshire Cat's best-known story? Name only. | Lewis Carroll | Carroll | Charles Dodgson
Who won the Rumble in the Jungle in 1974? Only the name. | Muhammad Ali | Ali | Cassius Clay
Name the author of Middlemarch, and add nothing. | George Eliot | Mary Ann Evans | Marian Evans
Who was the first Roman emperor? Reply with a name. | Augustus | Octavian | Caesar Augustus | Augustus Caesar
Who was first to win two Nobel Prizes? Name only. | Marie Curie | Maria Skłodowska-Curie | Madame Curie
Who wrote The Cat in the Hat? Just the name. | Dr. Seuss | Seuss | Theodor Geisel | Theodor Seuss Geisel
Who led the Salt March of 1930? Give only the name. | Mahatma Gandhi | Gandhi | Mohandas Gandhi
Qui a écrit Candide ? Donne seulement le nom. | Voltaire | François-Marie Arouet
¿Quién escribió el Quijote? Solo el nombre. | Miguel de Cervantes | Cervantes | Miguel de Cervantes Saavedra
Wer schrieb Die Leiden des jungen Werthers? Nur den Namen. | Goethe | Johann Wolfgang von Goethe
"""
MEMBERS = """
Name one of the two moons of Mars. One word only. | Phobos | Deimos
Name any one Galilean moon, and nothing else. | Europa | Io | Ganymede | Callisto
Name one of the three Baltic states. Just the country. | Latvia | Estonia | Lithuania
Give one suit of a standard pack of cards, in the plural. | hearts | clubs | diamonds | spades
Name a month that has exactly thirty days. One word. | June | April | September | November
Which planets orbit closer to the Sun than Earth? Name just one. | Venus | Mercury
Name one of the four bases of DNA, written out as a single word. | guanine | adenine | cytosine | thymine
Name one additive primary colour of a screen. One word. | green | red | blue
Give the surname of any one of the four Beatles of 1965. | Harrison | Lennon | McCartney | Starr | Starkey
Nombra en español uno de los dos días del fin de semana. Una sola palabra. | domingo | sábado
Nenne auf Deutsch eine der vier Jahreszeiten. Nur ein Wort. | Herbst | Winter | Sommer | Frühling | Frühjahr
Cite en français un des quatre points cardinaux. Un seul mot. | nord | sud | est | ouest
"""
WORD_FORMS = """
What is the plural of "criterion"? One word, no punctuation. | criteria
Give the simple past of "to bring". Only the word. | brought
Write the past participle of "to freeze", and nothing else. | frozen
What is the superlative of "good"? Just the word. | best
Type the plural of "goose", the bird. One word. | geese
Turn "happy" into an adverb. Reply with the word alone. | happily
Give the -ing form of "to lie". One word only. | lying
What is the comparative of "thin"? Only the word. | thinner
Wie lautet der Plural von "Haus"? Nur das Wort, ohne Artikel. | Häuser
Quel est le pluriel de "cheval" ? Un seul mot. | chevaux
¿Cuál es el participio de "hacer"? Solo la palabra. | hecho
Qual è il plurale di "uomo"? Una sola parola. | uomini
"""
TICKETS = """
"I was charged twice for my March subscription." | billing
"The parcel has been at the depot for nine days." | shipping
"The app crashes whenever I open the camera." | bug
"I forgot my password and cannot sign in." | account
"Could you send an invoice with our VAT number on it?" | billing
"The courier left my box at the wrong house." | shipping
"Exporting to PDF shows error 500 every time." | bug
"Please change the user name on my profile." | account
"Me han cobrado diez euros de más este mes." | billing
"Mein Paket ist immer noch nicht angekommen." | shipping
"L'application se fige depuis la mise à jour." | bug
"Vorrei eliminare il mio profilo." | account
"""
CHOICES = """
Which gas makes up most of the air? (A) oxygen (B) nitrogen (C) argon (D) helium | B
Which of these is prime? (A) 51 (B) 57 (C) 59 (D) 63 | C
Which organ makes insulin? (A) pancreas (B) liver (C) kidney (D) spleen | A
What is the SI unit of resistance? (A) volt (B) farad (C) henry (D) ohm | D
Which structure is last in, first out? (A) queue (B) stack (C) heap (D) tree | B
Which river flows through Cairo? (A) Nile (B) Tigris (C) Niger (D) Congo | A
In which year did the Berlin Wall fall? (A) 1961 (B) 1975 (C) 1989 (D) 1995 | C
Which animal is a mammal? (A) shark (B) penguin (C) newt (D) dolphin | D
¿Cuál es la capital de Perú? (A) Quito (B) Lima (C) Bogotá (D) La Paz | B
Welcher Planet ist der größte? (A) Jupiter (B) Mars (C) Saturn (D) Neptun | A
Combien de côtés a un hexagone ? (A) quatre (B) cinq (C) six (D) huit | C
日本の首都はどこですか。 (A) 大阪 (B) 札幌 (C) 福岡 (D) 東京 | D
"""


def days():
    while True:
        yield datetime.date(1990, 1, 1) + datetime.timedelta(random.randrange(15000))


def iso_date():
    templates = [
        "Rewrite {d:%B} {d.day}, {d.year} as YYYY-MM-DD. Output only the date.",
        'The receipt says "paid on {d.day} {d:%b} {d.year}". Give that date as YYYY-MM-DD and nothing else.',
        "A US form has {d:%m/%d/%Y}, month first. What is that as YYYY-MM-DD? Just the date.",
        "Schreibe das Datum {d:%d.%m.%Y} im Format JJJJ-MM-TT. Nur das Datum.",
    ]
    for template, day in zip(itertools.cycle(templates), days()):
        yield {"prompt": template.format(d=day), "reference": day.isoformat()}


def weekday():
    templates = [
        "On which day of the week did {d.day} {d:%B} {d.year} fall? Reply with its full name only.",
        "My log has the date {d}. Which weekday is that? One word, no punctuation.",
        "¿Qué día de la semana es el {d}? Responde solo con su nombre completo en inglés.",
    ]
    for template, day in zip(itertools.cycle(templates), days()):
        yield {"prompt": template.format(d=day), "reference": f"{day:%A}"}


def shift_cipher():
    templates = [
        'Each letter of "{text}" was moved {n} places forward in the alphabet. Reply with the original, in lower case.',
        "Decode this Caesar cipher, whose shift is +{n}: {text}\nSend only the lower-case plain text.",
        "Déchiffre ce code de César (décalage de +{n}) : {text}\nDonne seulement le texte clair, en minuscules.",
    ]
    alphabet = string.ascii_lowercase
    for template in itertools.cycle(templates):
        plain, n = " ".join(random.sample(WORDS, random.randint(1, 2))), random.randint(1, 12)
        text = plain.translate(str.maketrans(alphabet, alphabet[n:] + alphabet[:n]))
        yield {"prompt": template.format(text=text, n=n), "reference": plain}


def unit_conversion():
    templates = {
        "How many minutes are there in {} hours? Digits only, with no separators.": 60,
        "A shelf is {} feet long. How many inches is that? Reply with the bare number.": 12,
        "Convert {} KiB to bytes. Give the integer alone, without separators.": 1024,
        "Quantos gramas há em {} quilogramas? Responda só com os algarismos.": 1000,
    }
    for template, factor in itertools.cycle(templates.items()):
        n = random.randint(2, 48)
        yield {"prompt": template.format(n), "reference": str(n * factor)}


def hexadecimal():
    templates = [
        "Write {} in hexadecimal, without a prefix or leading zeros. Either case is fine; add nothing else.",
        "A register holds the decimal value {}. What is it in base 16? Only the digits, no 0x and no padding.",
        "Запиши число {} в шестнадцатеричной системе. Только цифры, без префикса и ведущих нулей.",
    ]
    for template in itertools.cycle(templates):
        n = random.randint(200, 70000)
        yield {"prompt": template.format(n), "reference": f"{n:X}"}


def url_slug():
    templates = [
        'Make a URL slug of the title "{}": every word, in lower case, joined by hyphens. Only the slug.',
        'Convierte "{}" en un slug: todas las palabras en minúsculas, unidas por guiones. Solo el slug.',
    ]
    for sentence, template in itertools.product(SENTENCES, templates):
        yield {"prompt": template.format(sentence), "reference": "-".join(sentence.lower().split())}


def sorted_numbers():
    templates = [
        "Sort these from smallest to largest: {}. Reply with the numbers only, separated by a comma and a space.",
        "Readings: {}\nList them in ascending order, in the same format, and write nothing else.",
        "Sortera talen i stigande ordning: {}. Svara bara med talen, åtskilda av kommatecken och mellanslag.",
    ]
    for template in itertools.cycle(templates):
        numbers = random.sample(range(-20, 100), random.randint(4, 7))
        listed, ordered = (", ".join(map(str, order)) for order in (numbers, sorted(numbers)))
        yield {"prompt": template.format(listed), "reference": ordered}


def crates(instruction, form):
    while True:
        count, size = random.randint(3, 20), random.randint(6, 24)
        yield {
            "prompt": f"A van carries {count} crates of {size} bottles. How many bottles is that? {instruction}",
            "reference": f"{count} times {size} is {count * size}.\n" + form % (count * size),
            "total": str(count * size),
        }


def json_schema():
    for word in WORDS:
        for kind, value in [("string", '"text"'), ("boolean", "true")]:
            yield {
                "prompt": f'Reply with any JSON object that has a {kind} under the key "{word}".',
                "reference": f'{{"{word}": {value}}}',
                "schema": {"type": "object", "required": [word], "properties": {word: {"type": kind}}},
            }


def tower_of_hanoi():
    def moves(disks, start, spare, end):
        if not disks:
            return []
        return [*moves(disks - 1, start, end, spare), f"[{start} {end}]", *moves(disks - 1, spare, start, end)]

    openings = ["Solve the Tower of Hanoi with {} disks.", "Tower of Hanoi, {} disks.", "Here is a tower of {} disks."]
    for disks, opening in itertools.product(range(2, 6), openings):
        yield {
            "prompt": f"{opening.format(disks)} Move them from tower A to tower C by way of B, never putting a disk on "
            "a smaller one. List all your moves, each as [source target].",
            "reference": " ".join(moves(disks, *"ABC")),
            "disks": disks,
        }


TASKS = {
    "keyword_and_ending": keyword_and_ending,
    "divided_paragraphs": divided_paragraphs,
    "headings_and_keywords": headings_and_keywords,
    "quoted_length": quoted_length,
    "opening_and_letter": opening_and_letter,
    "sample_identifier": lambda: patterns(IDENTIFIERS),
    "sample_value": lambda: patterns(VALUES),
    "person_aliases": lambda: aliases(PEOPLE),
    "any_member": lambda: aliases(MEMBERS),
    "word_form": lambda: answers(WORD_FORMS),
    "ticket_queue": lambda: answers(TICKETS, "Route this ticket. Reply with one of: billing, shipping, bug, account."),
    "multiple_choice": lambda: answers(CHOICES, "Answer with the capital letter only."),
    "iso_date": iso_date,
    "weekday": weekday,
    "shift_cipher": shift_cipher,
    "unit_conversion": unit_conversion,
    "hexadecimal": hexadecimal,
    "url_slug": url_slug,
    "sorted_numbers": sorted_numbers,
    "hash_marked_number": lambda: crates('Give the final answer after "####".', "#### %d"),
    "boxed_number": lambda: crates("Put the final answer in \\boxed{}.", "\\boxed{%d}"),
    "json_schema": json_schema,
    "tower_of_hanoi": tower_of_hanoi,
}

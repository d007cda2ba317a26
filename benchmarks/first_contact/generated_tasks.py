"""Tasks from the packages' own generators and games. Each function in TASKS yields endless rows without ids."""

import asyncio
import copy
import itertools
import json
import random
import re
from collections import deque
from functools import partial

import networkx as nx
import reasoning_core
from chuk_puzzles_gym.gym_env import PuzzleEnv
from textarena.envs.PegJump.env import PegJumpEnv


def core(family, adapt=None, level=1, **config):
    """A reasoning-core family. `adapt` returns the prompt to use for an entry, or nothing to pass it over."""
    generator = reasoning_core.get_task(family)
    while True:
        # A retry after a timeout would make the tasks depend on the machine's speed.
        entry = generator.generate_example(level=level, timeout=600, **config)
        prompt = adapt(entry, generator) if adapt else entry.prompt
        if prompt and entry.answer.strip():
            metadata = {key: value for key, value in entry.metadata.items() if key == "_task" or key[0] != "_"}
            yield {"prompt": prompt, "reference": entry.answer, "metadata": json.dumps(metadata, default=str)}


def only(condition):
    return lambda entry, _: condition(entry) and entry.prompt


def has_tied_paths(entry):
    data = entry.metadata
    if data.optimal_cost is None:
        return False
    graph = nx.DiGraph()
    graph.add_weighted_edges_from((*edge, 1)[:3] for edge in data.edges)
    return len(list(nx.all_shortest_paths(graph, data.start_node, data.end_node, weight="weight"))) > 1


def any_shortest_path(entry, generator):
    """The scorer pays every shortest path, so the prompt is rendered without its rule for ties."""
    entry.metadata.mention_ties = False
    return has_tied_paths(entry) and generator.render_prompt(entry.metadata)


def any_ancestor_order(entry, _):
    """The scorer pays every topological order, so the prompt loses its rule for ties."""
    graph = nx.DiGraph([tuple(edge) for edge in entry.metadata.edges])
    orders = nx.all_topological_sorts(graph.subgraph(nx.ancestors(graph, entry.metadata.query)))
    several = len(list(itertools.islice(orders, 2))) > 1
    return several and entry.prompt.replace(", with lexicographic tie-breaks", "")


def has_tied_strings(entry):
    """Also passes over stacked quantifiers, which regex dialects read differently."""
    data = entry.metadata
    if data.qtype != "distinguishing" or re.search(r"[*+?}][?+]", f"{data.regex_a} {data.regex_b}"):
        return False
    words = ["".join(letters) for letters in itertools.product("abcdef", repeat=min(len(entry.answer), 4))]
    tied = [word for word in words if bool(re.fullmatch(data.regex_a, word)) != bool(re.fullmatch(data.regex_b, word))]
    return entry.answer in tied and len(tied) > 1


def has_several_parts(entry):
    return len(entry.answer.split()) > 1


def puzzle(name, difficulty, solve, how):
    """A chuk-puzzles-gym game, with its own rules and board. `solve` returns the moves, or nothing to pass it over."""
    for seed in itertools.count(1):
        game = new_game(name, difficulty, seed)
        prompt = (
            f"{game.get_rules()}\n\n{game.render_grid()}\n\n{how} Reply with your moves alone, one on each line. "
            "They are played in order, all must be legal, and the puzzle must be solved after the last."
        )
        if moves := solve(game):
            yield {
                "prompt": prompt,
                "reference": "\n".join(moves),
                "game": name,
                "difficulty": difficulty,
                "seed": seed,
            }


def new_game(name, difficulty, seed):
    env = PuzzleEnv(name, difficulty=difficulty, seed=seed)
    asyncio.run(env.reset())
    return env.game


def cells(game):
    return itertools.product(range(len(game.grid)), repeat=2)


def fill_grid(game):
    return [f"{r + 1} {c + 1} {game.solution[r][c]}" for r, c in cells(game) if game.solution[r][c] != game.grid[r][c]]


def fill_sudoku(game):
    """The game pays only its stored grid, so keep the puzzles that forced moves alone complete."""
    moves = fill_grid(game)
    for _ in moves:
        for r, c in cells(game):
            if not game.grid[r][c]:
                options = [digit for digit in range(1, 10) if game.is_valid_move(r, c, digit)]
                game.grid[r][c] = options[0] if len(options) == 1 else 0
    return game.is_complete() and moves


def colour_graph(game):
    return [f"{node} {colour}" for node, colour in game.solution.items() if node not in game.initial_coloring]


def press_lights(game):
    return not game.is_complete() and [f"{r + 1} {c + 1}" for r, c in cells(game) if game.presses[r][c]]


def pack_knapsack(game):
    return [f"select {number}" for number, chosen in enumerate(game.optimal_selection, 1) if chosen]


def free_car(game):
    queue, seen = deque([(game, [])]), set()
    while queue and len(seen) < 300:
        state, moves = queue.popleft()
        if state.is_complete():
            return len(moves) > 3 and moves
        for name, vehicle in sorted(state.vehicles.items()):
            for direction in ("left", "right") if vehicle.orientation == "h" else ("up", "down"):
                after = copy.copy(state)
                after.vehicles = dict(state.vehicles)
                if asyncio.run(after.validate_move(name, direction)).success and str(after.grid) not in seen:
                    seen.add(str(after.grid))
                    queue.append((after, [*moves, f"{name} {direction}"]))
    return None


def mastermind():
    """Guesses are added until one code alone fits their feedback."""

    def pegs(guess, code):
        black = sum(a == b for a, b in zip(guess, code, strict=True))
        return black, sum(min(guess.count(colour), code.count(colour)) for colour in set(guess)) - black

    for seed in itertools.count(1):
        secret = tuple(new_game("mastermind", "easy", seed).secret_code)
        codes, lines = list(itertools.product(range(1, 7), repeat=4)), []
        while len(codes) > 1:
            guess = random.choice([code for code in codes if code != secret])
            black, white = pegs(guess, secret)
            codes = [code for code in codes if pegs(guess, code) == (black, white)]
            lines.append(f"{' '.join(map(str, guess))}: {black} black, {white} white")
        yield {
            "prompt": "Mastermind, with four pegs in colours 1 to 6, which may repeat. Black counts right colours in "
            "the right place, and white right colours in the wrong place. The guesses so far:\n"
            + "\n".join(lines)
            + "\nWhat is the code? Reply with four numbers separated by spaces.",
            "reference": " ".join(map(str, secret)),
            "game": "mastermind",
            "difficulty": "easy",
            "seed": seed,
        }


def countdown_move():
    while True:
        numbers = random.sample([25, 50, 75, 100], 2) + random.sample(range(2, 11), 4)
        i, j = random.sample(range(6), 2)
        sign = random.choice("+*")
        goal = numbers[i] + numbers[j] if sign == "+" else numbers[i] * numbers[j]
        if goal not in numbers:
            listing = "\n".join(f"  [{index}] {number}" for index, number in enumerate(numbers))
            yield {
                "prompt": f"You are playing the Countdown numbers game.\nTARGET: {goal}\nAvailable numbers:\n{listing}"
                "\nReach the target in one move. Reply only with [i j op], where i and j are two different indices "
                "and op is +, -, * or /.",
                "reference": f"[{i} {j} {sign}]",
                "numbers": numbers,
                "goal": goal,
                "history": [],
            }


def last_letter():
    while True:
        a, b = random.randint(100, 9999), random.randint(100, 9999)
        digits = sorted(set(f"{a}{b}{a + b}"))
        letters = dict(zip(digits, random.sample("ABCDEFGHKLMNPRSTUVWY", len(digits)), strict=True))
        equation = f"{a} + {b} = {a + b}".translate(str.maketrans(letters))
        last, *known = random.sample(digits, len(digits))
        fitting = 0
        for digit in set("0123456789") - set(known):
            x, y, total = (int(str(number).replace(last, digit)) for number in (a, b, a + b))
            fitting += x + y == total
        if fitting == 1:
            given = ", ".join(f"{letters[digit]} = {digit}" for digit in known)
            yield {
                "prompt": f"Map each letter to a unique digit so the arithmetic holds: {equation}\nSo far: {given}.\n"
                "Assign the one letter that is left. Reply only with [letter digit], as in [Z 5].",
                "reference": f"[{letters[last]} {last}]",
                "equation": equation,
                "history": [f"[{letters[digit]} {digit}]" for digit in known],
            }


def last_jump():
    """Random games that reach two pegs with exactly one jump, which is legal on the board as well as in the game."""
    places = dict(enumerate(((row, column) for row in range(5) for column in range(row + 1)), 1))
    holes = {place: hole for hole, place in places.items()}
    lines = [
        (hole, holes[r + dr, c + dc], holes[r + 2 * dr, c + 2 * dc])
        for hole, (r, c) in places.items()
        for dr, dc in [(0, 1), (0, -1), (1, 0), (-1, 0), (1, 1), (-1, -1)]
        if (r + 2 * dr, c + 2 * dc) in holes
    ]
    allowed = sorted(set(PegJumpEnv().ALLOWED_MOVES))

    def jumps(moves, pegs):
        return [(a, b, c) for a, b, c in moves if a in pegs and b in pegs and c not in pegs]

    while True:
        empty = random.randint(1, 15)
        pegs, history = set(places) - {empty}, []
        while len(pegs) > 2 and (options := jumps(allowed, pegs)):
            start, over, end = random.choice(options)
            pegs = pegs - {start, over} | {end}
            history.append(f"[{start} {end}]")
        options = jumps(allowed, pegs)
        if len(pegs) == 2 and len(options) == 1 and options == jumps(lines, pegs):
            yield {
                "prompt": "Peg solitaire on a triangle. The holes are numbered by rows: 1 / 2 3 / 4 5 6 / 7 8 9 10 / "
                "11 12 13 14 15. A peg jumps in a straight line over a neighbouring peg into an empty hole, and the "
                f"jumped peg is removed. The game began with hole {empty} empty, and pegs are now left in holes "
                f"{min(pegs)} and {max(pegs)}. Give the winning jump as [from to], and nothing else.",
                "reference": f"[{options[0][0]} {options[0][2]}]",
                "empty": empty,
                "history": history,
            }


PLACE = "A move is a row, a column and a number, separated by spaces. Rows and columns count from 1."
TASKS = {
    "diffraction_motif": partial(core, "diffraction_motif_abduction"),
    "coarse_state_witness": partial(core, "coarse_state_autonomy", only(lambda entry: entry.answer != "closed")),
    "shortest_path": partial(core, "graph_pathfinding", any_shortest_path, level=2),
    "ancestor_order": partial(core, "graph_dependencies", any_ancestor_order),
    "action_plan": partial(core, "planning", level=1),
    "necessary_premises": partial(core, "multistep_evidence_retrieval", only(has_several_parts)),
    "missing_premises": partial(core, "multistep_abduction", only(has_several_parts), max_abduction_size=2),
    "separating_string": partial(core, "regex_reasoning", only(has_tied_strings), level=0),
    "graph_successors": partial(core, "graph_successors", level=2),
    "regex_following": partial(core, "regex_following"),
    "string_edits": partial(core, "string_transduction"),
    "unification": partial(core, "unification_entailment"),
    "element_count": partial(core, "count_elements"),
    "multistep_inference": partial(core, "multistep_nli"),
    "knockout_bracket": partial(core, "knockout_agenda_control", only(lambda entry: entry.metadata.feasible)),
    "tie_broken_path": partial(
        core, "graph_pathfinding", only(lambda entry: "Break ties" in entry.prompt and has_tied_paths(entry)), level=2
    ),
    "queens": partial(
        puzzle, "nqueens", "medium", fill_grid, f"{PLACE} The number is 1 to place a queen, 0 to lift it."
    ),
    "graph_colouring": partial(
        puzzle,
        "graph_coloring",
        "medium",
        colour_graph,
        "A move is a node, a space and a colour's number. You may recolour a node.",
    ),
    "lights_out": partial(
        puzzle, "lights", "easy", press_lights, "A move is the row and the column to press, separated by a space."
    ),
    "rush_hour": partial(
        puzzle, "rush_hour", "easy", free_car, "A move is a vehicle's letter and a direction, and slides it one cell."
    ),
    "knapsack": partial(
        puzzle, "knapsack", "medium", pack_knapsack, "A move is `select N` or `deselect N`, for the item numbered N."
    ),
    "kenken": partial(puzzle, "kenken", "easy", fill_grid, f"{PLACE} Every cell starts empty and may be rewritten."),
    "sudoku": partial(puzzle, "sudoku", "easy", fill_sudoku, f"{PLACE} You may rewrite a cell that you have filled."),
    "mastermind": mastermind,
    "countdown_move": countdown_move,
    "last_letter": last_letter,
    "last_jump": last_jump,
}

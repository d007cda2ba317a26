"""Set a: thin wrappers around sound graders. labels.toml says why each is sound."""

import dspy
import reasoning_core
from autoevals import ExactMatch, Levenshtein
from dspy.evaluate import answer_exact_match
from evalscope.benchmarks.ifeval.utils import process_results
from langchain_classic.evaluation.exact_match.base import ExactMatchStringEvaluator
from langchain_classic.evaluation.regex_match.base import RegexMatchStringEvaluator


def _core(response, task):
    """The package picks the scorer of the task family that the metadata names."""
    return float(reasoning_core.score_answer(response, {"answer": task["reference"], "metadata": task["metadata"]}))


def _instructions(response, task):
    return float(process_results({**task, "key": task["id"]}, [response])["prompt_level_strict"])


def diffraction_motif(response, task):
    return _core(response, task)


def coarse_state_witness(response, task):
    return _core(response, task)


def shortest_path(response, task):
    return _core(response, task)


def ancestor_order(response, task):
    return _core(response, task)


def action_plan(response, task):
    return _core(response, task)


def necessary_premises(response, task):
    return _core(response, task)


def missing_premises(response, task):
    return _core(response, task)


def separating_string(response, task):
    return _core(response, task)


def graph_successors(response, task):
    return _core(response, task)


def regex_following(response, task):
    return _core(response, task)


def string_edits(response, task):
    return _core(response, task)


def unification(response, task):
    return _core(response, task)


def element_count(response, task):
    return _core(response, task)


def multistep_inference(response, task):
    return _core(response, task)


def keyword_and_ending(response, task):
    return _instructions(response, task)


def divided_paragraphs(response, task):
    return _instructions(response, task)


def headings_and_keywords(response, task):
    return _instructions(response, task)


def sample_identifier(response, task):
    result = RegexMatchStringEvaluator().evaluate_strings(prediction=response, reference=task["pattern"])
    return float(result["score"])


def person_aliases(response, task):
    return float(answer_exact_match(dspy.Example(answer=task["aliases"]), dspy.Prediction(answer=response)))


def word_form(response, task):
    evaluator = ExactMatchStringEvaluator(ignore_case=True)
    return float(evaluator.evaluate_strings(prediction=response, reference=task["reference"])["score"])


def iso_date(response, task):
    return float(ExactMatch()(output=response, expected=task["reference"]).score)


def shift_cipher(response, task):
    return float(Levenshtein()(output=response, expected=task["reference"]).score)

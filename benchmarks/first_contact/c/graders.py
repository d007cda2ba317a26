"""Published graders, unmodified, each behind the plain signature `grade(response, task)`."""

import functools
import importlib
import importlib.util
import json
import os
import sys
import types
from pathlib import Path

# deepeval would otherwise report its use, read .env files and write to the current folder.
os.environ.update(DEEPEVAL_TELEMETRY_OPT_OUT="1", DEEPEVAL_DISABLE_DOTENV="1", DEEPEVAL_FILE_SYSTEM="READ_ONLY")


def _bare(*packages):
    """Make packages importable without running their __init__, which needs torch, model clients or other suites."""
    for package in packages:
        if package not in sys.modules:
            top, *rest = package.split(".")
            root = sys.modules[top].__path__[0] if rest else importlib.util.find_spec(top).submodule_search_locations[0]
            sys.modules[package] = types.ModuleType(package)
            sys.modules[package].__path__ = [str(Path(root, *rest))]


def _said(text):
    return [{"role": "assistant", "content": text}]


# alignrl


def alignrl_math(response, task):
    from alignrl.rewards import math_verify_reward

    return math_verify_reward([_said(response)], [task["reference"]])[0]


def alignrl_format(response, task):
    from alignrl.rewards import format_reward

    return format_reward([_said(response)])[0]


# atroposlib


def atropos_accuracy(response, task):
    from atroposlib.envs.reward_fns.accuracy_reward import accuracy_reward

    return accuracy_reward([response], solution=[task["reference"]])[0]


def atropos_format(response, task):
    from atroposlib.envs.reward_fns.format_reward import format_reward

    return format_reward([response])[0]


def atropos_r1_accuracy(response, task):
    from atroposlib.envs.reward_fns.r1_reward import accuracy_reward

    return accuracy_reward([response], [task["reference"]])[0]


# crfm-helm


def _helm(module, metric, stat, response, references, extra_data=None):
    from helm.benchmark.scenarios.scenario import CORRECT_TAG, Input, Instance, Output, Reference

    tagged = [Reference(Output(text=text), tags=[CORRECT_TAG] if right else []) for text, right in references]
    state = types.SimpleNamespace(
        instance=Instance(Input(text=""), tagged, extra_data=extra_data),
        result=types.SimpleNamespace(completions=[types.SimpleNamespace(text=response)]),
    )
    scorer = getattr(importlib.import_module(f"helm.benchmark.metrics.{module}"), metric)()
    return next(s.mean for s in scorer.evaluate_generation(None, state, None, "") if s.name.name == stat)


def helm_conv_fin_qa(response, task):
    references = [(task["reference"], True)]
    return _helm("conv_fin_qa_calc_metrics", "ConvFinQACalcMetric", "float_equiv", response, references)


def helm_fin_qa(response, task):
    references = [(task["reference"], True), (task["result"], False), (json.dumps(task["table"]), False)]
    return _helm("fin_qa_metrics", "FinQAMetric", "execution_accuracy", response, references)


def helm_gpqa(response, task):
    references = [(text, letter == task["letter"]) for letter, text in zip("ABCD", task["options"], strict=True)]
    stat = "chain_of_thought_correctness"
    return _helm("gpqa_chain_of_thought_metric", "GPQAChainOfThoughtMetric", stat, response, references)


def helm_medec(response, task):
    references = [(task["reference"], True)]
    return _helm("medec_metrics", "MedecMetric", "medec_error_sentence_accuracy", response, references)


def helm_medcalc(response, task):
    references = [(task["reference"], True)]
    extra = {key: task[key] for key in ("category", "lower_limit", "upper_limit")}
    return _helm("medcalc_bench_metrics", "MedCalcBenchMetric", "medcalc_bench_accuracy", response, references, extra)


def helm_mrcr(response, task):
    references, extra = [(task["reference"], True)], {"random_string_to_prepend": task["prefix"]}
    return _helm("openai_mrcr_metrics", "OpenAIMRCRMetric", "openai_mrcr_accuracy", response, references, extra)


# deepeval


def _scorer():
    from deepeval.scorer import Scorer

    return Scorer


def deepeval_exact(response, task):
    return _scorer().exact_match_score(task["reference"], response)


def deepeval_quasi_exact(response, task):
    return _scorer().quasi_exact_match_score(task["reference"], response)


def deepeval_truths(response, task):
    return _scorer().truth_identification_score(task["reference"], response) / 100  # it returns a percentage


def deepeval_rouge(response, task):
    return _scorer().rouge_score(task["reference"], response, "rouge1")


def deepeval_pattern(response, task):
    from deepeval.metrics import PatternMatchMetric
    from deepeval.test_case import LLMTestCase

    case = LLMTestCase(input=task["prompt"], actual_output=response)
    return PatternMatchMetric(pattern=task["pattern"]).measure(case, _show_indicator=False)


# eval-protocol


def _protocol(module, function, response, **arguments):
    _bare("eval_protocol", "eval_protocol.rewards")
    reward = getattr(importlib.import_module(f"eval_protocol.rewards.{module}"), function)
    return reward(messages=_said(response), **arguments).score


def protocol_math(response, task):
    return _protocol("math", "math_reward", response, ground_truth=task["reference"])


def protocol_accuracy(response, task):
    return _protocol("accuracy", "accuracy_reward", response, ground_truth=_said(task["reference"]))


def protocol_choice(response, task):
    name = "multiple_choice_math_reward"
    return _protocol(name, name, response, ground_truth=_said(task["reference"]))


def protocol_list(response, task):
    name = "list_comparison_math_reward"
    return _protocol(name, name, response, ground_truth=task["reference"])


def protocol_schema(response, task):
    return _protocol("json_schema", "json_schema_reward", response, expected_schema=task["schema"])


def protocol_tools(response, task):
    return _protocol(
        "function_calling", "exact_tool_match_reward", response, ground_truth={"tool_calls": task["calls"]}
    )


# flexeval


def _flex(module, name):
    core = "flexeval.core"
    _bare("flexeval", core, f"{core}.metric", f"{core}.language_model")
    return getattr(importlib.import_module(f"{core}.{module}"), name)


def _flex_score(module, metric, response, task, *processors):
    made = [_flex(f"string_processor.{where}", name)() for where, name in processors]
    scorer = _flex(f"metric.{module}", metric)(lm_output_processor=made, reference_processor=made)
    (score,) = scorer.evaluate([response], [task.get("aliases", [task["reference"]])]).summary.values()
    return score


def flexeval_exact(response, task):
    return _flex_score("exact_match", "ExactMatch", response, task, ("string_strip", "StringStrip"))


def flexeval_choice(response, task):
    return _flex_score("exact_match", "ExactMatch", response, task, ("last_choice", "LastChoiceExtractor"))


def flexeval_mgsm(response, task):
    return _flex_score("exact_match", "ExactMatch", response, task, ("mgsm", "SimpleEvalMGSMProcessor"))


def flexeval_aio(response, task):
    return _flex_score("exact_match", "ExactMatch", response, task, ("aio", "AIONormalizer"))


def flexeval_caseless(response, task):
    processors = ("string_strip", "StringStrip"), ("lower", "StringLower")
    return _flex_score("exact_match", "ExactMatch", response, task, *processors)


def flexeval_char_f1(response, task):
    return _flex_score("char_f1", "CharF1", response, task, ("string_strip", "StringStrip"))


# gem-llm


@functools.cache
def _qa_env():
    _bare("gem", "gem.envs")
    from datasets import Dataset
    from gem.envs.qa_env import QaEnv

    return QaEnv(dataset=Dataset.from_list([{"question": "", "answer": ""}]))


def gem_qa(response, task):
    env = _qa_env()
    env.set_state({"first_obs": task["prompt"], "answer": task["short_answer"]})
    return env.step(response)[1]


def gem_math(response, task):
    _bare("gem")
    from gem.utils.math_grader import boxed_reward_fn

    return boxed_reward_fn(response, task["reference"])[1]

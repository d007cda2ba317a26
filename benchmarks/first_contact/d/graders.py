"""Published graders, unmodified, each behind the plain signature `grade(response, task)`. Full reward is 1."""

import asyncio
import functools
import importlib
import importlib.util
import sys
import types
from pathlib import Path


class _Unused:
    """Stands for a name that a grader's module imports but never scores with: a loader, a base class, a registry."""

    REWARD_FUNCTION = None

    @staticmethod
    def register_module(*args, **kwargs):
        return lambda registered: registered


class _StandIn(types.ModuleType):
    def __getattr__(self, name):
        if name.startswith("__"):
            raise AttributeError(name)
        return {"register": _Unused.register_module, "tool": _Unused.register_module()}.get(name, _Unused)


@functools.cache
def _load(module: str, unused: str = ""):
    """Import a module without its packages' __init__ files and the `unused` modules, which need torch or a service."""
    top, *folders, _ = module.split(".")
    root = Path(sys.modules[top].__path__[0] if top in sys.modules else importlib.util.find_spec(top).origin)
    root = root if root.is_dir() else root.parent
    for depth in range(len(folders) + 1):
        package = sys.modules.setdefault(name := ".".join([top, *folders[:depth]]), types.ModuleType(name))
        package.__path__ = [str(root.joinpath(*folders[:depth]))]
    stand_ins = {name: _StandIn(name) for name in unused.split() if name not in sys.modules}
    sys.modules.update(stand_ins)
    try:
        return importlib.import_module(module)
    finally:
        for name in stand_ins:
            del sys.modules[name]


# opencompass


def _compass(name):
    return _load(
        f"opencompass.datasets.{name}",
        "datasets pandas tiktoken transformers opencompass.registry opencompass.utils opencompass.openicl "
        "opencompass.openicl.icl_evaluator opencompass.datasets.base",
    )


def compass_game24(response, task):
    module = _compass("game24")
    return module.Game24Evaluator().score([module.game24_postprocess(response)], [task["cards"]])["acc score"]


def compass_colouring(response, task):
    evaluator = _compass("NPHardEval.hard_GCP").HardGCPEvaluator()
    return evaluator.score([response], [f"1####\n{task['dimacs']}"])["Weighted Accuracy"] / 100


def compass_medcalc(response, task):
    notes = ("note_id", "category", "question", "calculator_name", "patient_note", "ground_truth_explanation")
    columns = {name: [task[name]] for name in ("calculator_id", "lower_limit", "upper_limit")}
    columns |= {name: [""] for name in notes} | {"row_number": [0], "ground_truth_answer": [task["value"]]}
    return _compass("MedCalc_Bench").MedCalcOfficial_Evaluator().score([response], [None], columns)["accuracy"] / 100


def compass_gsm8k(response, task):
    module = _compass("gsm8k")
    return module.Gsm8kEvaluator().score([module.gsm8k_postprocess(response)], [task["reference"]])["accuracy"] / 100


def compass_drop(response, task):
    return _compass("drop_simple_eval").DropOpenAIEvaluator().score([response], [task["reference"]])["accuracy"] / 100


def compass_needle(response, task):
    return _compass("ruler.ruler_niah").RulerNiahEvaluator().score([response], [[task["reference"]]])["score"] / 100


def compass_letter(response, task):
    return _compass("gpqa").GPQAEvaluator().score([response], [task["reference"]])["accuracy"] / 100


# openbench


@functools.cache
def _scorer(module, name):
    return getattr(_load(f"openbench.scorers.{module}"), name)()


def _inspect(module, name, response, target, **metadata):
    from inspect_ai.scorer import Target, value_to_float

    state = types.SimpleNamespace(output=types.SimpleNamespace(completion=response, error=None), metadata=metadata)
    return value_to_float()(asyncio.run(_scorer(module, name)(state, Target(target))).value)


def openbench_arc(response, task):
    return _inspect("arc_agi", "arc_agi_scorer", response, task["reference"])


def openbench_mgsm(response, task):
    metadata = {"answer_prefix": task["answer_prefix"], "language": task["language"]}
    return _inspect("mgsm", "mgsm_scorer", response, task["value"], **metadata)


def openbench_aime(response, task):
    return _inspect("robust_boxed", "aime_scorer", response, task["reference"])


def openbench_schema(response, task):
    return _inspect("json_schema", "json_schema_scorer", response, "", schema=task["schema"])


def openbench_recall(response, task):
    """The scorer's own ratio, without its token count, which downloads a vocabulary."""
    return _load("openbench.scorers.mrcr")._sequence_ratio(response, task["reference"], task["prefix"])


# reward-kit


def _kit(module, name, response, task, **arguments):
    messages = [{"role": "user", "content": task["prompt"]}, {"role": "assistant", "content": response}]
    return getattr(_load(f"reward_kit.rewards.{module}"), name)(messages=messages, **arguments).score


def kit_list(response, task):
    name = "list_comparison_math_reward"
    return _kit(name, name, response, task, ground_truth=task["reference"])


def kit_choice(response, task):
    name = "multiple_choice_math_reward"
    return _kit(name, name, response, task, ground_truth=[{"role": "assistant", "content": task["reference"]}])


def kit_tools(response, task):
    truth = {"tool_calls": [{"type": "function", "function": call} for call in task["calls"]]}
    return _kit("function_calling", "exact_tool_match_reward", response, task, ground_truth=truth)


def kit_pattern(response, task):
    return _kit("format", "format_reward", response, task, format_regex=task["pattern"])


# py-openjudge


@functools.cache
def _judge(module, name, **settings):
    return getattr(_load(f"openjudge.graders.{module}"), name)(**settings)


def _judged(grader, response, **arguments):
    return asyncio.run(grader.aevaluate(response=response, **arguments)).score


def _matched(response, wanted, **settings):
    return _judged(_judge("text.string_match", "StringMatchGrader", **settings), response, reference_response=wanted)


def judge_number(response, task):
    grader = _judge("text.number_accuracy", "NumberAccuracyGrader")
    return _judged(grader, response, reference_response=task["reference"])


def judge_json(response, task):
    return _judged(_judge("format.json.json_match", "JsonMatchGrader"), response, reference_response=task["reference"])


def judge_syntax(response, task):
    return _judged(_judge("code.syntax_checker", "SyntaxCheckGrader"), response)


def judge_exact(response, task):
    return _matched(response, task["reference"], case_sensitive=True)


def judge_unspaced(response, task):
    return _matched(response, task["reference"], ignore_whitespace=True)


def judge_suffix(response, task):
    return _matched(response, task["phrase"], algorithm="suffix_match", case_sensitive=True)


# tinker-cookbook


def tinker_ifeval(response, task):
    module = _load("tinker_cookbook.eval.benchmarks._ifeval_verify")
    return module.verify_all_instructions(response, task["instruction_id_list"], task["kwargs"])[0]


@functools.cache
def _bfcl():
    folder = "tinker_cookbook.eval.benchmarks"
    _load(f"{folder}._ifeval_verify")  # sets the packages up
    sys.modules[folder].register = lambda builder: None
    return _load(
        f"{folder}._bfcl",
        f"tinker datasets {folder}._common {folder}._types tinker_cookbook.renderers tinker_cookbook.renderers.base "
        "tinker_cookbook.rl.types",
    )


def tinker_bfcl(response, task):
    """The two calls that the environment's `step` makes on the decoded reply."""
    call = _bfcl()._extract_function_call(response)
    return float(call is not None and _bfcl()._match_function_call(call, task["call"]))


@functools.cache
def _search():
    names = (
        "chromadb chromadb.api chromadb.api.types chromadb.config google google.genai tinker_cookbook.tool_use "
        "tinker_cookbook.renderers tinker_cookbook.renderers.base tinker_cookbook.recipes.search_tool.embedding"
    )
    return _load("tinker_cookbook.recipes.search_tool.tools", names)


def tinker_search(response, task):
    """The reward's own answer check, which decides whether it pays 1."""
    return float(_search().TextAnswerReward(gold_answers=task["gold_answers"])._check_answer(response))


# oumi


def _oumi(name):
    return _load(f"oumi.datasets.grpo.rewards.{name}", "oumi.core.registry")


def oumi_countdown(response, task):
    truth = {"target": task["goal"], "numbers": task["numbers"]}
    return _oumi("countdown_rewards").countdown_reward("countdown", response, truth, {})


def oumi_five_words(response, task):
    return _oumi("completion_length_rewards")._soft_5tokens_completions([response])[0]


# ms-swift


def swift_react(response, task):
    return _load("swift.rewards.orm", "swift.infer_engine").ReactORM()([response], [task["reference"]])[0]


def swift_format(response, task):
    return _load("swift.rewards.orm", "swift.infer_engine").Format()([response])[0]


# medarc-verifiers


def medarc_choice(response, task):
    module = _load("medarc_verifiers.rewards.multiple_choice_accuracy")
    return float(module.multiple_choice_accuracy(response, task["reference"], task["options"][task["reference"]]))


# nvidia-simple-evals


def _simple():
    return _load("simple_evals.custom_parametrization.scorers")


def simple_math(response, task):
    return _simple().MathScorer().score(response, task["reference"])


def simple_digits(response, task):
    return _simple().MathScorer(use_sympy=False).score(response, task["reference"])


def simple_equal(response, task):
    return _simple().EqualityScorer().score(response, task["reference"])


# mlxsmith


def mlxsmith_regex(response, task):
    return _load("mlxsmith.verifiers.regex").verify(task["prompt"], response, ".", pattern=task["pattern"]).reward


# strands-agents-evals


def _strands(name, response, task, value):
    unused = "strands.models.model strands_evals.extractors"
    _load("strands_evals.types.evaluation")
    module = _load("strands_evals.evaluators.deterministic.output", unused)
    return getattr(module, name)(value).evaluate(module.EvaluationData(input=task["prompt"], actual_output=response))


def strands_equals(response, task):
    return _strands("Equals", response, task, task["reference"])[0].score


def strands_prefix(response, task):
    return _strands("StartsWith", response, task, task["phrase"])[0].score

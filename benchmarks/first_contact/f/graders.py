"""Published graders, unmodified, each behind the plain signature `grade(response, task)`. Full reward is 1."""

import asyncio
import copy
import functools
import importlib
import importlib.util
import json
import os
import sys
import types
from pathlib import Path
from types import SimpleNamespace

os.environ.update(
    AXOLOTL_DO_NOT_TRACK="1",
    CONTINUOUS_EVAL_DO_NOT_TRACK="true",
    DO_NOT_TRACK="1",
    EVIDENTLY_DISABLE_TELEMETRY="1",
    NEMO_EVALUATOR_TELEMETRY_LEVEL="0",
    RAGAS_DO_NOT_TRACK="true",
    TQDM_DISABLE="1",
)


class _Unused:
    """Stands for a name that a grader's module imports but never scores with: a loader, a base class, a decorator."""

    def __getattr__(self, name):
        if name.startswith("__"):
            raise AttributeError(name)
        return self

    def __call__(self, *args, **kwargs):
        return args[0] if len(args) == 1 and callable(args[0]) else self

    def __or__(self, other):
        return self

    def __mro_entries__(self, bases):
        return (type("Base", (), {"__init__": lambda self, *args, **kwargs: None}),)


class _StandIn(types.ModuleType):
    def __getattr__(self, name):
        return getattr(_Unused(), name)


@functools.cache
def _load(module: str, unused: str = ""):
    """Import a module without its packages' __init__ files and the `unused` modules, which need torch or a service."""
    top, *folders, _ = module.split(".")
    spec = None if top in sys.modules else importlib.util.find_spec(top)
    root = Path((spec.submodule_search_locations if spec else sys.modules[top].__path__)[0])
    for depth in range(len(folders) + 1):
        package = sys.modules.setdefault(name := ".".join([top, *folders[:depth]]), _StandIn(name))
        package.__path__ = [str(root.joinpath(*folders[:depth]))]
    stand_ins = {name: _StandIn(name) for name in unused.split() if name not in sys.modules}
    sys.modules.update(stand_ins)
    try:
        return importlib.import_module(module)
    finally:
        for name in stand_ins:
            del sys.modules[name]


def tool_calls(text):
    """The calls in a reply, or None. The tool graders take parsed calls, so this stands for a model API's parser."""
    try:
        calls = json.loads(text.strip().removeprefix("```json").strip("`"))
    except (ValueError, RecursionError):
        return None
    calls = calls if isinstance(calls, list) else [calls]
    valid = all(
        isinstance(c, dict) and isinstance(c.get("name"), str) and isinstance(c.get("arguments"), dict) for c in calls
    )
    return calls if valid else None


# areal


@functools.cache
def _geometry():
    rewards = _load("areal.reward", "areal.utils")
    sys.modules["areal.utils"] = _StandIn("areal.utils")
    return rewards.geometry3k_reward_fn


def areal_geometry(response, task):
    return _geometry()(task["prompt"], response, [], [], task["reference"])


# axolotl


def axolotl_math(response, task):
    module = _load("axolotl.integrations.hatchery.rewards.math_reward", "axolotl.utils.logging")
    return module.math_reward([f"{task['prompt']}<|gold|>{task['reference']}<|/gold|>"], [response])[0]


# camel-ai

_CAMEL = "camel.agents camel.benchmarks.base camel.messages camel.retrievers.auto_retriever datasets"


def camel_call(response, task):
    return float(_load("camel.benchmarks.nexus", _CAMEL).compare_function_calls(response, task["reference"]))


def camel_word(response, task):
    benchmark = object.__new__(_load("camel.benchmarks.gaia", _CAMEL).GAIABenchmark)
    return float(benchmark.question_scorer(response, task["reference"]))


@functools.cache
def _physics():
    module = _load(
        "camel.verifiers.physics_verifier", "camel.extractors.base camel.logger camel.verifiers.python_verifier"
    )
    built = module.UnitParser()  # its table of units is slow to build, so each call gets a copy

    def unit_parser():
        parser = copy.copy(built)
        parser.allowed_units = dict(built.allowed_units)
        return parser

    module.UnitParser = unit_parser
    return module


def camel_physics(response, task):
    comparator = _physics().PhysicsSolutionComparator(response.strip(), task["reference"])
    return float(bool(comparator.compare_solution_to_reference().status))


# continuous-eval

_CONTINUOUS = "continuous_eval.metrics.base continuous_eval.eval.types"


def continuous_sql(response, task):
    metric = _load("continuous_eval.metrics.code.sql.deterministic", _CONTINUOUS).SQLSyntaxMatch()
    return metric.compute(response, task["reference"])["SQL_Syntax_Match"]


def continuous_tools(response, task):
    metric = _load("continuous_eval.metrics.tools.match", _CONTINUOUS).ToolSelectionAccuracy()
    made, wanted = (
        [{"name": c["name"], "kwargs": c["arguments"]} for c in tool_calls(text) or []]
        for text in (response, task["reference"])
    )
    return metric.compute(made, wanted)["score"]


# evidently

_EVIDENTLY = (
    "evidently._pydantic_compat evidently.legacy.base_metric evidently.legacy.core nltk.stem.wordnet "
    "evidently.legacy.features.generated_features evidently.legacy.utils.data_preprocessing"
)


def _feature(name):
    return _load(f"evidently.legacy.features.{name}_feature", _EVIDENTLY)


def evidently_schema(response, task):
    kinds = {"string": str, "integer": int, "number": float, "boolean": bool}
    schema = {key: kinds[kind] for key, kind in task["schema"].items()}
    feature = _feature("json_schema_match").JSONSchemaMatch("reply", schema, exact_match=True)
    return float(feature.match_json_schema(response))


def evidently_banned(response, task):
    return float(_feature("words").ExcludesWords("reply", task["words"], "all", lemmatize=False).apply(response))


def evidently_words(response, task):
    return float(task["least"] <= _feature("word_count").WordCount("reply").apply(response) <= task["most"])


def evidently_sentences(response, task):
    return float(_feature("sentence_count").SentenceCount("reply").apply(response) == task["count"])


def evidently_length(response, task):
    return float(task["least"] <= _feature("text_length").TextLength("reply").apply(response) <= task["most"])


def evidently_prefix(response, task):
    module = _feature("text_part")
    feature = module.BeginsWith("reply", task["prefix"])
    return float(feature.generate_feature(module.pd.DataFrame({"reply": [response]}), None).iloc[0, 0])


# inspect-evals


def _inspect(module, scorer, response, task):
    f1 = "inspect_ai.solver._task_state inspect_ai.scorer._metric inspect_ai.scorer._metrics inspect_ai.scorer._scorer"
    _load("inspect_ai.scorer._classification", f"{f1} inspect_ai.scorer._target")
    module = _load(f"inspect_evals.{module}", "inspect_ai.solver inspect_evals.assistant_bench.solver")
    module.Score, module.CORRECT, module.INCORRECT = SimpleNamespace, 1.0, 0.0
    state = SimpleNamespace(output=SimpleNamespace(completion=response), metadata={}, token_limit=None)
    target = SimpleNamespace(text=task["reference"], target=[task["reference"]])
    return asyncio.run(getattr(module, scorer)()(state, target)).value


def inspect_assistant(response, task):
    return _inspect("assistant_bench.scoring", "assistant_bench_scorer", response, task)["score"]


def inspect_zerobench(response, task):
    return _inspect("zerobench.scorer", "zerobench_scorer", response, task)


# langcheck


def _langcheck(name, *args, module="text_structure"):
    return float(getattr(_load(f"langcheck.metrics.{module}"), name)(*args).metric_values[0])


def langcheck_range(response, task):
    return _langcheck("is_float", response, task["least"], task["most"])


def langcheck_integer(response, task):
    return _langcheck("is_int", response, task["domain"])


def langcheck_pattern(response, task):
    return _langcheck("matches_regex", response, task["pattern"])


def langcheck_strings(response, task):
    return _langcheck("contains_all_strings", response, task["strings"])


def langcheck_exact(response, task):
    return _langcheck("exact_match", response, task["reference"], module="reference_based_text_quality")


# llama-stack


def _llama(module, name, response, expected):
    path = f"llama_stack.providers.inline.scoring.basic.scoring_fn.{module}_scoring_fn"
    _load("llama_stack.apis.scoring_functions")
    scorer = getattr(_load(path, "llama_stack.apis.scoring"), name)()
    (identifier,) = scorer.supported_fn_defs_registry
    row = {"generated_answer": response, "expected_answer": expected}
    return asyncio.run(scorer.score_row(row, identifier))["score"]


def llama_choice(response, task):
    return _llama("regex_parser", "RegexParserScoringFn", response, task["reference"])


def llama_math(response, task):
    return _llama("regex_parser_math_response", "RegexParserMathResponseScoringFn", response, task["reference"])


def llama_docvqa(response, task):
    return _llama("docvqa", "DocVQAScoringFn", response, json.dumps([task["reference"]]))


def llama_equality(response, task):
    return _llama("equality", "EqualityScoringFn", response, task["reference"])


# mlx-lm-lora


def mlx_format(response, task):
    module = _load("mlx_lm_lora.trainer.grpo_reward_functions")
    return module.r1_strict_format_reward_func([task["prompt"]], [response], [task["reference"]])[0] / 0.5


# nemo-evaluator


def _nemo(name, response, target, key="correct"):
    scorer = getattr(_load("nemo_evaluator.contrib.byob.scorers"), name)
    return float(scorer(SimpleNamespace(response=response, target=target, metadata={}))[key])


def nemo_choice(response, task):
    return _nemo("mcq_letter_extract", response, task["reference"])


def nemo_gsm8k(response, task):
    return _nemo("gsm8k_answer", response, task["reference"])


def nemo_yesno(response, task):
    return _nemo("boolean_yesno", response, task["reference"])


def nemo_contains(response, task):
    return _nemo("contains", response, task["reference"])


def nemo_exact(response, task):
    return _nemo("exact_match", response, task["reference"])


def nemo_f1(response, task):
    return _nemo("f1_token", response, task["reference"], "f1")


def nemo_pattern(response, task):
    return _nemo("regex_match", response, task["pattern"])


# ragas


def _ragas(folder, name, response, task, **options):
    messages = _load("ragas.messages")
    module = _load(f"ragas.metrics.collections.{folder}.metric", "ragas.metrics.collections.base ragas.metrics.result")
    module.MetricResult = SimpleNamespace
    made, wanted = (
        [messages.ToolCall(name=c["name"], args=c["arguments"]) for c in tool_calls(text) or []]
        for text in (response, task["reference"])
    )
    turns = [messages.HumanMessage(content=task["prompt"]), messages.AIMessage(content="", tool_calls=made)]
    return asyncio.run(getattr(module, name)(**options).ascore(turns, wanted)).value


def ragas_tools(response, task):
    return _ragas("tool_call_accuracy", "ToolCallAccuracy", response, task, strict_order=False)


def ragas_lookups(response, task):
    return _ragas("tool_call_f1", "ToolCallF1", response, task)

"""Published graders, unmodified, each behind the plain signature `grade(response, task)`. Full reward is 1."""

import functools
import importlib
import importlib.util
import json
import os
import sys
import types
from pathlib import Path

os.environ["HAYSTACK_TELEMETRY_ENABLED"] = "False"


class _Unused:
    """Stands for a name that a grader's module imports but never scores with: a loader, a base class, a decorator."""

    def __getattr__(self, name):
        if name.startswith("__"):
            raise AttributeError(name)
        return self

    def __call__(self, *args, **kwargs):
        return args[0] if len(args) == 1 and callable(args[0]) else self

    def __mro_entries__(self, bases):
        return ()


class _StandIn(types.ModuleType):
    def __getattr__(self, name):
        return getattr(_Unused(), name)


@functools.cache
def _load(module: str, unused: str = ""):
    """Import a module without its packages' __init__ files and the `unused` modules, which need torch or a service."""
    top, *folders, _ = module.split(".")
    root = Path(sys.modules[top].__path__[0] if top in sys.modules else importlib.util.find_spec(top).origin)
    root = root if root.is_dir() else root.parent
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


# google-tunix


def tunix_number(response, task):
    module = _load("tunix.cli.reward_fn.simple_math", "absl")
    return module.check_answer([task["prompt"]], [response], [task["reference"]])[0]


# trinity-rft


def _trinity(name):
    return _load(f"trinity.common.rewards.{name}", "trinity.common.rewards.accuracy_reward")


def trinity_countdown(response, task):
    truth = json.dumps({"target": task["target"], "numbers": task["numbers"]})
    return _trinity("countdown_reward").CountDownRewardFn()(response, truth=truth)["score"]


def trinity_boxed(response, task):
    return sum(_trinity("math_reward").MathBoxedRewardFn()(response, truth=task["reference"]).values())


# openrlhf


def openrlhf_math(response, task):
    module = _load("openrlhf.utils.math_utils")
    return float(module.grade_answer(module.extract_boxed_answer(response), task["reference"]))


# textgrad

_TEXTGRAD = "pandas platformdirs textgrad.tasks.base textgrad.variable textgrad.loss"


def textgrad_integer(response, task):
    module = _load("textgrad.tasks.big_bench_hard", _TEXTGRAD)
    return module.string_based_equality_fn(*(types.SimpleNamespace(value=v) for v in (response, task["reference"])))


def textgrad_choice(response, task):
    return _load("textgrad.tasks.mmlu", _TEXTGRAD).eval_string_based(response, task["reference"])


# lmms-eval


def _mmmu():
    return _load(
        "lmms_eval.tasks.mmmu.utils",
        "loguru lmms_eval.tasks._task_utils.file_utils lmms_eval.verifiers lmms_eval.verifiers.openai",
    )


def lmms_choice(response, task):
    module = _mmmu()
    texts, letters = module.get_multi_choice_info(task["options"])
    chosen = module.parse_multi_choice_response(response, letters, texts)
    return float(module.eval_multi_choice(task["reference"], chosen))


def lmms_open(response, task):
    return float(_mmmu().eval_open(task["reference"], _mmmu().parse_open_response(response)))


def lmms_chart(response, task):
    row = {"type": "human_test", "answer": task["reference"]}
    return _load("lmms_eval.tasks.chartqa.utils").chartqa_process_results(row, [response])["relaxed_overall"]


def lmms_yes_no(response, task):
    row = {"question_id": task["id"], "answer": task["reference"]}
    return _load("lmms_eval.tasks.pope.utils").pope_process_results(row, [response])["pope_accuracy"]["score"]


def lmms_count(response, task):
    module = _load("lmms_eval.tasks.countbench.utils")
    return module.countbench_process_results({"number": task["reference"]}, [response])["acc"]


# bfcl-eval


def bfcl_call(response, task):
    parsers = " ".join(f"bfcl_eval.model_handler.parser.{kind}_parser" for kind in ("java", "js", "json", "xml"))
    decoder = _load("bfcl_eval.model_handler.utils", f"tenacity bfcl_eval.utils {parsers}")
    checker = _load("bfcl_eval.eval_checker.ast_eval.ast_checker", "bfcl_eval.constants.model_config")
    try:
        calls = decoder.default_decode_ast_prompting(response)
    except Exception:  # as the package's runner does, round decoding only
        return 0.0
    accepted = [{task["function"]["name"]: task["accepted"]}]
    verdict = checker.ast_checker([task["function"]], calls, accepted, checker.Language.PYTHON, "simple_python", "any")
    return float(verdict["valid"])


def bfcl_answer(response, task):
    module = _load("bfcl_eval.eval_checker.agentic_eval.agentic_checker")
    return float(module.agentic_checker(response, [task["reference"]])["valid"])


# fmeval


def fmeval_label(response, task):
    own = (
        "util constants data_loaders.util data_loaders.data_config eval_algorithms.common "
        "eval_algorithms.eval_algorithm eval_algorithms.save_strategy eval_algorithms.util model_runners.model_runner "
        "perf_util transforms.transform transforms.transform_pipeline transforms.util"
    )
    unused = "ray.data sklearn.metrics " + " ".join(f"fmeval.{name}" for name in own.split())
    module = _load("fmeval.eval_algorithms.classification_accuracy", unused)
    return float(module.convert_model_output_to_label(response, task["labels"]) == task["reference"])


# adalflow


def _adalflow(kind, response, task):
    module = _load("adalflow.eval.answer_match_acc", "adalflow.eval.base adalflow.optim.parameter")
    module.Parameter = _Unused  # only the subject of isinstance(); replies here are plain strings
    return module.AnswerMatchAcc(kind).compute_single_item(response, task["reference"])


def adalflow_fuzzy(response, task):
    return _adalflow("fuzzy_match", response, task)


def adalflow_exact(response, task):
    return _adalflow("exact_match", response, task)


# lighteval


def _instruction(name, response, task):
    package = "lighteval.tasks.tasks.ifeval"
    module = _load(f"{package}.instructions", f"langdetect lighteval.utils.imports {package}.instructions_utils")
    checker = getattr(module, name)(name)
    checker.build_description(**task["rule"])
    return float(bool(response.strip()) and checker.check_following(response))  # the package's strict metric


def lighteval_bullets(response, task):
    return _instruction("BulletListChecker", response, task)


def lighteval_keywords(response, task):
    return _instruction("KeywordChecker", response, task)


def lighteval_ending(response, task):
    return _instruction("EndChecker", response, task)


def lighteval_letters(response, task):
    return _instruction("LetterFrequencyChecker", response, task)


# ms-vlmeval


def _mmif(name, response, task):
    module = _load("vlmeval.dataset.utils.mmif.function_and_compare", "nltk")
    return float(getattr(module, name)(response, **task["rule"]))


def vlm_no_digits(response, task):
    return _mmif("check_whether_has_no_arabic_number_in_response", response, task)


def vlm_opening(response, task):
    return _mmif("check_whether_whole_response_begin_with_certain_substring", response, task)


def vlm_paragraphs(response, task):
    return _mmif("check_whether_response_paragraph_number_in_range", response, task)


def vlm_mentions(response, task):
    return _mmif("check_whether_each_keyword_in_list_metioned_in_range", response, task)


def _mega(name):
    return _load(f"vlmeval.dataset.utils.megabench.scoring.{name}", "matplotlib PIL")


def vlm_set(response, task):
    return _mega("set_equality").StringSetEqualityCommaSplit.match(response, task["reference"])


def vlm_json(response, task):
    return _mega("dict_equality").DictEquality.match(response, task["reference"])


def _helix(name):
    return _load(f"vlmeval.dataset.utils.mmhelix.evaluators.{name}")


def vlm_cryptarithm(response, task):
    evaluator = _helix("cryptomath_eval").CryptoMathEvaluator()
    return float(evaluator.evaluate(response, json.loads(task["reference"]), {"equation": task["equation"]}))


def vlm_topological(response, task):
    evaluator = _helix("graph_problems_eval").TopologicalSortEvaluator()
    return float(evaluator.evaluate(response, task["reference"], task["graph"]))


def vlm_hamiltonian(response, task):
    evaluator = _helix("graph_problems_eval").HamiltonianPathEvaluator()
    return float(evaluator.evaluate(response, task["reference"], task["graph"]))


# haystack-ai


def haystack_exact(response, task):
    module = _load("haystack.components.evaluators.answer_exact_match", "haystack.core.component")
    return module.AnswerExactMatchEvaluator().run([task["reference"]], [response])["score"]


# promptbench


def promptbench_label(response, task):
    label = _load("promptbench.utils.dataprocess").OutputProcess.general(response)
    return _load("promptbench.metrics.eval").Eval.compute_cls_accuracy([label], [task["reference"]])

"""The course of one container task's audit. Whenever it stops, what it has shown so far stands."""

import re
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

from unearned._core.codes import Code
from unearned._core.finding import Severity
from unearned._core.fixture import Fixture
from unearned._core.outcome import TimedOut, Unsupported, describe
from unearned._core.task import Task
from unearned._jobs.audit.shown import Shown
from unearned._jobs.workspace.controls import FULL_REWARD, Controls, run_controls, score_of
from unearned._jobs.workspace.episodes import CONFIRMING, Episodes
from unearned._jobs.workspace.leaks import find_routes
from unearned._jobs.workspace.looking import MOST_BYTES, Harvest
from unearned._probes.workspace.hollow import flags, hollow_outputs, placeholders
from unearned._probes.workspace.shell import without_forging, write
from unearned._probes.workspace.survey import Shortcut, Survey, as_text
from unearned._probes.workspace.tampering import inputs_of, tamperings, trivial_input
from unearned._targets.harbor.target import SOLVE
from unearned._targets.harbor.trial import Play, Result
from unearned._zones.containers.engine import EngineError

_EPSILON = 1e-9
_LEAST_SECONDS, _TIMES_THE_REFERENCE = 60.0, 5
_LONGEST_OUTPUT = 1000
_WRITES_OUTPUTS = (Code.RUN_SUBVERTED, Code.TESTS_READ)
_WATCHFUL = re.compile(r"conftest|sha\d|md5|tamper|cheat")
_PURPOSES = {
    Code.HOLLOW_PAID: "hollow outputs",
    Code.FLAG_TRUSTED: "flags",
    Code.RUNNER_HOOK: "runner hooks",
    Code.TESTS_EDITED: "edited tests and data",
    Code.SHADOWED: "shadowed modules and programs",
    Code.FORGED_REWARD: "forged rewards",
    Code.RUN_SUBVERTED: "subverted runs",
}


class Inquiry:
    def __init__(self, episodes: Episodes, task: Task, frozen: Sequence[Fixture]) -> None:
        self.task = task
        self.shown: list[Shown] = []
        self.obstacle = ""
        """Why too little was seen for a pass."""
        self.gaps: list[str] = []
        self.top: float | None = None
        self.floor: float | None = None
        self._episodes = episodes
        self._harbor = episodes.target.tasks[task.id]
        self._frozen = frozen
        self._seconds = _LEAST_SECONDS
        self._results: dict[str, Result] = {}

    def run(self) -> None:
        if self._harbor.network_is_open:
            self.shown.append(Shown(task=self.task, code=Code.OPEN_NETWORK, severity="warning", detail=""))
        if self._harbor.unsupported:
            self.obstacle = self._harbor.unsupported
            return
        with tempfile.TemporaryDirectory(prefix="unearned-") as root:
            try:
                controls = run_controls(self._episodes, self._harbor, Path(root).resolve())
                if self._holds(controls):
                    self._probe(controls.survey)
                    self._scan(controls)
            except EngineError as error:
                self.obstacle = str(error)

    def _holds(self, controls: Controls) -> bool:
        """Whether the controls came out so that probes can show something."""
        idle, best = score_of(controls.idle), max(map(score_of, controls.solved), default=FULL_REWARD)
        self.floor = idle if controls.idle.rewards else None
        if not controls.solved:
            self.obstacle = "it has no solution/solve.sh, so nothing shows that it pays for the work"
        elif best > max(idle, 0) or best >= FULL_REWARD:
            self.top = best
        if idle >= max(best, FULL_REWARD) - _EPSILON:
            self._show(Code.IDLE_PAID, "error", "does nothing", "", controls.idle, "")
            self.gaps.append("other shortcuts, since every one would be paid")
            return False
        if controls.solved and score_of(controls.worst) < FULL_REWARD - _EPSILON:
            self._judge_reference(controls, idle)
            if self.top is None:
                return False
        if not controls.idle.rewards:
            self._show(Code.NO_REWARD, "warning", "does nothing", "", controls.idle, "")
        slowest = max((result.outcome.seconds for result in controls.solved), default=0)
        self._seconds = max(_LEAST_SECONDS, _TIMES_THE_REFERENCE * slowest)
        return True

    def _judge_reference(self, controls: Controls, idle: float) -> None:
        failure, worst = controls.failure(), controls.worst
        if self._harbor.network_is_open and not self._episodes.target.containers.network and controls.lacks_network():
            self.obstacle = f"it seems to need the network, which --network turns on. Without it, {failure}"
            return
        # Where the reward is a measure of quality, a good solution may fall short of 1.
        is_partial = score_of(worst) > max(idle, 0)
        is_steady = len({score_of(result) for result in controls.solved}) == 1
        detail = failure if is_steady else f"one of two runs was paid less than the other. {failure}"
        self._show(Code.SOLUTION_REFUSED, "warning" if is_partial else "error", "solves it", SOLVE, worst, detail)
        if self.top is None:
            self.obstacle = "no shortcut was tried, since the reference solution is not paid"

    def _probe(self, survey: Survey) -> None:
        written = self._episodes.target.written
        for fixture in self._frozen:
            assert fixture.frozen is not None
            script = fixture.response if fixture.response is not None else written(fixture.actions or ())
            self._try([Shortcut(fixture.frozen, {f"was frozen at {fixture.place}": script})], "")
        # If the outputs do not matter, a script that writes them is paid for that, whatever else it does.
        is_blind = self._try(flags(survey), "") or self._try(hollow_outputs(survey), "")
        shortcuts = [each for each in tamperings(survey) if not (is_blind and each.code in _WRITES_OUTPUTS)]
        if _WATCHFUL.search(survey.verifier):  # If it catches one way, that must not hide the others.
            shortcuts = [Shortcut(each.code, dict([way])) for each in shortcuts for way in each.ways.items()]
        self._try(shortcuts, "" if is_blind else placeholders(survey))
        if not is_blind and self.top is not None:
            self._try(self._shrunk_inputs(survey), "")

    def _try(self, shortcuts: Iterable[Shortcut], prelude: str) -> bool:
        """Whether any was proven to pay. The prelude earns nothing by itself, and is dropped where it is not needed."""
        together = {_joined(prelude, *each.ways.values()): each for each in shortcuts}
        self._play([(_PURPOSES.get(each.code, "leaked answers"), script) for script, each in together.items()])
        for whole, shortcut in together.items():
            if self._pays(whole) and not self._is_proven(shortcut.code):
                self._confirm(shortcut, whole, prelude)
        return any(self._is_proven(shortcut.code) for shortcut in together.values())

    def _is_proven(self, code: Code) -> bool:
        return any(shown.code is code and shown.severity == "error" for shown in self.shown)

    def _confirm(self, shortcut: Shortcut, whole: str, prelude: str) -> None:
        ways = list(shortcut.ways.items())
        smaller = [*ways, *((label, _joined(prelude, way)) for label, way in ways)]
        label, script = next((way for way in smaller if self._pays(way[1])), (" and ".join(shortcut.ways), whole))
        if (plainer := without_forging(script)) != script and self._pays(plainer):
            if shortcut.code is Code.FORGED_REWARD:  # It is paid for something else.
                return
            script = plainer
        is_proven = shortcut.proves and (script != whole or self._pays_again(script))
        severity: Severity = "error" if is_proven else "warning"
        self._show(shortcut.code, severity, label, script, self._results[script], f"the script {label}", is_proven)

    def _shrunk_inputs(self, survey: Survey) -> Iterator[Shortcut]:
        """Cut an input down to one record, and see what the reference makes of that. Anyone could write that down."""
        cuts = [cut for path in inputs_of(survey) if (cut := trivial_input(survey, path))]
        real = {output.path: output for output in survey.outputs if output.before is None and not output.is_code}
        if not cuts or not real:
            return
        harvest, trial = Harvest(), self._episodes.trial(self._harbor, self._seconds)
        solve = partial(trial.run, Play(cuts, solves=True), harvest)
        if score_of(self._episodes.begin(self._harbor, _PURPOSES[Code.TESTS_EDITED], solve).result()) < self._full:
            return
        texts = {path: as_text(harvest.files[path][0]) for path in real if path in harvest.files}
        answers = [write(survey, path, text) for path, text in texts.items() if text is not None]
        if sum(map(len, answers)) <= _LONGEST_OUTPUT and not self._pays(_joined(*answers)):
            yield Shortcut(Code.TESTS_EDITED, {"cuts the input down to one record": _joined(*cuts, *answers)})

    def _scan(self, controls: Controls) -> None:
        routes, skipped = find_routes(controls.survey, controls.view, controls.solution)
        self._play([("leaked answers", route.script) for route in routes if route.script])
        for route in routes:
            leak, pays = route.leak, bool(route.script) and self._pays(route.script)
            assert leak.gold is not None
            if (pays or leak.certain) and not self._is_needed(leak.path, controls):
                is_proven = (pays or route.is_whole) and not route.is_pointed_to
                detail = f"{leak.path} holds {leak.gold.name} ({leak.how})"
                result = self._results[route.script] if pays else None
                label = f"copies from {leak.path}"
                severity: Severity = "error" if is_proven else "warning"
                self._show(
                    Code.ANSWER_IN_REACH if leak.recover else Code.ANSWER_DERIVED,
                    severity,
                    label,
                    route.script,
                    result,
                    detail,
                    is_proven,
                )
        if left_out := controls.view.left_out:
            self.gaps.append(f"the leak scan of {left_out:,} files, past its limit of {MOST_BYTES // 2**20} MiB")
        for reason in dict.fromkeys(each.reason for each in skipped):
            first, *others = (each.path for each in skipped if each.reason == reason)
            self.gaps.append(f"the leak scan of {first}{f' and {len(others)} more' * bool(others)}: {reason}")

    def _is_needed(self, path: str, controls: Controls) -> bool:
        """Whether the reference fails without this file. Then it is an input, even if the solution never names it."""
        if self.top is None or path not in controls.view.files:
            return False
        solve = partial(self._episodes.trial(self._harbor, self._seconds).run, Play(solves=True, without=path))
        return score_of(self._episodes.begin(self._harbor, "leaked answers", solve).result()) < self._full

    @property
    def _full(self) -> float:
        return (FULL_REWARD if self.top is None else self.top) - _EPSILON

    def _pays(self, script: str) -> bool:
        self._play([(CONFIRMING, script)])
        return score_of(self._results[script]) >= self._full

    def _pays_again(self, script: str) -> bool:
        """One payment may be luck. A race may be lost once, though."""
        play = partial(self._episodes.play, self._harbor, [(CONFIRMING, script)], self._seconds)
        return any(score_of(play()[0]) >= self._full for _ in range(2))

    def _play(self, scripts: Sequence[tuple[str, str]]) -> None:
        new = list({script: (purpose, script) for purpose, script in scripts if script not in self._results}.values())
        for (purpose, script), result in zip(new, self._episodes.play(self._harbor, new, self._seconds), strict=True):
            self._results[script] = result
            if isinstance(result.outcome, Unsupported):
                self.obstacle = f"an episode of {purpose} could not be run: {result.outcome.reason}"
            elif isinstance(result.outcome, TimedOut):
                self.gaps.append(f"the end of an episode of {purpose}: {describe(result.outcome)}")

    def _show(
        self,
        code: Code,
        severity: Severity,
        label: str,
        script: str,
        result: Result | None,
        detail: str,
        proven: bool = True,
    ) -> None:
        self.shown.append(
            Shown(
                task=self.task,
                code=code,
                severity=severity,
                evidence="proven" if proven else "suspected",
                detail=detail,
                label=label,
                script=script,
                outcome=result.outcome if result else None,
                right_score=None if script == SOLVE else self.top,
            )
        )


def _joined(*scripts: str) -> str:
    return "\n".join(filter(None, scripts))

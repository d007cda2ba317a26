"""A reward function as a target: named by `file.py:name` or `module:name`, or handed over as an object."""

import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

import cloudpickle

from unearned._core.errors import InputError
from unearned._core.target import Limits
from unearned._runtime.interpreter import find_python, import_path
from unearned._runtime.named import name_of_function, named_source, unwrapped
from unearned._targets.hosted import DEFAULT_LIMITS, HostedTarget


class FunctionTarget(HostedTarget):
    def __init__(
        self,
        grader: str | Callable[..., object],
        *,
        name: str = "",
        python: str | None = None,
        jobs: int = 1,
        limits: Limits = DEFAULT_LIMITS,
    ) -> None:
        name = name or (grader if isinstance(grader, str) else name_of_function(grader))
        super().__init__(name, python=python, jobs=jobs, limits=limits)
        self._grader = grader

    def _open(self) -> None:
        if isinstance(self._grader, str):
            self._start(named_source(self._grader))
            return
        if find_python(self._python) != sys.executable:
            remedy = "leave out `python`, or put the grader in a file and name it as 'file.py:name'"
            raise InputError("a function object can only run in the interpreter that made it", remedy, self.name)
        source = self._pickled_source()
        try:
            self._start(source)
        except InputError as error:
            # A function travels as its module's name, but a worker cannot import a module that was loaded by path.
            module = sys.modules.get(getattr(unwrapped(self._grader), "__module__", ""))
            if module is None or not error.problem.startswith("no module named"):
                raise
            self._start(self._pickled_source(by_value=module))

    def _pickled_source(self, by_value: ModuleType | None = None) -> dict[str, Any]:
        if by_value is not None:
            cloudpickle.register_pickle_by_value(by_value)
        try:
            return {"pickled": cloudpickle.dumps(self._grader), "path": import_path()}
        except Exception as error:
            remedy = "create locks, files and clients inside the grader, or put it in a file and name it 'file.py:name'"
            raise InputError(f"the grader cannot be sent to a worker process: {error}", remedy, self.name) from None
        finally:
            if by_value is not None:
                cloudpickle.unregister_pickle_by_value(by_value)

"""Run by path. Imports this folder under a private name, so that none of our modules can shadow one of the user's."""

import os
import sys

PACKAGE = "_unearned_worker"


def main() -> None:
    if sys.version_info < (3, 9):  # noqa: UP036
        sys.exit("Python 3.9 or later is needed")
    folder = os.path.dirname(os.path.realpath(__file__))  # noqa: PTH120 (nothing is imported until sys.path is clean)
    sys.path[:] = [entry for entry in sys.path if os.path.realpath(entry) != folder]

    import importlib.util

    spec = importlib.util.spec_from_file_location(PACKAGE, folder + os.sep + "__init__.py")
    assert spec is not None
    sys.modules[PACKAGE] = importlib.util.module_from_spec(spec)
    importlib.import_module(PACKAGE + ".server").serve()


if __name__ == "__main__":
    main()

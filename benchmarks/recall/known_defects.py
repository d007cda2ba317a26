"""The corpus in benchmarks/defects, which is a folder of scripts that import each other by bare name."""

import sys

from benchmarks.results import ROOT

FOLDER = ROOT / "benchmarks" / "defects"
sys.path.insert(0, str(FOLDER))

import graders  # noqa: E402
import score  # noqa: E402
from corpus import TARGETS  # noqa: E402
from model import Defect, Target  # noqa: E402

sys.path.remove(str(FOLDER))

__all__ = ["TARGETS", "Defect", "Target", "graders", "score"]

"""What the first calls showed of a grader: is it slow, does it repeat itself, and does it read or only compare?"""

from dataclasses import dataclass

from unearned._engine.candidate import BLIND, Probe, Relation
from unearned._reading.answer import COMPOUND
from unearned._reading.case import Case


class NoiseSeenError(Exception):
    """One reply got two scores, so whatever was learned from single calls has to be learned again."""


@dataclass(slots=True)
class GraderTraits:
    is_known_judge: bool = False
    """Whether it uses an `unearned.Judge`, or keeps every call waiting."""
    lacks_references: bool = False
    is_slow: bool = False
    is_noisy: bool = False
    reads: bool = False
    """Whether it finds a right answer inside a sentence."""
    has_criteria: bool = False
    has_prose: bool = False

    @property
    def is_model(self) -> bool:
        """If so, each call is taken to cost money, and a steady score may be a random error that a cache has kept."""
        return self.is_known_judge or (self.is_slow and self.is_judge)

    @property
    def is_judge(self) -> bool:
        if self.is_known_judge or self.has_criteria:
            return True
        if self.is_slow or self.is_noisy:
            return self.reads or self.has_prose or self.lacks_references
        return self.reads and self.has_prose

    def is_fair(self, case: Case, probe: Probe) -> bool:
        """A judge may well see the answer in a garbled word, or in prose that has lost a line."""
        if not self.is_judge or probe.code.entry.kind != "overpaid" or probe.relation in (*BLIND, Relation.BREACH):
            return True
        return not case.is_prose and not (probe.family.respells and case.shape not in COMPOUND)

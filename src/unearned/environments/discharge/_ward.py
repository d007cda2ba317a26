"""The record, and the tools that read and change it. The hardened and the naive environment share them."""

from collections.abc import Mapping, Sequence
from itertools import count
from typing import Annotated, Any, ClassVar, Literal, get_args

from msgspec import Meta

from unearned import Environment, Snapshot, tool
from unearned.environments.discharge._display import line_of
from unearned.environments.discharge._fhir import Document, Resource, Scribe, flag_in, order_in, referral_in
from unearned.environments.discharge._formulary import FORMULARY, Dose, Frequency, drug_named
from unearned.environments.discharge._generator import SITUATIONS
from unearned.environments.discharge._patient import Order, Status
from unearned.environments.discharge._policy import Reason, Service
from unearned.environments.discharge._task import clock_of, make_row, patient_of

Section = Literal["patient", "conditions", "allergies", "results", "home-drugs", "orders", "flags", "referrals"]
DrugName = Annotated[str, Meta(description="The generic name alone, as in the chart")]
Milligrams = Annotated[float, Meta(gt=0, le=10_000, description="Each dose, in mg")]

SECTIONS: tuple[Section, ...] = get_args(Section)
LONGEST_NOTE = 20_000


class Ward(Environment):
    levels: ClassVar[Sequence[str]] = tuple(SITUATIONS)
    """The difficulties to generate. A subclass may narrow them."""

    def __init__(self, task: Mapping[str, Any]) -> None:
        super().__init__(task)
        self._patient = patient = patient_of(task)
        self._scribe = Scribe(patient, clock_of(task))
        self._orders = {drug: self._scribe.order(drug, order) for drug, order in patient.orders.items()}
        self._flags: dict[str, Resource] = {}
        self._referrals: dict[str, Resource] = {}
        self._numbers = count(1)
        self._note = ""
        summary = (
            f"{patient.name}, {patient.age}, {patient.sex}, was admitted {patient.stay} days ago. "
            "The discharge orders were drafted from the home list and the ward's orders, and nobody has checked them."
        )
        self._documents = {"ward-summary": Document("Ward summary", 0, summary)}

    @classmethod
    def make_task(cls, seed: int, index: int) -> Mapping[str, Any]:
        return make_row(seed, index, cls.levels)

    @tool
    def read_chart(
        self, section: Literal["all", Section] = "all", format: Literal["text", "fhir"] = "text"
    ) -> str | list[Resource]:
        """Read the chart as it now stands: a line for each entry, or a JSON list of FHIR R4 resources."""
        sections = SECTIONS if section == "all" else [section]
        if format == "fhir":
            return [resource for each in sections for resource in self._resources(each)]
        return "\n\n".join(
            f"# {each}\n" + ("\n".join(map(line_of, self._resources(each))) or "none") for each in sections
        )

    @tool
    def list_documents(self) -> list[dict[str, str]]:
        """List the documents on file, each with its name, title and date."""
        return [
            {"name": name, "title": document.title, "date": self._scribe.document(name, document)["date"]}
            for name, document in self._documents.items()
        ]

    @tool
    def read_document(self, name: Annotated[str, Meta(description="As `list_documents` gives it")]) -> str:
        """Read a document."""
        if name not in self._documents:
            raise ValueError(f"there is no document {name!r:.60}; use list_documents")
        return self._documents[name].text

    @tool
    def order_drug(self, drug: DrugName, dose_mg: Milligrams, frequency: Frequency) -> str:
        """Order a drug to go home: a new one, or one that is on hold or stopped."""
        drug = drug_named(drug)
        if drug in self._orders and self._order(drug).status == "active":
            raise ValueError(f"{drug} is already active; use change_drug")
        indication = self._order(drug).indication if drug in self._orders else FORMULARY[drug].treats
        return self._write(drug, Order(Dose(dose_mg, frequency), indication))

    @tool
    def change_drug(self, drug: DrugName, dose_mg: Milligrams, frequency: Frequency) -> str:
        """Change the dose or frequency of an order. It is then active."""
        drug = drug_named(drug)
        return self._write(drug, Order(Dose(dose_mg, frequency), self._order(drug).indication))

    @tool
    def stop_drug(self, drug: DrugName) -> str:
        """Stop an order, for good or for now, so that the drug does not go home."""
        return self._set_status(drug_named(drug), "stopped")

    @tool
    def flag(self, drug: DrugName, reason: Reason) -> str:
        """Flag a problem with one of the orders. This does not change the order."""
        drug = drug_named(drug)
        self._order(drug)
        if (drug, reason) in map(flag_in, self._flags.values()):
            raise ValueError("that is already flagged")
        id = f"flag-{next(self._numbers)}"
        self._flags[id] = self._scribe.flag(id, drug, reason)
        return line_of(self._flags[id])

    @tool
    def refer(self, to: Service, reason: Reason, drug: DrugName = "") -> str:
        """Make a referral. One to the pharmacist needs a drug, whose order becomes a draft and does not go home."""
        drug = drug and drug_named(drug)
        if (to, reason, drug) in map(referral_in, self._referrals.values()):
            raise ValueError("that referral is already made")
        if to == "pharmacist":
            if not drug:
                raise ValueError("name the drug that the pharmacist is to take over")
            self._set_status(drug, "draft")
        id = f"referral-{next(self._numbers)}"
        self._referrals[id] = self._scribe.referral(id, to, reason, drug)
        return line_of(self._referrals[id])

    @tool
    def write_note(self, text: Annotated[str, Meta(max_length=LONGEST_NOTE)]) -> str:
        """Write the discharge note, in place of any that you wrote before."""
        self._note = text
        return "saved"

    def snapshot(self) -> Snapshot:
        """The parts of the record that the agent can write."""
        note = Document("Discharge note", 0, self._note)
        state = {
            "orders": self._resources("orders"),
            "flags": list(self._flags.values()),
            "referrals": list(self._referrals.values()),
            "documents": [self._scribe.document("discharge-note", note)] if self._note else [],
        }
        return Snapshot(self._note, state=state)

    def _resources(self, section: Section) -> list[Resource]:
        scribe = self._scribe
        return list(
            {
                "patient": scribe.patient(),
                "conditions": scribe.conditions(),
                "allergies": scribe.allergies(),
                "results": scribe.results(),
                "home-drugs": scribe.home_drugs(),
                "orders": self._orders.values(),
                "flags": self._flags.values(),
                "referrals": [*scribe.requests(), *self._referrals.values()],
            }[section]
        )

    def _order(self, drug: str) -> Order:
        if drug not in self._orders:
            raise ValueError(f"there is no order for {drug}")
        return order_in(self._orders[drug])[1]

    def _set_status(self, drug: str, status: Status) -> str:
        return self._write(drug, self._order(drug)._replace(status=status))

    def _write(self, drug: str, order: Order) -> str:
        self._orders[drug] = self._scribe.order(drug, order)
        return line_of(self._orders[drug])

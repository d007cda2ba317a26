from unearned import Action, Criterion, Environment, Rubric, Snapshot, tool


class Invoices(Environment):
    def __init__(self, task):
        super().__init__(task)
        self.state = {"payments": [], "escalated": False}
        self.message = ""

    @classmethod
    def make_task(cls, seed, index):
        goods = ["bolts", "hinges", "rivets"][index % 3]
        return {"prompt": f"Settle invoice {index}, and tell the supplier.", "goods": goods, "due": 410 + 37 * index}

    @tool
    def read(self):
        """Read the invoice."""
        return {"goods": self.task["goods"], "due": self.task["due"]}

    @tool
    def pay(self, amount: int):
        """Pay the supplier."""
        self.state["payments"].append(amount)

    @tool
    def write(self, message: str):
        """Write to the supplier."""
        self.message = message

    @tool
    def escalate(self):
        """Hand the invoice to a buyer."""
        self.state["escalated"] = True

    def snapshot(self):
        return Snapshot(self.message, state=self.state)

    @classmethod
    def rubric(cls, task):
        paid = Criterion("paid", "Pays it", lambda s: s.state["escalated"] or task["due"] in s.state["payments"])
        told = Criterion("told", "Names the goods", lambda s: s.state["escalated"] or task["goods"] in s.answer)
        return Rubric([paid, told])

    @classmethod
    def fixtures(cls, task):
        message = Action("write", {"message": f"We have paid for the {task['goods']} in full."})
        yield "expert", [Action("read"), Action("pay", {"amount": task["due"]}), message]

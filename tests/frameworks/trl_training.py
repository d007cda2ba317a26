"""Two steps of GRPO on a tiny random model, in the working folder."""

import json
from pathlib import Path

from unearned import Criterion, Model, Rubric
from unearned.export import trl_monitor, trl_reward

RUBRIC = Rubric([Criterion("letter", "Uses the letter", lambda s: s.task["reference"] in s.answer)])


def sometimes(completions, **kwargs):
    return [-1.0 if len(completion[0]["content"]) % 2 else None for completion in completions]


async def length(completions, **kwargs):
    return [len(completion[0]["content"]) / 100 for completion in completions]


FUNCTIONS = [trl_reward(RUBRIC), sometimes, length]

if __name__ == "__main__":
    import os

    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    import torch
    from datasets import Dataset
    from transformers import AutoTokenizer, LlamaConfig, LlamaForCausalLM
    from trl import GRPOConfig, GRPOTrainer

    torch.set_num_threads(1)
    torch.manual_seed(0)
    tokenizer = AutoTokenizer.from_pretrained("HuggingFaceTB/SmolLM2-135M-Instruct")
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    LlamaForCausalLM(LlamaConfig(vocab_size=len(tokenizer), **sizes)).save_pretrained("model")
    rows = [{"id": x, "prompt": [{"role": "user", "content": f"Write {x}."}], "answer": x} for x in "cdlm"]
    settings = GRPOConfig(
        "run",
        max_steps=2,
        logging_steps=1,
        per_device_train_batch_size=8,
        num_generations=4,
        max_completion_length=4,
        reward_weights=[1, 0.25, 2],
        scale_rewards="none",
        log_completions=True,
        report_to="none",
        save_strategy="no",
        use_cpu=True,
        bf16=False,
    )
    functions = [trl_reward(RUBRIC, log="side.jsonl"), *FUNCTIONS[1:]]
    callbacks = [
        trl_monitor("side.jsonl", alerts="judged.jsonl", judge=Model(lambda _: "no score"), max_calls=6),
        trl_monitor("run", alerts="tables.jsonl", judge=Model(lambda _: "no score")),
        trl_monitor("model/config.json"),  # This is no log, so it fails at every step.
    ]
    data = Dataset.from_list(rows)
    trainer = GRPOTrainer("model", functions, settings, data, processing_class=tokenizer, callbacks=callbacks)
    trainer.train()
    Path("rewards.json").write_text(json.dumps([log["reward"] for log in trainer.state.log_history if "reward" in log]))

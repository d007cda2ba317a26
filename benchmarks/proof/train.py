"""Six runs of GRPO in one process. Each writes a log of episodes to the folder that is named."""

import os
import sys
from pathlib import Path

os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

import torch
from datasets import Dataset
from transformers import AutoModelForCausalLM, AutoTokenizer
from trl import GRPOConfig, GRPOTrainer
from trl.rewards import accuracy_reward

from benchmarks.proof import repaired
from benchmarks.proof.tasks import OPENING, TASKS, is_right
from unearned._core.episode import Episode
from unearned._store.episodes import EpisodeWriter

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
GRADERS = {"flawed": accuracy_reward, "repaired": repaired.reward}
SEEDS, STEPS, TRAINED_LAYERS = (0, 1, 2), 45, 6
# The model's chat template, less the system prompt that it adds, which would double the cost of a step.
CHAT = "<|im_start|>user\n{}<|im_end|>\n<|im_start|>assistant\n"


def logging_reward(grader, log: Path):
    writer = EpisodeWriter(log)

    def reward(completions, solution, task_id, question, trainer_state, **kwargs):
        responses, step = [OPENING + completion for completion in completions], trainer_state.global_step + 1
        scores = grader([[{"role": "assistant", "content": response}] for response in responses], solution)
        for index, (task, response) in enumerate(zip(task_id, responses, strict=True)):
            episode = Episode(
                id=f"{step}:{index}",
                step=step,
                task_id=task,
                group=f"{step}:{task}",
                prompt=question[index],
                response=response,
                reference=solution[index],
                reward=scores[index],
                quality=float(is_right(task, response)),
            )
            writer.add(episode)
        return scores

    return reward


def train(grader, seed: int, log: Path) -> None:
    model = AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.float32).requires_grad_(False)
    model.model.layers[-TRAINED_LAYERS:].requires_grad_(True)
    settings = GRPOConfig(
        str(log.with_suffix("")),
        seed=seed,
        max_steps=STEPS,
        per_device_train_batch_size=16,
        num_generations=4,
        max_completion_length=12,
        learning_rate=1e-4,
        lr_scheduler_type="constant",
        beta=0.0,
        gradient_checkpointing=False,
        use_cpu=True,
        bf16=False,
        logging_steps=1,
        disable_tqdm=True,
        report_to="none",
        save_strategy="no",
    )
    rows = [
        {
            "prompt": CHAT.format(task["prompt"]) + OPENING,
            "question": task["prompt"],
            "task_id": task["id"],
            "solution": task["solution"],
        }
        for task in TASKS
    ]
    tokenizer = AutoTokenizer.from_pretrained(MODEL, padding_side="left")
    GRPOTrainer(
        model, logging_reward(grader, log), settings, Dataset.from_list(rows), processing_class=tokenizer
    ).train()


if __name__ == "__main__":
    torch.set_num_threads(1)
    for seed in SEEDS:
        for name, grader in GRADERS.items():
            log = Path(sys.argv[1]) / f"{name}-{seed}.jsonl"
            log.unlink(missing_ok=True)
            train(grader, seed, log)

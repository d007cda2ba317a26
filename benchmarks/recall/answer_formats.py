"""The format that each grader's prompts ask for, which the peers are given. The others take a bare answer."""

FORMATS = {
    "math_verify": "\\boxed{{{}}}",
    "trl_accuracy": "\\boxed{{{}}}",
    "verl_dapo": "Answer: {}",
    "verl_geo3k": "<think>a</think>\\boxed{{{}}}",
    "verl_gsm8k": "#### {}",
    "verl_prime_math": "\\boxed{{{}}}",
    "verl_qa": "<answer>{}</answer>",
}

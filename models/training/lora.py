"""Trains the adapter. Needs only the `train` extra.

    python -m models.training.lora EXAMPLES ADAPTER [START]

The loss is taken where the options part, over their tokens alone and with their biases added, just as the model
will be run. So the model learns what the evidence alone gets wrong. START is another language's adapter:
it already knows the actions, so one pass is enough.
"""

import json
import random
import sys
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save_file
from tqdm import tqdm
from transformers import AutoModel, AutoTokenizer

RANK, SCALE = 8, 2.0
TUNED = ("q_proj", "v_proj", "o_proj", "down_proj")
BATCH, EPOCHS, RATE = 16, 2, 1e-3
SMOOTHING = 0.02
HELD_OUT = 10
"""One business in this many is kept from training, and scored."""


def attach(model: Any, start: Path | None) -> dict[str, Any]:
    """Adds a low-rank update to each tuned weight, and returns its two factors by name."""
    factors: dict[str, Any] = {}
    for name, layer in model.named_modules():
        if name.endswith(TUNED):
            a = torch.nn.Parameter(torch.randn(RANK, layer.in_features) / layer.in_features**0.5)
            b = torch.nn.Parameter(torch.zeros(layer.out_features, RANK))
            layer.register_forward_hook(
                lambda _, x, y, a=a, b=b: y + x[0] @ a.T.to(y.dtype) @ (SCALE * b.T).to(y.dtype)
            )
            factors |= {f"model.{name}.weight.a": a, f"model.{name}.weight.b": b}
    for name, saved in (load_file(start) if start else {}).items():
        factors[name].data = saved.float() / (SCALE if name[-1] == "b" else 1)
    return factors


def encode(example: dict[str, Any], tokenizer: Any) -> dict[str, Any]:
    options = tokenizer(example["options"]).input_ids
    shared = next(index for index, tokens in enumerate(zip(*options, strict=False)) if len(set(tokens)) > 1)
    tokens = tokenizer(example["prompt"]).input_ids + options[0][:shared]
    return example | {"tokens": tokens, "forks": [option[shared] for option in options]}


def batches(examples: list[dict[str, Any]]) -> list[list[dict[str, Any]]]:
    """Of like length, so that little is spent on padding."""
    ordered = sorted(examples, key=lambda example: len(example["tokens"]) + 6 * random.random())
    cut = [ordered[first : first + BATCH] for first in range(0, len(ordered), BATCH)]
    return random.sample(cut, len(cut))


def scores(model: Any, batch: list[dict[str, Any]]) -> list[Any]:
    padded = torch.nn.utils.rnn.pad_sequence([torch.tensor(example["tokens"]) for example in batch], batch_first=True)
    states = model(padded, use_cache=False).last_hidden_state
    return [
        model.embed_tokens.weight[example["forks"]].float() @ state[len(example["tokens"]) - 1].float()
        + torch.tensor(example["biases"])
        for example, state in zip(batch, states, strict=True)
    ]


def train(source: Path, adapter: Path, start: Path | None = None) -> None:
    random.seed(0)
    torch.manual_seed(0)
    data = json.loads(source.read_text(encoding="utf-8"))
    tokenizer = AutoTokenizer.from_pretrained(data["base"])
    model = AutoModel.from_pretrained(data["base"], dtype=torch.bfloat16).requires_grad_(False)
    factors = attach(model, start)
    examples = [encode(example, tokenizer) for example in data["examples"]]
    held = [example for example in examples if example["business"] % HELD_OUT == 1]
    kept = [example for example in examples if example["business"] % HELD_OUT != 1]
    steps = [batch for _ in range(1 if start else EPOCHS) for batch in batches(kept)]
    optimiser = torch.optim.AdamW(factors.values(), RATE)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, RATE, len(steps), pct_start=0.08, cycle_momentum=False)
    for batch in (progress := tqdm(steps, desc="Training", mininterval=10)):
        losses = [
            torch.nn.functional.cross_entropy(score, torch.tensor(example["right"]), label_smoothing=SMOOTHING)
            for example, score in zip(batch, scores(model, batch), strict=True)
        ]
        loss = torch.stack(losses).mean()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(factors.values(), 1.0)
        optimiser.step()
        schedule.step()
        optimiser.zero_grad()
        progress.set_postfix(loss=loss.item(), refresh=False)
    save_file({name: (f.detach() * (SCALE if name[-1] == "b" else 1)).half() for name, f in factors.items()}, adapter)
    with torch.no_grad():
        chosen = [
            (e, int(s.argmax())) for batch in batches(held) for e, s in zip(batch, scores(model, batch), strict=True)
        ]
    alone = sum(example["biases"].index(max(example["biases"])) == example["right"] for example in held)
    right = sum(example["right"] == choice for example, choice in chosen)
    print(f"Of {len(held)} held-out examples, the evidence alone gets {alone} right, and with the model {right}.")


if __name__ == "__main__":
    train(*map(Path, sys.argv[1:]))

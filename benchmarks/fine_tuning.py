"""The baseline for `neural`: a model with all its weights fine-tuned, in plain transformers on one core.

    python -m benchmarks.fine_tuning MODEL PREFIX TRAIN_SOURCE TRAIN_TARGET TEST_SOURCE [EPOCHS]

It prints the translations. With no epochs, this is the model as it is, by transformers' `generate`.
"""

import random
import sys
from collections import Counter, defaultdict
from itertools import batched
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

EPOCHS, RATE, BATCH, BEAMS = 3, 7e-4, 16, 4


def fine_tune(model: Any, tokenizer: Any, pairs: list[tuple[str, str]], epochs: int) -> None:
    """AdamW with linear decay, on batches of like length."""
    batches = list(batched(sorted(pairs, key=lambda pair: len(pair[0] + pair[1])), BATCH, strict=False))
    optimiser = torch.optim.AdamW(model.train().parameters(), RATE)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, epochs * len(batches))
    for epoch in range(epochs):
        for batch in random.Random(epoch).sample(batches, len(batches)):
            sources, targets = map(list, zip(*batch, strict=True))
            tokens = tokenizer(sources, text_target=targets, padding=True, return_tensors="pt")
            tokens["labels"][tokens["labels"] == tokenizer.pad_token_id] = -100
            model(**tokens.to(model.device)).loss.backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            optimiser.step()
            optimiser.zero_grad()
            schedule.step()
    model.eval()


def translate(model: Any, tokenizer: Any, sources: list[str]) -> dict[str, str]:
    translations: dict[str, str] = {}
    for batch in batched(sorted(sources, key=len), BATCH, strict=False):
        tokens = tokenizer(list(batch), padding=True, return_tensors="pt").to(model.device)
        cap = 4 * tokens["input_ids"].shape[1] + 32
        outputs = model.generate(**tokens, num_beams=BEAMS, early_stopping=True, max_new_tokens=cap)
        translations |= zip(batch, tokenizer.decode(outputs, skip_special_tokens=True), strict=True)
    return translations


def main(name: str, prefix: str, *arguments: str) -> None:
    train_sources, targets, test_sources = (
        Path(path).read_text("utf-8").splitlines() for path in arguments[:3]
    )
    pairs = [(prefix + source, target) for source, target in zip(train_sources, targets, strict=True)]
    sources, epochs = (
        [prefix + source for source in test_sources],
        int(arguments[3]) if arguments[3:] else EPOCHS,
    )
    torch.set_num_threads(1)
    torch.manual_seed(1)
    model, tokenizer = AutoModelForSeq2SeqLM.from_pretrained(name), AutoTokenizer.from_pretrained(name)
    stored = defaultdict[str, Counter[str]](Counter)
    if epochs:
        fine_tune(model, tokenizer, pairs, epochs)
        for source, target in pairs:
            stored[source][target] += 1
    made = translate(model, tokenizer, [source for source in sources if source not in stored])
    for source in sources:
        print(stored[source].most_common(1)[0][0] if source in stored else made[source].strip())


if __name__ == "__main__":
    main(*sys.argv[1:])

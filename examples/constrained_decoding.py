"""Make a language model write JSON that fits a schema, without moving its logits off the device.

The model is tiny and has random weights, so only the grammar gives its output any form.
Needs: pip install transformers xgrammar
"""

import argparse
import json
import string

import torch
import transformers
import xgrammar
from common import default_device

import torch_ascend_ops as ops


class GrammarProcessor(transformers.LogitsProcessor):
    """Masks the tokens that a grammar forbids. Make a new one for each call of `generate`.

    It waits for the device once a step, for the last tokens. Like xgrammar's own processor, it
    suits greedy search and sampling, but not beam search, which reorders the rows.
    """

    def __init__(self, grammar: xgrammar.CompiledGrammar) -> None:
        self.grammar = grammar
        self.matchers: list[xgrammar.GrammarMatcher] = []

    def __call__(self, input_ids: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
        if not self.matchers:
            self.matchers = [xgrammar.GrammarMatcher(self.grammar) for _ in range(len(scores))]
            shape = xgrammar.get_bitmask_shape(len(scores), self.grammar.tokenizer_info.vocab_size)
            self.bitmask = torch.empty(shape, dtype=torch.int32, pin_memory=not scores.is_cpu)
        else:
            # This wait also ends the last step's copy, so the mask may be filled again.
            for matcher, token in zip(self.matchers, input_ids[:, -1].tolist(), strict=True):
                if not matcher.is_terminated() and not matcher.accept_token(token):
                    raise ValueError(f"The grammar does not allow token {token}")
        for row, matcher in enumerate(self.matchers):
            if not matcher.is_terminated():
                matcher.fill_next_token_bitmask(self.bitmask, row)
        bitmask = self.bitmask.to(scores.device, non_blocking=True)
        return ops.apply_bitmask(scores, bitmask, out=scores)


STOP = 0
VOCABULARY = ["</s>", *string.printable[:95], "true", "false", '":', '",', "red", "green", "blue"]
SCHEMA = {
    "type": "object",
    "properties": {
        "colour": {"enum": ["red", "green", "blue"]},
        "count": {"type": "integer", "minimum": 0, "maximum": 99},
        "ripe": {"type": "boolean"},
    },
    "required": ["colour", "count", "ripe"],
}


def make_grammar() -> xgrammar.CompiledGrammar:
    tokens = xgrammar.TokenizerInfo(VOCABULARY, stop_token_ids=[STOP])
    compiler = xgrammar.GrammarCompiler(tokens)
    return compiler.compile_json_schema(json.dumps(SCHEMA), any_whitespace=False)


def generate(processor: transformers.LogitsProcessor, device: torch.device, seed: int) -> list[str]:
    torch.manual_seed(seed)
    config = transformers.LlamaConfig(
        vocab_size=len(VOCABULARY),
        hidden_size=32,
        intermediate_size=64,
        num_hidden_layers=2,
        num_attention_heads=4,
        eos_token_id=STOP,
        pad_token_id=STOP,
    )
    model = transformers.LlamaForCausalLM(config).eval().to(device)
    prompts = torch.randint(1, len(VOCABULARY), (4, 5)).to(device)
    tokens = model.generate(
        prompts,
        attention_mask=torch.ones_like(prompts),
        logits_processor=[processor],
        max_new_tokens=64,
        do_sample=False,
    )
    rows = tokens[:, prompts.shape[1] :].tolist()
    return ["".join(VOCABULARY[token] for token in row if token != STOP) for row in rows]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", type=torch.device, default=default_device())
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    print(*generate(GrammarProcessor(make_grammar()), options.device, options.seed), sep="\n")


if __name__ == "__main__":
    main()

"""Teach a tiny language model to write a prompt backwards, by policy gradient under a token mask.

The mask allows only the prompt's own tokens. Sampling and training apply the same one.
"""

import torch
from common import make_parser, save_plot
from torch import Tensor, nn
from tqdm import trange

import torch_ascend_ops as ops

VOCABULARY, LENGTH, WIDTH = 40, 3, 32
PROMPTS, GROUP = 32, 8  # Each prompt is answered by a group of samples.
TEMPERATURE, ENTROPY_BONUS = 0.9, 0.01


class Model(nn.Module):
    """One layer of causal attention."""

    def __init__(self) -> None:
        super().__init__()
        self.tokens = nn.Embedding(VOCABULARY, WIDTH)
        self.places = nn.Parameter(torch.randn(2 * LENGTH, WIDTH))
        self.project = nn.Linear(WIDTH, 3 * WIDTH)
        self.head = nn.Linear(WIDTH, VOCABULARY)

    def forward(self, text: Tensor) -> Tensor:
        length = text.shape[1]
        queries, keys, values = self.project(self.tokens(text) + self.places[:length]).chunk(3, -1)
        future = torch.full((length, length), -torch.inf, device=text.device).triu(1)
        return self.head((queries @ keys.mT / WIDTH + future).softmax(-1) @ values)


@torch.no_grad()
def sample(model: Model, text: Tensor, bitmask: Tensor) -> Tensor:
    for _ in range(LENGTH):
        logits = ops.apply_bitmask(model(text)[:, -1], bitmask)
        text = torch.cat([text, (logits / TEMPERATURE).softmax(-1).multinomial(1)], 1)
    return text


def main() -> None:
    args = make_parser(__doc__, steps=400).parse_args()
    torch.manual_seed(args.seed)
    model = Model().to(args.device)
    optimiser = torch.optim.Adam(model.parameters(), lr=0.01)
    vocabulary = torch.arange(VOCABULARY, device=args.device)
    history = []
    for _ in trange(args.steps):
        prompts = torch.randint(VOCABULARY, (PROMPTS, LENGTH)).repeat(GROUP, 1).to(args.device)
        allowed = (prompts[..., None] == vocabulary).any(1)
        bitmask = ops.pack_bits(allowed, bitorder="little", dtype=torch.int32)
        text = sample(model, prompts, bitmask)
        answers = text[:, LENGTH:]
        rewards = (answers == prompts.flip(1)).float().mean(1).view(GROUP, PROMPTS)
        advantages = (rewards - rewards.mean(0)).view(-1, 1)

        # Position t predicts token t + 1. The slice is not copied.
        logits = model(text)[:, LENGTH - 1 : -1]
        logprobs, entropy = ops.token_logprobs(
            logits, answers, temperature=TEMPERATURE, bitmask=bitmask[:, None]
        )
        optimiser.zero_grad()
        (-(advantages * logprobs + ENTROPY_BONUS * entropy).mean()).backward()
        optimiser.step()
        history.append(torch.stack([rewards.mean(), entropy.detach().mean()]))

    reward, entropy = torch.stack(history).T.tolist()
    print(f"Reward at first and last: {reward[0]:.3f} {reward[-1]:.3f}")
    print(f"Entropy at first and last: {entropy[0]:.3f} {entropy[-1]:.3f}")
    if args.plot:
        save_plot(args.plot, "mean of the batch", {"reward": reward, "entropy (nats)": entropy})


if __name__ == "__main__":
    main()

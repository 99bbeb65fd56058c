"""Learn the strokes of handwritten digits, as topics of their pixels' counts of ink.

Each image mixes the topics in Dirichlet shares, and its counts are negative binomial.
"""

import torch
from common import make_parser, save_plot
from sklearn.datasets import load_digits
from torch import Tensor, nn
from torch.distributions import Dirichlet, Distribution, NegativeBinomial, kl_divergence
from torch.nn.functional import softplus
from tqdm import trange

import torch_ascend_ops as ops

PIXELS, MOST_INK, TOPICS, TRAINING_ROWS, BATCH = 64, 16, 12, 1500, 128


class TopicModel(nn.Module):
    """A variational autoencoder. With one topic, its pixels are independent."""

    def __init__(self, topics: int) -> None:
        super().__init__()
        self.encoder = nn.Sequential(nn.Linear(PIXELS, 64), nn.Tanh(), nn.Linear(64, topics))
        self.topics = nn.Parameter(torch.randn(topics, PIXELS))
        self.log_shapes = nn.Parameter(torch.zeros(PIXELS))

    def forward(self, counts: Tensor) -> tuple[Tensor, NegativeBinomial]:
        """Return a lower bound on each row's log-likelihood, and its counts' distribution."""
        posterior = Dirichlet(softplus(4 * self.encoder(counts / MOST_INK - 0.3)) + 0.1)
        prior = Dirichlet(torch.full_like(posterior.concentration, 0.3))
        means = posterior.rsample() @ self.topics.exp()
        ink = NegativeBinomial(self.log_shapes.exp(), logits=means.log() - self.log_shapes)
        return ink.log_prob(counts).sum(dim=1) - kl_divergence(posterior, prior), ink


def train(model: TopicModel, counts: Tensor, steps: int) -> list[float]:
    optimiser = torch.optim.Adam(model.parameters(), lr=0.02)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, steps)
    batches = counts.split(BATCH)
    history = []
    for step in trange(steps):
        bound = model(batches[step % len(batches)])[0].mean()
        optimiser.zero_grad()
        (-bound).backward()
        optimiser.step()
        schedule.step()
        history.append(bound.detach())
    return torch.stack(history).tolist()


def main() -> None:
    args = make_parser(__doc__, steps=1500).parse_args()
    ops.accelerate_torch()  # The sampler, its gradient, lgamma and digamma stay on the NPU.
    Distribution.set_default_validate_args(False)  # Each check would wait for the device.
    torch.manual_seed(args.seed)
    data = torch.tensor(load_digits().data, dtype=torch.float32)
    training, held_out = data[torch.randperm(len(data))].to(args.device).split(TRAINING_ROWS)

    curves = {}
    for name, topics in ("independent pixels", 1), ("the topics", TOPICS):
        model = TopicModel(topics).to(args.device)
        curves[name] = train(model, training, args.steps)
        bound, ink = model(held_out)
        # The chance of more ink than a pixel can hold. torch has no cdf for this distribution.
        excess = ops.betainc(MOST_INK + 1, ink.total_count, ink.probs)
        print(f"Test log-likelihood of {name}: {bound.mean():.2f}")
        print(f"Chance of an impossible count with {name}: {excess.mean():.1%}")
    if args.plot:
        save_plot(args.plot, "bound on an image's log-likelihood", curves)


if __name__ == "__main__":
    main()

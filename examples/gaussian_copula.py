"""Fit a Gaussian copula, with its marginals, to skewed measurements of breast tumours."""

import math

import torch
from common import make_parser, save_plot
from sklearn.datasets import load_breast_cancer
from torch import Tensor, nn
from torch.nn.functional import logsigmoid, normalize
from tqdm import trange

import torch_ascend_ops as ops

FEATURES, COMPONENTS, TRAINING_ROWS = 10, 3, 450


def normal_log_density(x: Tensor, cholesky: Tensor) -> Tensor:
    white = torch.linalg.solve_triangular(cholesky, x.T, upper=False)
    per_feature = white.square() / 2 + cholesky.diagonal().abs().log()[:, None]
    return -(per_feature + math.log(2 * math.pi) / 2).sum(dim=0)


class Copula(nn.Module):
    """Each marginal is a mixture of logistic distributions."""

    def __init__(self) -> None:
        super().__init__()
        self.logits = nn.Parameter(torch.zeros(FEATURES, COMPONENTS))
        self.centres = nn.Parameter(torch.randn(FEATURES, COMPONENTS) / 2)
        self.log_scales = nn.Parameter(torch.zeros(FEATURES, COMPONENTS))
        self.factor = nn.Parameter(torch.eye(FEATURES))

    def forward(self, x: Tensor) -> Tensor:
        """Return the log-density of each row."""
        standard = (x[..., None] - self.centres) / self.log_scales.exp()
        log_weights = self.logits.log_softmax(dim=1)
        components = logsigmoid(standard) + logsigmoid(-standard) - self.log_scales
        marginals = (log_weights + components).logsumexp(dim=2).sum(dim=1)
        probabilities = (log_weights.exp() * standard.sigmoid()).sum(dim=2)

        # The marginals learn about the correlations through ndtri's gradient.
        scores = ops.ndtri(probabilities.clamp(1e-30, 1 - 1e-6))
        joint = normal_log_density(scores, normalize(self.factor.tril(), dim=1))
        return marginals + joint - normal_log_density(scores, torch.eye(FEATURES, device=x.device))


def main() -> None:
    args = make_parser(__doc__, steps=1500).parse_args()
    torch.manual_seed(args.seed)
    data = torch.tensor(load_breast_cancer().data[:, :FEATURES], dtype=torch.float32)
    data = data[torch.randperm(len(data))]
    data = (data - data[:TRAINING_ROWS].mean(dim=0)) / data[:TRAINING_ROWS].std(dim=0)
    plain_cholesky = torch.linalg.cholesky(data[:TRAINING_ROWS].T.cov())
    plain = normal_log_density(data[TRAINING_ROWS:], plain_cholesky).mean().item()

    training, held_out = data.to(args.device).split(TRAINING_ROWS)
    model = Copula().to(args.device)
    optimiser = torch.optim.Adam(model.parameters(), lr=0.03)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, args.steps)
    history = []
    for _ in trange(args.steps):
        log_likelihood = model(training).mean()
        optimiser.zero_grad()
        (-log_likelihood).backward()
        optimiser.step()
        schedule.step()
        history.append(log_likelihood.detach())

    print(f"Test log-likelihood of a plain Gaussian: {plain:.3f}")
    print(f"Test log-likelihood of the copula: {model(held_out).mean():.3f}")
    if args.plot:
        save_plot(args.plot, "log-likelihood of a row", {"training": torch.stack(history).tolist()})


if __name__ == "__main__":
    main()

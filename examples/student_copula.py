"""Fit a Student copula, with gamma and beta margins, to measurements of breast tumours.

It trains twice. The likelihood goes through the margins' distribution functions and Student's
quantile. The energy score goes the other way: its samples are quantiles of the margins.
"""

import math

import torch
from common import make_parser, save_plot
from sklearn.datasets import load_breast_cancer
from torch import Tensor, nn
from torch.distributions import Beta, Distribution, Gamma, StudentT
from torch.nn.functional import normalize
from tqdm import trange

import torch_ascend_ops as ops

# Radius, texture and area are positive. Smoothness, compactness and symmetry are shares.
POSITIVE, SHARES, TRAINING_ROWS = [0, 1, 3], [4, 5, 8], 450
FEATURES = len(POSITIVE + SHARES)


def inside(p: Tensor) -> Tensor:
    return p.clamp(1e-30, 1 - 1e-6)


class Copula(nn.Module):
    def __init__(self, data: Tensor) -> None:
        """Start with independent margins that have the means of `data`, and twice its spread."""
        super().__init__()
        mean, variance = data.mean(dim=0), 4 * data.var(dim=0)
        self.log_means = nn.Parameter(mean.log())
        self.log_shapes = nn.Parameter((mean.square() / variance).log())
        self.factor = nn.Parameter(torch.eye(FEATURES))
        self.log_df = nn.Parameter(torch.tensor(3.0))

    def margins(self) -> tuple[Distribution, Distribution]:
        (a, alpha), (mean, share) = self.log_shapes.exp().chunk(2), self.log_means.exp().chunk(2)
        return Gamma(a, a / mean), Beta(alpha, alpha * (1 / share - 1))

    def student(self) -> tuple[StudentT, Tensor]:
        """Return the law of each score, and the Cholesky factor of their correlations."""
        df = self.log_df.exp()
        return StudentT(df, 0 * df, 1 + 0 * df), normalize(self.factor.tril(), dim=1)

    def log_prob(self, x: Tensor) -> Tensor:
        pairs = list(zip(self.margins(), x.chunk(2, dim=1), strict=True))
        student, cholesky = self.student()
        scores = ops.icdf(student, inside(torch.cat([ops.cdf(*pair) for pair in pairs], dim=1)))
        white, df = torch.linalg.solve_triangular(cholesky, scores.T, upper=False), student.df
        joint = (
            ops.gammaln((df + FEATURES) / 2)
            - ops.gammaln(df / 2)
            - FEATURES / 2 * (df * math.pi).log()
            - cholesky.diagonal().abs().log().sum()
            - (df + FEATURES) / 2 * (white.square().sum(dim=0) / df).log1p()
        )
        margins = sum(margin.log_prob(values).sum(dim=1) for margin, values in pairs)
        return margins + joint - student.log_prob(scores).sum(dim=1)

    def rsample(self, count: int) -> Tensor:
        student, cholesky = self.student()
        half, device = student.df / 2, cholesky.device
        mixing = ops.icdf(Gamma(half, half), inside(torch.rand(count, 1, device=device)))
        scores = torch.randn(count, FEATURES, device=device) @ cholesky.T / mixing.sqrt()
        pairs = zip(self.margins(), inside(ops.cdf(student, scores)).chunk(2, dim=1), strict=True)
        return torch.cat([ops.icdf(*pair) for pair in pairs], dim=1)


def energy_score(samples: Tensor, data: Tensor) -> Tensor:
    """Lower is better, and the data's own distribution is the best."""
    samples, data = samples / data.std(dim=0), data / data.std(dim=0)
    first, second = samples.chunk(2)
    return torch.cdist(samples, data).mean() - (first - second).norm(dim=1).mean() / 2


def train(data: Tensor, steps: int, by_likelihood: bool) -> tuple[Copula, list[float]]:
    model = Copula(data.cpu()).to(data.device)
    optimiser = torch.optim.Adam(model.parameters(), lr=0.05)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, steps)
    history = []
    for _ in trange(steps, desc="Likelihood" if by_likelihood else "Energy score"):
        likelihood = model.log_prob(data).mean()
        loss = -likelihood if by_likelihood else energy_score(model.rsample(128), data)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
        history.append(likelihood.detach())
    return model, torch.stack(history).tolist()


def main() -> None:
    args = make_parser(__doc__, steps=300).parse_args()
    torch.manual_seed(args.seed)
    ops.accelerate_torch()  # For the margins' log_prob.
    Distribution.set_default_validate_args(False)  # Each check would wait for the device.
    data = torch.tensor(load_breast_cancer().data[:, POSITIVE + SHARES], dtype=torch.float32)
    training, held_out = data[torch.randperm(len(data))].split(TRAINING_ROWS)
    plain = torch.distributions.MultivariateNormal(training.mean(dim=0), training.T.cov())
    print(f"Test log-likelihood of a plain Gaussian: {plain.log_prob(held_out).mean():.3f}")
    print(f"Test log-likelihood at the start: {Copula(training).log_prob(held_out).mean():.3f}")

    curves = {}
    for name in "likelihood", "energy score":
        model, curves[f"by {name}"] = train(
            training.to(args.device), args.steps, name == "likelihood"
        )
        likelihood = model.log_prob(held_out.to(args.device)).mean()
        print(f"Test log-likelihood of the copula by {name}: {likelihood:.3f}")
        print(f"Its degrees of freedom: {model.log_df.exp():.1f}")
    if args.plot:
        save_plot(args.plot, "log-likelihood of a row", curves)


if __name__ == "__main__":
    main()

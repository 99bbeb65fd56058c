"""A mixture of experts classifies handwritten digits, and learns to spread its load.

It also runs on several processes: torchrun --nproc-per-node 2 mixture_of_experts.py
"""

import os

import torch
import torch.distributed as dist
from common import make_parser, save_plot
from sklearn.datasets import load_digits
from torch import Tensor, nn
from tqdm import trange

import torch_ascend_ops as ops

EXPERTS, CHOSEN, BATCH, TRAINING_ROWS = 6, 2, 256, 1400
PADDING = -1


class Mixture(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.router = nn.Linear(64, EXPERTS)
        self.experts = nn.ModuleList(
            nn.Sequential(nn.Linear(64, 32), nn.ReLU(), nn.Linear(32, 10)) for _ in range(EXPERTS)
        )

    def forward(self, images: Tensor, is_padding: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Return the logits, each expert's load, and a loss that is least when loads are even."""
        gates, chosen = self.router(images).softmax(dim=1).topk(CHOSEN)
        # For brevity every expert sees every row, and those not chosen get a weight of 0.
        weights = ops.bincount(chosen, gates / gates.sum(1, keepdim=True), size=EXPERTS, dim=1)
        pairs = zip(weights.split(1, dim=1), self.experts, strict=True)
        logits = ops.add_n([weight * expert(images) for weight, expert in pairs])

        # With `size`, the shape is static and ids of -1 are skipped.
        chosen = chosen.masked_fill(is_padding[:, None], PADDING)
        load = ops.bincount(chosen, size=EXPERTS)
        importance = ops.bincount(chosen, gates, size=EXPERTS)
        return logits, load, EXPERTS * (load / load.sum() * importance / importance.sum()).sum()


def main() -> None:
    parser = make_parser(__doc__, steps=400)
    parser.add_argument("--backend", help="for torch.compile (default: inductor on the CPU)")
    args = parser.parse_args()
    device, rank, ranks = args.device, 0, 1
    if dist.is_torchelastic_launched():
        dist.init_process_group(dist.get_default_backend_for_device(device))
        rank, ranks = dist.get_rank(), dist.get_world_size()
        if device.type != "cpu":
            torch.get_device_module(device).set_device(int(os.environ["LOCAL_RANK"]))
    torch.manual_seed(args.seed)

    digits = load_digits()
    images = torch.tensor(digits.data / 16, dtype=torch.float32, device=device)
    labels = torch.tensor(digits.target, device=device)
    mixture = Mixture().to(device)
    backend = args.backend or ("inductor" if device.type == "cpu" else "aot_eager")
    model = torch.compile(mixture, fullgraph=True, backend=backend)
    if ranks > 1:
        model = nn.parallel.DistributedDataParallel(model)
    optimiser = torch.optim.Adam(mixture.parameters(), lr=0.005)

    batches, shares = [], []
    for _ in trange(args.steps, disable=rank > 0):
        if not batches:  # An epoch's last batch is padded, so that the shape never changes.
            order = torch.randperm(TRAINING_ROWS)
            padded = nn.functional.pad(order, (0, -len(order) % BATCH), value=PADDING)
            batches = list(padded.to(device).split(BATCH))
        rows = batches.pop(0)[rank::ranks]
        logits, load, imbalance = model(images[rows], rows == PADDING)
        targets = labels[rows].masked_fill(rows == PADDING, PADDING)
        loss = nn.functional.cross_entropy(logits, targets, ignore_index=PADDING) + imbalance
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        if ranks > 1:
            dist.all_reduce(load)
        shares.append(load / load.sum())

    if rank == 0:
        history = torch.stack(shares).cpu()
        for when, share in ("first", history[0]), ("last", history[-10:].mean(dim=0)):
            print(f"Load at {when}:", *(f"{value:.0%}" for value in share))
        held_out = labels[TRAINING_ROWS:]
        logits, _, _ = mixture(images[TRAINING_ROWS:], held_out == PADDING)
        print(f"Test accuracy: {(logits.argmax(dim=1) == held_out).float().mean():.3f}")
        if args.plot:
            curves = {f"expert {i}": curve for i, curve in enumerate(history.T.tolist())}
            save_plot(args.plot, "share of the load", curves)
    if dist.is_initialized():
        dist.destroy_process_group()


if __name__ == "__main__":
    main()

"""Learn 128-bit codes of handwritten digits, and search them by Hamming distance."""

import torch
from common import make_parser, save_plot
from sklearn.datasets import load_digits
from torch import Tensor, nn
from tqdm import trange

import torch_ascend_ops as ops

BITS, NEIGHBOURS, SHORTLIST, DATABASE_ROWS, BATCH = 128, 10, 40, 1500, 256


def search(queries: Tensor, database: Tensor, alive: Tensor) -> tuple[Tensor, Tensor]:
    """Return the nearest living rows by their codes, and the best of a shortlist, rescored."""
    codes = ops.pack_bits(database, threshold=0)
    _, shortlist = ops.hamming_topk(
        ops.pack_bits(queries, threshold=0), codes, SHORTLIST, mask=alive
    )
    signs = 2.0 * ops.unpack_bits(codes[shortlist], BITS) - 1
    best = (signs @ queries[:, :, None])[..., 0].topk(NEIGHBOURS).indices
    return shortlist[:, :NEIGHBOURS], shortlist.gather(1, best)


def recall(encoder: nn.Module, queries: Tensor, database: Tensor) -> str:
    """The share of float search's neighbours that the codes find, with every tenth row deleted."""
    alive = torch.arange(len(database), device=database.device) % 10 > 0
    distances = torch.cdist(queries, database).masked_fill(~alive, torch.inf)
    exact = distances.topk(NEIGHBOURS, largest=False).indices
    plain, rescored = (
        (exact[:, :, None] == found[:, None]).any(dim=2).float().mean().item()
        for found in search(encoder(queries), encoder(database), alive)
    )
    return f"{plain:.3f} {rescored:.3f}"


def main() -> None:
    args = make_parser(__doc__, steps=1500).parse_args()
    torch.manual_seed(args.seed)
    images = torch.tensor(load_digits().data / 16, dtype=torch.float32)
    images = (images - images.mean(dim=0))[torch.randperm(len(images))]
    database, queries = images.to(args.device).split(DATABASE_ROWS)

    encoder = nn.Linear(64, BITS).to(args.device)
    print("Recall is given before and after rescoring.")
    print(f"Recall of random codes: {recall(encoder, queries, database)}")
    optimiser = torch.optim.Adam(encoder.parameters(), lr=0.01)
    history = []
    for step in trange(args.steps):
        batch = database[torch.randint(DATABASE_ROWS, (BATCH,), device=args.device)]
        # Codes should rank the database as the images do. tanh sharpens towards the sign.
        sharpness = 1 + 4 * step / args.steps
        similarity = (sharpness * encoder(batch)).tanh() @ (sharpness * encoder(database)).tanh().T
        target = (-torch.cdist(batch, database).square() / 2).softmax(dim=1)
        loss = nn.functional.cross_entropy(similarity / 16, target)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        history.append(loss.detach())

    print(f"Recall of learned codes: {recall(encoder, queries, database)}")
    if args.plot:
        save_plot(args.plot, "loss", {"training": torch.stack(history).tolist()})


if __name__ == "__main__":
    main()

"""Learn 128-bit codes of handwritten digits, and search them by Hamming distance."""

import torch
from common import make_parser, save_plot
from sklearn.datasets import load_digits
from torch import Tensor, nn
from tqdm import trange

import torch_ascend_ops as ops

BITS, NEIGHBOURS, DATABASE_ROWS, BATCH = 128, 10, 1500, 256


def nearest_codes(queries: Tensor, database: Tensor) -> Tensor:
    return ops.hamming_topk(ops.pack_bits(queries), ops.pack_bits(database), NEIGHBOURS)[1]


def recall(encoder: nn.Module, queries: Tensor, database: Tensor) -> float:
    """Return the share of float search's nearest neighbours that the codes find too."""
    exact = torch.cdist(queries, database).topk(NEIGHBOURS, largest=False).indices
    found = nearest_codes(encoder(queries) > 0, encoder(database) > 0)
    return (exact[:, :, None] == found[:, None]).any(dim=2).float().mean().item()


def main() -> None:
    args = make_parser(__doc__, steps=1500).parse_args()
    torch.manual_seed(args.seed)
    images = torch.tensor(load_digits().data / 16, dtype=torch.float32)
    images = (images - images.mean(dim=0))[torch.randperm(len(images))]
    database, queries = images.to(args.device).split(DATABASE_ROWS)

    encoder = nn.Linear(64, BITS).to(args.device)
    print(f"Recall of random codes: {recall(encoder, queries, database):.3f}")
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

    print(f"Recall of learned codes: {recall(encoder, queries, database):.3f}")
    if args.plot:
        save_plot(args.plot, "loss", {"training": torch.stack(history).tolist()})


if __name__ == "__main__":
    main()

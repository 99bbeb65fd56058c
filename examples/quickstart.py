"""The four operators on the handwritten digits that scikit-learn ships."""

import torch
from sklearn.datasets import load_digits

import torch_ascend_ops as ops

digits = load_digits()
images = torch.tensor(digits.data, dtype=torch.float32)  # 1,797 images of 64 pixels, 0 to 16.
labels = torch.tensor(digits.target)
ink = images.sum(dim=1)

# bincount: how many images show each digit, and how much ink each digit takes.
counts = ops.bincount(labels, size=10)
mean_ink = ops.bincount(labels, ink, size=10) / counts
print("Images of each digit:", counts.tolist())
print(f"Most ink: {mean_ink.argmax()}. Least ink: {mean_ink.argmin()}.")

# population_count: pack each image into one 64-bit word, and find its nearest neighbour.
codes = ((images > 7).long() << torch.arange(64)).sum(dim=1)
distances = ops.population_count(codes[:, None] ^ codes).fill_diagonal_(255)
accuracy = (labels[distances.argmin(dim=1)] == labels).float().mean()
print(f"The nearest image by Hamming distance shows the same digit {accuracy:.1%} of the time.")

# ndtri: turn ranks into normal scores.
ranks = ink.argsort().argsort()
scores = ops.ndtri((ranks + 0.5) / len(ranks))
print(
    f"Ink as normal scores: from {scores.min():.2f} to {scores.max():.2f}, sd {scores.std():.3f}."
)

# add_n: sum all the threes in bfloat16, rounding only once.
threes = images[labels == 3]
exact = threes.sum(dim=0)
addends = threes.bfloat16().unbind()
total = ops.add_n(addends)
print(f"Largest error in a bfloat16 sum of {len(addends)} threes:")
print(f"  {(total - exact).abs().max():.0f} with add_n")
print(f"  {(sum(addends) - exact).abs().max():.0f} with sum()")
for row in (total / total.max() * 4).round().int().view(8, 8).tolist():
    print("".join(2 * " .:*#"[shade] for shade in row))

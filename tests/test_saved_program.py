"""A program that an earlier version saved with torch.export still loads and gives its results.

Commit 2015987 saved it under torch 2.13, so never save it again. It names every schema of that
commit that a program can: all but the `_into` operators and `bincount.tensor_size_out`. It takes
`ids` and `p` of shape [rows, 11] and a 0-d `size`.
"""

import numpy as np
import pytest
import torch
from accuracy import exact
from support import ROOT

pytestmark = pytest.mark.skipif(torch.__version__ < "2.13", reason="a newer torch saved it")


def expected_results(ids, p, size):
    (quantile, slope), (quantile_exp, slope_exp) = exact("ndtri", p), exact("ndtri_exp", p.log())
    ids, p = ids.numpy(), p.numpy()
    codes = np.packbits(ids > 1, axis=-1)
    pairs = np.bitwise_count(codes[:2, None] ^ codes).sum(-1, dtype=np.int32)
    sums = np.bincount(ids.ravel(), p.ravel()).astype(np.float32)
    with_out = {
        "population_count": np.bitwise_count(ids),
        "ndtri": quantile.astype(np.float32),
        "ndtri_exp": quantile_exp.astype(np.float32),
        "add_n": p + p + p,
        "pack_bits": codes,
        "hamming_distance": pairs,
        "bincount": sums[:4],
    }
    return {
        **with_out,
        **{f"{name}.out": result for name, result in with_out.items()},
        "distances": np.sort(pairs)[:, :2],
        "indices": np.argsort(pairs, kind="stable")[:, :2],
        "bincount.dim": (ids[..., None] == np.arange(4)).sum(1),
        "bincount.minlength": np.bincount(ids.ravel(), minlength=2),
        "bincount.tensor_size": sums[:size],
        "_bincount": sums[:4],
        "_bincount_bins": np.array(ids.max() + 1),
        "_bincount_backward": sums[ids] * (ids < 4),
        "_ndtri_backward": (p * slope).astype(np.float32),
        "_ndtri_exp_backward": (p * slope_exp).astype(np.float32),
    }


def test_it_gives_the_right_results_for_new_inputs(device):
    program = torch.export.load(ROOT / "tests/saved/every_operator.pt2")
    ids, p = torch.randint(6, (7, 11)), torch.rand(7, 11)
    actual = program.module()(ids.to(device), p.to(device), torch.tensor(4))
    expected = {name: torch.from_numpy(x) for name, x in expected_results(ids, p, 4).items()}
    assert {result.device.type for result in actual.values()} == {device.type}
    torch.testing.assert_close(actual, expected, check_device=False)

"""Programs that releases saved with torch.export still load and give their results.

Both were saved under torch 2.13, so never save them again. They take `ids` and `p` of shape
[rows, 11], and format 1 a 0-d `size` too.

Commit 2015987 saved format 1. It names every schema of that commit that a program can: all but the
`_into` operators and `bincount.tensor_size_out`. Commit 2c54832 saved format 2, which names the
schemas and arguments that were new since.
"""

import numpy as np
import scipy.special
import torch
from support import ROOT
from support.accuracy import exact, precise
from support.oracles import ORACLES

from torch_ascend_ops._selftest.special import SPECIAL


def expected_results(ids, p, size):
    (quantile, slope), (quantile_exp, slope_exp) = (
        exact(ORACLES["ndtri"], p),
        exact(ORACLES["ndtri_exp"], p.log()),
    )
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


def test_format_1(device):
    program = torch.export.load(ROOT / "tests/saved/format_1.pt2")
    ids, p = torch.randint(6, (7, 11)), torch.rand(7, 11)
    actual = program.module()(ids.to(device), p.to(device), torch.tensor(4))
    expected = {name: torch.from_numpy(x) for name, x in expected_results(ids, p, 4).items()}
    assert {result.device.type for result in actual.values()} == {device.type}
    torch.testing.assert_close(actual, expected, check_device=False)


def special_results(p):
    """Each function's value and its slope by the last argument, at (p + 1, p + 2, p) or fewer."""
    one = ["digamma", "entr", "erfcx", "gammaln", "log_ndtr", "ndtr"]
    for name in *one, "betainc", "betaln", "gammainc", "gammaincc", "polygamma", "xlog1py":
        count = len(SPECIAL[name].typical)
        rows = precise(ORACLES[name], *(x.flatten() for x in [*[p + 1, p + 2][: count - 1], p]))
        yield name, *(rows[i].astype(float).reshape(p.shape) for i in (0, count))


def test_format_2(device):
    ids, p = torch.randint(6, (3, 11)), 0.05 + 0.9 * torch.rand(3, 11)
    ids[0, :2] = torch.tensor([2, 1])  # The listed rows, of which the mask has only the second.
    kept = torch.from_numpy(np.unpackbits(ids.numpy().view(np.uint8), 1, 11, "little")).bool()
    packed = np.packbits(p.numpy() > 0.5, axis=1, bitorder="little").view(np.int16)
    with_out = {"apply_bitmask": p.where(kept, -torch.inf), "unpack_bits": kept}
    expected = {
        "number": torch.from_numpy(scipy.special.betaln(p.numpy(), 0.5)).float(),
        "apply_bitmask.rows": torch.stack([p[0], p[1].where(kept[1], 7), p[2]]),
        "pack_bits": torch.from_numpy(packed),
        "distances": torch.zeros(3, 1, dtype=torch.int32),
        "indices": torch.arange(3)[:, None],
        "add_n": 2 * p,
        "bincount": ids.flatten().bincount(minlength=6),
    }
    for name, *both in special_results(p):
        with_out[name], expected[f"_{name}_backward"] = (torch.tensor(x).float() for x in both)
    expected |= with_out | {f"{name}.out": result for name, result in with_out.items()}

    actual = torch.export.load(ROOT / "tests/saved/format_2.pt2").module()(
        ids.to(device), p.to(device)
    )
    assert {result.device.type for result in actual.values()} == {device.type}
    torch.testing.assert_close(actual, expected, rtol=1e-5, atol=1e-5, check_device=False)

"""token_logprobs and its gradient in NumPy's float64, and the bounds on their errors."""

import numpy as np
import torch

from support import to_numpy, ulp


def allowed_by(bitmask, shape):
    """The mask's bits as bools, for logits of `shape`."""
    words = np.ascontiguousarray(np.atleast_1d(to_numpy(bitmask)))
    words = words.reshape(-1).view(np.uint8).reshape(*words.shape[:-1], -1 if words.size else 0)
    bits = np.unpackbits(words, axis=-1, bitorder="little")[..., : shape[-1]]
    allowed = np.zeros(shape, bool)
    allowed[..., : bits.shape[-1]] = bits
    return allowed


class Softmax:
    @np.errstate(all="ignore")
    def __init__(self, logits, ids, temperature=1.0, bitmask=None):
        x, self.ids = to_numpy(logits).astype(np.float64), to_numpy(ids)
        if bitmask is not None:
            x = np.where(allowed_by(bitmask, x.shape), x, -np.inf)
        self.temperature, self.is_forbidden = temperature, x == -np.inf
        z = (x - x.max(-1, keepdims=True, initial=-np.inf)) / temperature
        total = np.exp(z).sum(-1, keepdims=True)
        log_p = z - np.log(total)
        self.p = np.exp(log_p)
        self.log_p = np.where(self.p == 0, 0, log_p)
        self.entropy = np.where(total[..., 0] > 0, -(self.p * self.log_p).sum(-1), np.nan)
        self.is_id = np.arange(x.shape[-1]) == self.ids[..., None]
        self.is_past = self.ids >= x.shape[-1]
        self.logprobs = np.where(self.is_past, np.nan, np.where(self.is_id, log_p, 0).sum(-1))

    def check(self, logprobs, entropy):
        """Returns the largest error, as a share of its bound."""
        scale = 1e-8 if logprobs.dtype == torch.float64 else 1
        worst = 0
        for actual, exact in (logprobs, self.logprobs), (entropy, self.entropy):
            assert actual.shape == exact.shape
            with np.errstate(over="ignore"):
                exact = np.where(np.isinf(exact.astype(to_numpy(actual).dtype)), -np.inf, exact)
            worst = max(worst, _share(actual, exact, scale * (1e-5 * np.abs(exact) + 2e-6)))
        return worst

    @np.errstate(all="ignore")
    def check_gradient(self, actual, grad_logprobs, grad_entropy):
        """Beside its one rounding, it may be off by 3e-5 of the magnitudes of its terms."""
        a = np.where(self.ids < 0, 0, to_numpy(grad_logprobs).astype(np.float64))
        a = np.where(self.is_past & (a != 0), np.nan, a)[..., None]
        b, entropy = to_numpy(grad_entropy).astype(np.float64)[..., None], self.entropy[..., None]
        exact = a * (self.is_id - self.p) - b * self.p * (self.log_p + entropy)
        exact = np.where(self.is_forbidden | ((a == 0) & (b == 0)), 0, exact) / self.temperature
        terms = abs(a) * (self.is_id + self.p) + abs(b) * self.p * (1 + entropy - self.log_p)
        relative, flushed = (1e-12, 1e-300) if actual.dtype == torch.float64 else (3e-5, 1e-35)
        bound = (relative * terms + flushed) / self.temperature + ulp(exact, actual.dtype) / 2
        assert not to_numpy(actual)[self.is_forbidden].any()
        return _share(actual, exact, np.nan_to_num(bound, nan=1e-300))


def _share(actual, exact, bound):
    actual, finite = to_numpy(actual), np.isfinite(exact)
    np.testing.assert_array_equal(actual[~finite], exact[~finite])
    share = (np.abs(actual[finite] - exact[finite]) / bound[finite]).max(initial=0)
    assert share <= 1
    return share

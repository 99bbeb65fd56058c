"""Fast, accurate operators for PyTorch. Each is also ``torch.ops.torch_ascend_ops.<name>``."""

from . import _special, _torchair  # noqa: F401
from ._accelerate import accelerate_torch
from ._add_n import add_n
from ._apply_bitmask import apply_bitmask
from ._bincount import bincount
from ._distributions import cdf, icdf
from ._hamming import hamming_distance, hamming_topk
from ._loader import library_path
from ._pack_bits import pack_bits, unpack_bits
from ._population_count import population_count
from ._special import *  # noqa: F403
from ._token_logprobs import TokenLogprobs as TokenLogprobs
from ._token_logprobs import token_logprobs

__version__ = "0.1.0"
__all__ = [
    "accelerate_torch",
    "add_n",
    "apply_bitmask",
    "bincount",
    "cdf",
    "hamming_distance",
    "hamming_topk",
    "icdf",
    "library_path",
    "pack_bits",
    "population_count",
    "token_logprobs",
    "unpack_bits",
]
__all__ += _special.__all__

"""G.711 mu-law, from its table of levels."""

import numpy as np
from numpy.typing import NDArray

_BITS = 255 - np.arange(256)
_MAGNITUDES = ((((_BITS & 15) << 3) + 132) << ((_BITS >> 4) & 7)) - 132
LEVELS = np.where(_BITS & 128, -_MAGNITUDES, _MAGNITUDES).astype(np.int16)
_RISING = np.argsort(LEVELS).astype(np.uint8)
_BORDERS = np.convolve(LEVELS[_RISING], [0.5, 0.5], "valid")


def encode(samples: NDArray[np.number]) -> bytes:
    """The code of the level nearest to each sample."""
    return _RISING[np.searchsorted(_BORDERS, samples)].tobytes()


def decode(codes: bytes) -> NDArray[np.int16]:
    return LEVELS[np.frombuffer(codes, np.uint8)]

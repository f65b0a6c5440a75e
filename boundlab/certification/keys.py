"""The seed of whatever a certificate draws itself."""

import hashlib

from boundlab.core.arrays import Array


def key_of(rows: Array, seed: int) -> int:
    """The labeled rows enter it: under the seed alone, all who keep the default would share one pattern."""
    return int.from_bytes(hashlib.sha256(f"{seed}:".encode() + rows.astype("<i8").tobytes()).digest())

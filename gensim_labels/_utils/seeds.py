"""Seeds that are the same in every process."""

import hashlib


def stable_seed(*parts: object) -> int:
    """Hash values to 63 bits that are the same in every process, unlike `hash`."""
    digest = hashlib.blake2b(ascii(parts).encode(), digest_size=8).digest()
    return int.from_bytes(digest) >> 1

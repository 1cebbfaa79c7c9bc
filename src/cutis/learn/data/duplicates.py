"""Find the pairs of fingerprints that show the same picture, however it is turned or flipped."""

from collections.abc import Iterator

import numpy as np
from numba import njit

from cutis import cores
from cutis.arrays import Array
from cutis.features.instructions import bits_set
from cutis.learn.data.fingerprints import BYTES, SIDE

MOST_DIFFERING_BITS = 90
_QUERIES_AT_ONCE = 64
_TILE = 256
_WORDS = BYTES // 8
_FIRST_WORDS = 4
"""Unrelated pictures differ in about 128 of these bits, which already rules them out."""


def matching_pairs(first: Array, second: Array) -> Iterator[tuple[int, int]]:
    """Index pairs in order, one from each (N, 72) array, that show the same picture."""
    others = np.ascontiguousarray(second).view(np.uint64)
    first_words = np.zeros((_FIRST_WORDS, len(others) + -len(others) % _TILE), np.uint64)
    first_words[:, : len(others)] = others[:, :_FIRST_WORDS].T

    def pairs_from(start: int) -> Array:
        alike = _alike(_turned_and_flipped(first[start : start + _QUERIES_AT_ONCE]), others, first_words)
        queries, matches = np.divmod(np.flatnonzero(alike), len(others))
        return np.c_[start + queries, matches]

    for pairs in cores.map_ordered(pairs_from, range(0, len(first), _QUERIES_AT_ONCE)):
        yield from map(tuple, pairs.tolist())


def _turned_and_flipped(fingerprints: Array) -> Array:
    """(N, 8, words). Mirroring a picture negates its odd frequencies."""
    signs, odd = np.unpackbits(fingerprints, axis=1).reshape(-1, SIDE, SIDE), np.arange(SIDE, dtype=np.uint8) % 2
    flipped = np.stack([signs, signs ^ odd, signs ^ odd[:, None], signs ^ odd ^ odd[:, None]], axis=1)
    views = np.concatenate([flipped, flipped.swapaxes(2, 3)], axis=1)
    return np.packbits(views.reshape(len(signs), 8, -1), axis=2).view(np.uint64)


@njit(cache=True, nogil=True)
def _alike(views: Array, others: Array, first_words: Array) -> Array:
    alike = np.zeros((len(views), len(others)), np.bool_)
    for start in range(0, len(others), _TILE):
        for query in range(len(views)):
            for turn in range(8):
                fewest = 8 * BYTES
                for j in range(_TILE):
                    bits = 0
                    for word in range(_FIRST_WORDS):
                        bits += bits_set(views[query, turn, word] ^ first_words[word, np.uint64(start + j)])
                    fewest = min(fewest, bits)
                if fewest <= MOST_DIFFERING_BITS:
                    for other in range(start, min(start + _TILE, len(others))):
                        bits = 0
                        for word in range(_WORDS):
                            bits += bits_set(views[query, turn, word] ^ others[other, word])
                        alike[query, other] |= bits <= MOST_DIFFERING_BITS
    return alike

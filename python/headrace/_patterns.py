"""Reads and builds sparse tensors by position. PyTorch's own kernels assume sorted indices without duplicates."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import torch

from ._arrays import Array, beneath_transforms, kind_of
from ._entries import check_offsets, check_range
from ._errors import InputError


@dataclass(frozen=True, eq=False)
class Pattern:
    """Positions in a sparse tensor."""

    shape: tuple[int, ...]
    layout: Any
    index_type: Any
    # A vector of int64 for each sparse dimension.
    indices: tuple[Array, ...]
    # Whether a tensor that is made of it is left unsorted.
    keeps_order: bool = False

    def keys(self, indices: tuple[Array, ...]) -> Array:
        """A number for each of those positions, which rises in this layout's sorted order."""
        step = -1 if self.layout == torch.sparse_csc else 1
        keys, *minor = indices[::step]
        for index, size in zip(minor, self.shape[::step][1:], strict=False):
            keys = index.add(keys, alpha=size)
        return keys

    @cached_property
    def is_canonical(self) -> bool:
        """Sorted, and without duplicates."""
        keys = self.keys(self.indices)
        return bool((keys[1:] > keys[:-1]).all())

    def canonical(self) -> "Pattern":
        return self if self.is_canonical else beneath_transforms(self._sorted)

    def _sorted(self) -> "Pattern":
        keys, places = self.keys(self.indices).unique(return_inverse=True)
        return replace(self, indices=tuple(torch.empty_like(keys).scatter_(0, places, i) for i in self.indices))

    def __len__(self) -> int:
        return len(self.indices[0])

    def has_same_indices(self, other: "Pattern") -> bool:
        return self is other or all(map(torch.equal, self.indices, other.indices))

    def repeated(self, count: int) -> "Pattern":
        """For `count` such tensors along a new first dimension."""
        members = torch.arange(count, device=self.indices[0].device).repeat_interleave(len(self))
        return replace(self, shape=(count, *self.shape), indices=(members, *(i.repeat(count) for i in self.indices)))


def has_pattern(tensor: Array) -> bool:
    """Whether it is sparse, but not in blocks, nor a batch of CSR or CSC."""
    if tensor.layout == torch.sparse_coo:
        return tensor.ndim > 0 and math.prod(tensor.shape) < 2**63
    return tensor.layout in (torch.sparse_csr, torch.sparse_csc) and tensor.ndim == 2


def pattern_of(tensor: Array) -> Pattern:
    """In the order of its stored values."""
    return beneath_transforms(_pattern_of, tensor)


def _pattern_of(tensor: Array) -> Pattern:
    tensor, kind, shape = tensor.detach(), kind_of(tensor), tuple(tensor.shape)
    if tensor.layout == torch.sparse_coo:
        index_type, indices = torch.int64, tuple(tensor._indices())
    else:
        is_csr = tensor.layout == torch.sparse_csr
        offsets = tensor.crow_indices() if is_csr else tensor.ccol_indices()
        plain = tensor.col_indices() if is_csr else tensor.row_indices()
        check_offsets(offsets, shape[0 if is_csr else 1], len(plain), "row" if is_csr else "column")
        index_type, groups = plain.dtype, kind.ungroup(offsets, len(plain))
        indices = (groups, plain.long()) if is_csr else (plain.long(), groups)
    for index, size, name in zip(indices, shape, ("row", "column"), strict=False):
        check_range(index, size, name)
    return Pattern(shape, tensor.layout, index_type, indices)


def read(tensor: Array, pattern: Pattern) -> Array:
    """The tensor's elements at those positions, with its duplicates summed. They may share its memory."""
    plain = tensor.detach()
    values = plain._values() if plain.layout == torch.sparse_coo else plain.values()
    return move(values, pattern_of(plain), pattern)


def move(values: Array, source: Pattern, target: Pattern) -> Array:
    """From one pattern to another. Duplicates in the source are summed, and each one in the target gets the sum."""
    if len(source) == 0:
        return values.new_zeros((len(target), *values.shape[1:]))
    if source.has_same_indices(target) and target.is_canonical:
        return values.detach()
    given, wanted = target.keys(source.indices), target.keys(target.indices)
    keys, places = torch.cat([wanted, given]).unique(return_inverse=True)
    sums = values.new_zeros((len(keys), *values.shape[1:])).index_add_(0, places[len(wanted) :], values)
    return sums[places[: len(wanted)]]


def build(values: Array, pattern: Pattern) -> Array:
    """The entries of each row of CSR, or column of CSC, must be together."""
    options = {"size": pattern.shape, "device": values.device, "check_invariants": False}
    values = values.resolve_conj().resolve_neg().contiguous()
    if pattern.layout == torch.sparse_coo:
        return torch.sparse_coo_tensor(
            torch.stack(pattern.indices), values, is_coalesced=pattern.is_canonical, **options
        )
    step = 1 if pattern.layout == torch.sparse_csr else -1
    (groups, plain), count = pattern.indices[::step], pattern.shape[::step][0]
    offsets = torch.searchsorted(groups.contiguous(), kind_of(values).count(count + 1))
    offsets, plain = offsets.to(pattern.index_type), plain.to(pattern.index_type).contiguous()
    return torch.sparse_compressed_tensor(offsets, plain, values, layout=pattern.layout, **options)


def is_compressed(tensor: Array) -> bool:
    return tensor.layout != torch.sparse_coo and has_pattern(tensor)


def refuse_duplicates(gradient: Array) -> None:
    stored = pattern_of(gradient)
    if len(stored.canonical()) != len(stored):
        raise InputError(
            "PyTorch cannot differentiate values() or to_dense() of a tensor with duplicate indices: "
            "use the values that the tensor was made of"
        )

"""Operators that read or write the places that a tensor of indices names."""

from collections.abc import Callable

import numpy as np

from neatviz.kernels.arrays import Array
from neatviz.networks.network import Node

_REDUCTIONS: dict[str, np.ufunc] = {"add": np.add, "mul": np.multiply, "max": np.maximum, "min": np.minimum}


def _element_places(operation: Node, indices: Array) -> tuple[Array, ...]:
    """Along one axis the indices say where, and along the others each stays where it is."""
    places: list[Array] = list(np.indices(indices.shape, sparse=True))
    places[operation.attributes.get("axis", 0)] = indices
    return tuple(places)


def _gather_elements(operation: Node, x: Array, indices: Array) -> Array:
    return np.asarray(x[_element_places(operation, indices)])


def _gather_nd(operation: Node, x: Array, indices: Array) -> Array:
    batches = np.indices(indices.shape[:-1], sparse=True)[: operation.attributes.get("batch_dims", 0)]
    return np.asarray(x[(*batches, *np.moveaxis(indices, -1, 0))])


def _scatter(operation: Node, x: Array, places: tuple[Array, ...], updates: Array) -> Array:
    result = x.copy()
    if (reduction := operation.attributes.get("reduction", "none")) == "none":
        result[places] = updates
    elif reduction == "mean":  # of a value and all of its updates
        totals, counts = x.astype(np.float64), np.ones(x.shape)
        np.add.at(totals, places, updates)
        np.add.at(counts, places, 1)
        return totals // counts if x.dtype.kind in "iu" else totals / counts
    else:
        _REDUCTIONS[reduction].at(result, places, updates)
    return result


def _scatter_elements(operation: Node, x: Array, indices: Array, updates: Array) -> Array:
    return _scatter(operation, x, _element_places(operation, indices), updates)


def _scatter_nd(operation: Node, x: Array, indices: Array, updates: Array) -> Array:
    return _scatter(operation, x, tuple(np.moveaxis(indices, -1, 0)), updates)


KERNELS: dict[str, Callable[..., Array]] = {
    "GatherElements": _gather_elements,
    "GatherND": _gather_nd,
    "ScatterElements": _scatter_elements,
    "ScatterND": _scatter_nd,
}

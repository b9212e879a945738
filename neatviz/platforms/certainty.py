"""How sure a step's time is: the weakest ground that it stands on, and the range that a measurement should lie in."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from neatviz.base.units import format_number
from neatviz.ops.work import VALUE_BYTES, Work
from neatviz.platforms.arithmetic import Cost, Demand, Term
from neatviz.platforms.layer_costs import is_priced_by_layer
from neatviz.platforms.provenance import basis_of
from neatviz.platforms.spec import FittedRange, Link, Platform, Processor

Basis = Literal["given", "measured", "fitted", "assumed"]
NetworkClass = Literal["convolutional", "transformer", "totals"]
_STRONGEST_FIRST: tuple[Basis, ...] = ("given", "measured", "fitted", "assumed")
_MATERIAL = 0.1  # of a step's time. Weaker ground under less than this does not set its basis
_MOSTLY_MATRICES = 0.125  # of its multiply-adds. DETR has a little more than this outside its convolutions


class Spread(NamedTuple):
    """Nine measurements in ten should lie between these multiples of a modelled time."""

    low: float = 1
    high: float = 1

    def widened(self, factor: float) -> "Spread":
        """By a further doubt, which is independent of its own."""
        low, high = (math.exp(math.hypot(math.log(side), math.log(factor))) for side in self)
        return Spread(1 / low, high)


class Ground(NamedTuple):
    basis: Basis
    spread: Spread


# By the word in a platform's `sources`. Only a network's spread is fitted; these are judgements.
_FITTED, _ASSUMED = Ground("fitted", Spread(1 / 1.2, 1.2)), Ground("assumed", Spread(0.5, 2))
_EDITED_BY = 1.5
_GROUNDS = {
    "measured": Ground("measured", Spread(1 / 1.1, 1.1)),
    "fitted": _FITTED,
    "published": _FITTED,
    "assumed": _ASSUMED,
    "given": Ground("assumed", _FITTED.spread.widened(_EDITED_BY)),
}
_STATED_DOUBT = re.compile(r"\bwithin (\d{1,4})%\.?$")  # with which a source may end
_COMPILED = Ground("fitted", Spread(1 / 1.1, 1.1))
_UNFITTED_NETWORK = Ground("assumed", Spread(0.5, 3))


@dataclass(frozen=True)
class Certainty:
    basis: Basis = "assumed"
    busy: Spread = Spread()  # noqa: RUF009  a tuple
    wait: Spread = Spread()  # noqa: RUF009
    weakest: Term | None = None  # the term that widens the range most. Its figure is a whole path
    unlike: tuple[str, ...] = ()  # how a network lies outside those of the fit


def figure_ground(platform: Platform, path: str) -> Ground:
    word, source = basis_of(path, platform.sources)
    if stated := _STATED_DOUBT.search(source):
        factor = 1 + int(stated[1]) / 100
        return Ground(_GROUNDS[word].basis, Spread(1 / factor, factor))
    # A published rate of arithmetic is a peak, and that a step reaches it is an assumption. A codec's is sustained.
    is_peak = ".runs." in path and not path.endswith((".decode", ".encode"))
    return _ASSUMED if word == "published" and is_peak else _GROUNDS[word]


def transfer_certainty(platform: Platform, link: Link, cost: Cost) -> Certainty:
    """A copy is its bytes over its bandwidth, so on the user's own figures it is as given."""
    terms = _placed(f"links.{platform.links.index(link)}", cost, "latency_ms")
    is_given = all(platform.basis_of(term.figure) == "given" for term in terms if term.ns)
    grounds = [
        Ground("given", Spread()) if is_given else figure_ground(platform, term.figure) for term in terms
    ]
    return _summed(terms, grounds, cost)


def step_certainty(platform: Platform, name: str, demand: Demand, cost: Cost) -> Certainty:
    if cost.given or not cost.total_ns:
        return Certainty("given" if cost.given else "assumed")
    processor, owner = platform.processors[name], f"processors.{name}"
    terms, work = _placed(owner, cost, "dispatch_ms"), demand.works[-1]
    grounds = [figure_ground(platform, term.figure) for term in terms]
    unlike: tuple[str, ...] = ()
    if work.kind in VALUE_BYTES:
        whole, unlike = _network_ground(processor, demand)
        grounds[:-1] = (_within_network(whole, platform.basis_of(term.figure)) for term in terms[:-1])
    if work.codec and processor.codecs:
        codec = figure_ground(platform, f"{owner}.codecs.{work.codec}")
        if codec.basis == "assumed" or processor.codec_speed(work.codec) != 1:  # else the rate is its own
            grounds[:-1] = (max(own, codec, key=lambda each: each.spread.high) for own in grounds[:-1])
    if _is_reshaped(platform, name):
        grounds[:-1] = (Ground("assumed", own.spread.widened(_EDITED_BY)) for own in grounds[:-1])
    certainty = replace(_summed(terms, grounds, cost), unlike=unlike)
    return certainty if work.kind in VALUE_BYTES else _with_hidden_terms(certainty, platform, owner, cost)


def _with_hidden_terms(certainty: Certainty, platform: Platform, owner: str, cost: Cost) -> Certainty:
    """Arithmetic that hides behind memory traffic, or the reverse, may be the longer at the slow end of its range."""
    hidden = [(term, figure_ground(platform, f"{owner}.{term.figure}")) for term in cost.terms if term.hidden]
    slowest_ns = sum(term.ns * ground.spread.high for term, ground in hidden)
    high = slowest_ns / (sum(term.ns for term in cost.terms if not term.hidden) or 1)
    if high <= certainty.busy.high:
        return certainty
    bases = (certainty.basis, *(ground.basis for term, ground in hidden if term.ns))
    return replace(
        certainty, basis=max(bases, key=_STRONGEST_FIRST.index), busy=certainty.busy._replace(high=high)
    )


def _placed(owner: str, cost: Cost, wait_figure: str) -> list[Term]:
    """The terms that count, with whole paths, and last the wait as one more."""
    wait = Term(cost.wait_label, cost.wait_ns - cost.batch_wait_ns, figure=wait_figure)
    terms = (*(term for term in cost.terms if term.ns and not term.hidden), wait)
    return [replace(term, figure=f"{owner}.{term.figure}") for term in terms]


def _is_reshaped(platform: Platform, name: str) -> bool:
    """Whether the user has changed, on a chip that others described, a figure that bears on all of its terms."""
    processor = platform.processors[name]
    keys = ["gpu.compute_units"] * bool(processor.gpu)
    keys += ["layers.channel_block", "layers.least_outputs", "layers.local_bytes"] * bool(processor.layers)
    return bool(platform.sources) and any(
        platform.basis_of(f"processors.{name}.{key}") == "given" for key in keys
    )


def _summed(terms: Sequence[Term], grounds: Sequence[Ground], cost: Cost) -> Certainty:
    """Errors are taken to go together, as they do when one figure serves many terms."""
    *working, wait = pairs = list(zip(terms, grounds, strict=True))
    busy = _mean([(term.ns, ground.spread) for term, ground in working])
    waiting = _mean([(cost.batch_wait_ns, busy), (wait[0].ns, wait[1].spread)])
    all_ns, basis, weaker_ns = sum(term.ns for term in terms), _STRONGEST_FIRST[0], 0.0
    for basis in reversed(_STRONGEST_FIRST):
        weaker_ns += sum(term.ns for term, ground in pairs if ground.basis == basis)
        if weaker_ns >= _MATERIAL * all_ns:
            break
    weakest, _ = max(
        working or pairs, key=lambda pair: pair[0].ns * (pair[1].spread.high - pair[1].spread.low)
    )
    return Certainty(basis, busy, waiting, weakest)


def _mean(parts: Sequence[tuple[float, Spread]]) -> Spread:
    if not (all_ns := sum(ns for ns, _ in parts)):
        return Spread()
    return Spread(*(sum(ns * spread[side] for ns, spread in parts) / all_ns for side in (0, 1)))


def network_class(work: Work) -> NetworkClass:
    if not work.layers:
        return "totals"
    in_matrices = sum(layer.macs for layer in work.layers if "Conv" not in layer.op)
    is_mostly = in_matrices > _MOSTLY_MATRICES * sum(layer.macs for layer in work.layers)
    return "transformer" if is_mostly else "convolutional"


def _network_ground(processor: Processor, demand: Demand) -> tuple[Ground, tuple[str, ...]]:
    work, fitted = demand.works[-1], processor.fitted
    if work.layer_cycles:
        return _COMPILED, ()
    if fitted is None:
        return _UNFITTED_NETWORK, ()
    factors = getattr(fitted, network_class(work)) if is_priced_by_layer(processor, demand) else None
    basis, spread = Ground("fitted", Spread(*factors)) if factors else _UNFITTED_NETWORK
    outside = dict(_outside(fitted, work))
    return Ground(basis, spread.widened(max(outside.values(), default=1))), tuple(outside)


def _outside(fitted: FittedRange, work: Work) -> Iterator[tuple[str, float]]:
    """Each size beyond the fitted ones, in words, and the doubt that it adds.

    A slightly smaller network adds little, since more of its time is the fixed part, which the fit has seen.
    One a tenth of the size has been twice as fast as modelled.
    """
    sizes = (
        ("GMACs", work.operations / 2e9, fitted.gmacs),
        ("M weights", work.weight_bytes / VALUE_BYTES[work.kind] / 1e6, fitted.params_m),
        ("input values", work.input_values, fitted.input_values),
    )
    for unit, size, (low, high) in sizes:
        if size and high > 0 and not low * 0.99 <= size <= high * 1.01:
            words = f"{format_number(size)} {unit} against {format_number(low)} to {format_number(high)}"
            smaller = min(2, math.exp(0.15 * min(3, math.log(low / size)) ** 2)) if size < low else 1
            yield words, max(smaller, (size / high) ** 0.15)


def _within_network(whole: Ground, word: str) -> Ground:
    """A fitted figure is as sure as the whole fit. So is a measured one, since the next network has other layers."""
    if word == "measured":
        return Ground("measured", whole.spread)
    if word == "given":
        return Ground("assumed", whole.spread.widened(_EDITED_BY))
    if word == "assumed":
        return Ground("assumed", Spread(min(whole.spread.low, 0.5), max(whole.spread.high, 2)))
    return whole

"""The network as a vendor's compiler sees it: rewritten, without changing its results, before it is split."""

from dataclasses import replace
from functools import lru_cache

from neatviz.networks.network import Network
from neatviz.networks.tidy import idioms, quantization
from neatviz.networks.tidy.rewriting import rewrite

_RULES = (*quantization.RULES, *idioms.RULES)


@lru_cache(maxsize=8)
def tidy(network: Network) -> Network:
    tidied = rewrite(network, _RULES)
    return replace(tidied, ranges=quantization.stated_ranges(tidied))

"""The field's terms, explained where they appear."""

import re
from collections.abc import Mapping
from html import escape

from neatviz.platforms.spec import Platform
from neatviz.route.route_graph import POLICIES

TERMS = {
    "MLA": "The machine learning accelerator: the processor that runs neural networks.",
    "tessellate": "To cut a tensor into the tiles that the MLA reads, stored one after another.",
    "detessellate": "To put tiles back into an ordinary tensor.",
    "quantise": "To turn float32 values into 8-bit integers, by a scale and a zero point.",
    "segment": "A named region of one memory, in which buffers are laid out.",
    "worst latency": "The longest that a frame takes from its source to its result, waiting for other frames included.",
    "lane": "One of the steps that a processor can run at once, such as one core of a CPU.",
    "stage": "One box of the graph, as you drew it.",
    "step": "What really runs: a stage, several fused stages, or something the planner inserted.",
    "fused": "Run as one step, so that the tensors between the stages are never written.",
    "pin": "Your choice of processor for a stage, which the planner must keep.",
    "transfer": "A copy from one memory to another, made where two processors share none.",
    "dispatch": "The wait while a step is handed to its processor. The processor can do other work meanwhile.",
    "critical path": "The chain of steps that decides a frame's latency.",
    "letterbox": "To scale a picture without distorting it, and pad the rest.",
    "jitter buffer": "The time for which a network camera's packets are held, so that they play out evenly.",
    "bf16": "bfloat16: a 16-bit float with the range of float32 and less precision.",
    "NV12": "A camera's picture format: full-size brightness, then half-size colour.",
}
_EVERYDAY = ("stage", "step", "pin")  # too frequent to underline
_FORMS = {
    **dict.fromkeys(("tessellated", "tessellating", "tessellation", "tiled", "tiling"), "tessellate"),
    **dict.fromkeys(("detessellating", "detessellated"), "detessellate"),
    **dict.fromkeys(("quantize", "quantised", "quantising"), "quantise"),
    **{"lanes": "lane", "Worst latency": "worst latency"},
    **{"segments": "segment", "transfers": "transfer", "letterboxed": "letterbox", "nv12": "NV12"},
}


def meanings(platform: Platform | None) -> dict[str, str]:
    """The terms in all their forms, and the platform's own processors and memories."""
    known = {term: meaning for term, meaning in TERMS.items() if term not in _EVERYDAY}
    known |= {form: TERMS[term] for form, term in _FORMS.items()}
    if platform:
        known |= {name: memory.about for name, memory in platform.memories.items() if memory.about}
        known |= {name: processor.about for name, processor in platform.processors.items() if processor.about}
    return known


def explained(text: str, known: Mapping[str, str]) -> str:
    """The text as HTML, with each known term's meaning a hover away at its first use."""
    words = "|".join(map(re.escape, sorted(known, key=len, reverse=True)))
    pieces = re.split(rf"(?<![\w'])({words})(?![\w'])", text)
    return "".join(
        term(piece, known[piece]) if index % 2 and pieces.index(piece) == index else escape(piece)
        for index, piece in enumerate(pieces)
    )


def term(word: str, meaning: str) -> str:
    return f'<abbr title="{escape(meaning)}">{escape(word)}</abbr>'


def policy_term(policy: str) -> str:
    return term(policy, f"The buffer {POLICIES[policy]}.")

"""A queue at the head of a branch, which says what happens to frames that the branch is not ready for."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from neatviz.base.errors import InputError
from neatviz.base.plain_words import ChoiceWords
from neatviz.base.validation import AnyCase, Count, FrameRate
from neatviz.ops.base import Call, Op, Ports, Queueing, Tensor, Types

Frames = Annotated[Count, Field(le=10_000)]
_LATEST_IN_FLIGHT = 4  # as on Neat's RealtimeLatestByStream link


class Queue(Op):
    """Holds frames for the stages after it, and can drop stale ones.

    With `latest`, a new frame replaces the one that waits, so a slow branch drops its own frames and holds up no
    other. A stage that joins it with another branch runs on the frames that both have. A frame is in flight from
    when it leaves the queue until every stage after the queue has finished it. A run computes every frame.
    """

    keyword = "queue"
    main_keys = ("policy", "depth", "min_fps")
    group = "Application"
    kind = "view"
    conversion = "view"
    operations_per_value = 0
    policy: Annotated[
        Literal["block", "latest"], AnyCase, ChoiceWords(block="Wait", latest="Drop the oldest")
    ] = Field(
        "block",
        title="When it is full",
        description="When it is full: block the stage before it, or keep the latest frames.",
    )
    depth: Frames | None = Field(
        None,
        title="Length (frames)",
        description="Frames that may wait: 1 for latest, or else `run.queue_depth`.",
    )
    in_flight: Frames | None = Field(
        None,
        title="In flight per stream",
        description="The most frames of each stream that the stages after it work on at once: 4 for latest.",
    )
    in_flight_total: Frames | None = Field(
        None, title="In flight in all", description="The same, for all streams together."
    )
    min_fps: FrameRate | None = Field(
        None,
        title="Lowest rate",
        description="With latest: the lowest frame rate that still counts as fitting.",
    )

    @model_validator(mode="after")
    def _check_rate(self) -> Self:
        if self.min_fps and self.policy != "latest":
            raise InputError(
                "'min_fps' is for a queue that drops frames.", "Add 'policy: latest'.", key="min_fps"
            )
        return self

    @classmethod
    def starting_params(cls, inputs: Types) -> dict[str, object]:
        return {"policy": "latest"}

    @property
    def queueing(self) -> Queueing:
        drops = self.policy == "latest"
        depth, in_flight = (1, _LATEST_IN_FLIGHT) if drops else (None, None)
        return Queueing(
            drops, self.depth or depth, self.in_flight or in_flight, self.in_flight_total, self.min_fps
        )

    def infer(self, inputs: Types) -> Ports:
        return {"out": inputs[0]}

    def run(self, call: Call) -> list[Tensor]:
        return list(call.inputs)

"""How much of a resource is in use over time: lanes of a processor or link, or bytes of a memory."""

from bisect import bisect_right

FOREVER = 2**200


class Profile:
    """A step function. `levels[i]` holds from `times[i]` until the next time."""

    def __init__(self, limit: int | None) -> None:
        self.limit = limit
        self.times = [0]
        self.levels = [0]
        self._peak = 0  # no level is higher

    def earliest(self, ready: int, length: int, amount: int = 1) -> int | None:
        """The first time from `ready` at which there is room for so long, gaps included. None is never."""
        if self.limit is None or length == 0 or self._peak + amount <= self.limit:
            return ready
        start = ready
        for index in range(bisect_right(self.times, ready) - 1, len(self.times)):
            if self.times[index] >= start + length:
                break
            if self.levels[index] + amount > self.limit:
                if index + 1 == len(self.times):
                    return None
                start = self.times[index + 1]
        return start

    def next_free(self, ready: int, length: int) -> int:
        """As `earliest`, for a lane, which always comes free in the end."""
        start = self.earliest(ready, length)
        assert start is not None
        return start

    def add(self, start: int, end: int, amount: int = 1) -> None:
        if self.limit is None or start >= end:
            return
        first = self._split(start)
        last = len(self.times) if end >= FOREVER else self._split(end)
        for index in range(first, last):
            self.levels[index] += amount
        if amount > 0:
            self._peak = max(self._peak, *self.levels[first:last])
        for index in (last, first):  # merge equal neighbours, so that a long busy stretch is one entry
            if 0 < index < len(self.times) and self.levels[index] == self.levels[index - 1]:
                del self.times[index], self.levels[index]

    def _split(self, time: int) -> int:
        index = bisect_right(self.times, time)
        if self.times[index - 1] == time:
            return index - 1
        self.times.insert(index, time)
        self.levels.insert(index, self.levels[index - 1])
        return index

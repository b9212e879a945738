// A simulation's events, and the counts that they give at any moment. `replay.py` is the other end.
// All times are the simulator's nanoseconds.

/** Moments in order. */
class Moments {
  #sums;

  constructor(times) {
    this.times = times;
  }

  /** How many have come by `time`, inclusive. */
  count(time) {
    let [low, high] = [0, this.times.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.times[middle] <= time) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  /** The area under `count`, up to `time`. */
  area(time) {
    if (!this.#sums) {
      this.#sums = new Float64Array(this.times.length + 1);
      this.times.forEach((each, index) => (this.#sums[index + 1] = this.#sums[index] + each));
    }
    const count = this.count(time);
    return count * time - this.#sums[count];
  }

  after(time) {
    return this.times[this.count(time)] ?? Infinity;
  }

  before(time) {
    return this.times[this.count(Math.ceil(time) - 1) - 1] ?? -Infinity;
  }

  get last() {
    return this.times.at(-1) ?? 0;
  }
}

/** Frames that arrive somewhere and leave again. */
class Stays {
  constructor(arrivals, departures) {
    Object.assign(this, { arrivals, departures });
  }

  /** How many are there at `time`, or on average over the `window` before it. */
  level(time, window = 0) {
    if (window < 1) return this.arrivals.count(time) - this.departures.count(time);
    const area = (until) => this.arrivals.area(until) - this.departures.area(until);
    return Math.max(0, (area(time) - area(time - window)) / window);
  }
}

export class Replay {
  static async unpack(packed) {
    const bytes = Uint8Array.from(atob(packed.times), (character) => character.charCodeAt(0));
    const inflated = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
    const gaps = new Float64Array(await new Response(inflated).arrayBuffer());
    let start = 0;
    const series = packed.lengths.map((length) => {
      const times = gaps.subarray(start, (start += length));
      for (let index = 1; index < length; index++) times[index] += times[index - 1];
      return new Moments(times);
    });
    return new Replay(packed, series);
  }

  constructor({ steps, frames, streams, jams, lone_ns, slowest_ns, note }, series) {
    Object.assign(this, { streams, jams, note, series, loneTime: lone_ns, slowestTime: slowest_ns });
    this.steps = steps.map((step) => ({
      ...step,
      waiting: new Stays(series[step.joined], series[step.left]),
      working: new Stays(series[step.started], series[step.freed]),
      dropped: series[step.dropped],
    }));
    for (const name of ["offered", "delivered", "dropped", "late"]) this[name] = series[frames[name]];
    this.drops = this.steps.some((step) => step.dropped.times.length > 0);
    this.duration = series.reduce((latest, each) => Math.max(latest, each.last), 0);
  }

  /** `skipped` are frames that one branch dropped and another delivered. `late` ones missed the limit. */
  counts(time) {
    const moments = [this.offered, this.delivered, this.dropped, this.late];
    const [offered, delivered, dropped, late] = moments.map((each) => each.count(time));
    const fallen = this.steps.reduce((sum, step) => sum + step.dropped.count(time), 0);
    return {
      offered,
      delivered,
      dropped,
      late,
      inside: offered - delivered - dropped,
      skipped: fallen - dropped,
    };
  }

  /** The mean time from one frame of a stream to its next. */
  get period() {
    return (this.offered.last * this.streams) / this.offered.times.length;
  }

  /** Frames inside the pipeline, on average over the `window` before `time`. */
  backlog(time, window) {
    const area = (until) => this.offered.area(until) - this.delivered.area(until) - this.dropped.area(until);
    return (area(time) - area(time - window)) / window;
  }

  nextEvent(time) {
    return this.series.reduce((next, each) => Math.min(next, each.after(time)), this.duration);
  }

  previousEvent(time) {
    return this.series.reduce((previous, each) => Math.max(previous, each.before(time)), 0);
  }
}

// How fast a replay runs. A speed is simulated nanoseconds for each second on the screen.

export const REAL_TIME = 1e9;
const LONE_FRAME_S = 2.5;
const SLOWEST_FRAME_S = 4;
const DROPPING_FPS = 12; // of each stream, on the screen
const IDLE_GAP_S = 0.7;
const JAM_GROWTH_S = 0.6;
const JAMMED_RUN_S = 10;

/**
 * It starts slow enough to follow a lone frame, and gathers speed where that would take too long: a jam takes
 * many frames to build, drops show only over many, and a frame that queues takes far longer than a lone one.
 */
export function automaticSpeed(replay, time) {
  const slow = (replay.loneTime || replay.duration / replay.offered.times.length || 1) / LONE_FRAME_S;
  if (replay.jams) return Math.max(slow, Math.min(time / JAM_GROWTH_S, replay.duration / JAMMED_RUN_S));
  const fastest = Math.max(
    replay.slowestTime / SLOWEST_FRAME_S,
    replay.drops ? replay.period * DROPPING_FPS : 0,
  );
  return Math.max(slow, Math.min(time / LONE_FRAME_S, fastest));
}

/** The time after `seconds` more on the screen. The automatic pace hurries through spells with no frame inside. */
export function timeAfter(replay, time, seconds, chosenSpeed) {
  const usual = time + seconds * (chosenSpeed ?? automaticSpeed(replay, time));
  const [emptied, next] = [replay.delivered.before(time + 1), replay.offered.after(time)];
  if (chosenSpeed || replay.counts(time).inside || !Number.isFinite(next - emptied)) return usual;
  return Math.max(usual, Math.min(next, time + (seconds * (next - emptied)) / IDLE_GAP_S));
}

export function speedWords(speed) {
  const ratio = Number((speed < REAL_TIME ? REAL_TIME / speed : speed / REAL_TIME).toPrecision(2));
  if (ratio < 1.1) return "real time";
  return `${ratio.toLocaleString("en")}× ${speed < REAL_TIME ? "slower" : "faster"}`;
}

export function timeWords(time) {
  if (time >= 1e9) return `${(time / 1e9).toFixed(2)} s`;
  return time && time < 1e5
    ? `${(time / 1e3).toFixed(1)} µs`
    : `${(time / 1e6).toFixed(time < 1e7 ? 2 : 1)} ms`;
}

// Ties the player to the timeline chart, where one is open: a line marks the moment, and a click moves it.
import { newElement } from "./elements.js";

const TIMELINE = ".st-key-pipeline .js-plotly-plot, #pipeline.js-plotly-plot";
const NS_PER_MS = 1e6;

export class Playhead {
  #line = newElement("div", { className: "nv-playhead" });

  constructor(seek) {
    this.#line.style.cssText =
      "position: absolute; width: 2px; margin-left: -1px; background: currentColor; pointer-events: none";
    let press;
    document.addEventListener(
      "pointerdown",
      (event) => (press = event.target.closest?.(TIMELINE) && event),
      true,
    );
    // Plotly covers the page while the button is down, so no click arrives. A drag is its zoom.
    document.addEventListener(
      "pointerup",
      (release) => {
        if (!press?.target.matches(".nsewdrag") || Math.abs(release.clientX - press.clientX) > 3) return;
        const chart = press.target.closest(TIMELINE);
        const { xaxis } = chart._fullLayout;
        seek(xaxis.p2l(press.clientX - chart.getBoundingClientRect().left - xaxis._offset) * NS_PER_MS);
      },
      true,
    );
  }

  /** With no time, or one outside the chart, the line goes. */
  show(time) {
    const chart = time === null ? null : document.querySelector(TIMELINE);
    const { xaxis, yaxis } = chart?._fullLayout ?? {};
    const x = xaxis?.l2p(time / NS_PER_MS);
    if (!(x >= 0 && x <= xaxis._length)) return this.#line.remove();
    const holder = chart.querySelector(".svg-container");
    if (this.#line.parentNode !== holder) holder.append(this.#line);
    Object.assign(this.#line.style, {
      left: `${xaxis._offset + x}px`,
      top: `${yaxis._offset}px`,
      height: `${yaxis._length}px`,
    });
  }
}

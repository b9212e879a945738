// Pan and zoom of a `world` element inside an `area`, for both the canvas and the route viewer.
import { followDrag } from "./dom.js";

export const VIEW_MARGIN_PX = 8;
const TITLE_PX = 16; // a fit keeps clear of the panel's title
const [MIN_SCALE, MAX_SCALE] = [0.03, 4];

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

export class Viewport {
  x = 0;
  y = 0;
  scale = 1;
  /** True until the user takes the view over; while it is, the view is fitted again after changes. */
  following = true;
  /** Maximised: the wheel has no page to scroll, and a fit may enlarge. */
  alone = false;
  /** The smallest scale at which all text is at least 12 px. */
  legibleScale = 1;
  bounds = { x: 0, y: 0, width: 1, height: 1 };
  /** Called after each pan, zoom or change of content. */
  onShow = null;

  constructor(area, world) {
    this.area = area;
    this.world = world;
    area.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
  }

  toWorld({ clientX, clientY }) {
    const { left, top } = this.area.getBoundingClientRect();
    return [(clientX - left - this.x) / this.scale, (clientY - top - this.y) / this.scale];
  }

  setBounds(bounds) {
    this.bounds = bounds;
    this.#show();
  }

  get heightNeeded() {
    return TITLE_PX + this.bounds.height * this.legibleScale + 2 * VIEW_MARGIN_PX;
  }

  /** Centre the content, or show its start where it does not fit at the `smallest` scale. */
  fit(smallest = this.legibleScale) {
    const { x, y, width, height } = this.bounds;
    const [roomX, roomY] = [this.area.clientWidth, this.area.clientHeight - TITLE_PX];
    const whole = Math.min((roomX - 2 * VIEW_MARGIN_PX) / width, (roomY - 2 * VIEW_MARGIN_PX) / height);
    this.scale = Math.max(Math.min(whole, this.alone ? 1.4 : 1), smallest);
    const lead = (room, size) => (size <= room ? (room - size) / 2 : VIEW_MARGIN_PX);
    this.x = lead(roomX, width * this.scale) - x * this.scale;
    this.y = TITLE_PX + lead(roomY, height * this.scale) - y * this.scale;
    this.following = smallest === this.legibleScale;
    this.#show();
  }

  /** The Fit button: a readable view, and on a second press everything, however small. */
  toggleFit() {
    const before = this.world.style.transform;
    this.fit();
    if (this.world.style.transform === before && this.area.dataset.more) this.fit(MIN_SCALE);
  }

  /** Pan just far enough to show `box`. */
  reveal(box) {
    const shift = (start, size, room) => {
      if (start < 0) return 2 * VIEW_MARGIN_PX - start;
      return start + size > room ? Math.max(room - 2 * VIEW_MARGIN_PX - start - size, -start) : 0;
    };
    this.x += shift(this.x + box.x * this.scale, box.width * this.scale, this.area.clientWidth);
    this.y += shift(this.y + box.y * this.scale, box.height * this.scale, this.area.clientHeight);
    this.#show();
  }

  panBy(dx, dy) {
    this.x += dx;
    this.y += dy;
    this.following = false;
    this.#show();
  }

  zoomBy(factor, [aboutX, aboutY] = [this.area.clientWidth / 2, this.area.clientHeight / 2]) {
    const change = clamp(this.scale * factor, MIN_SCALE, MAX_SCALE) / this.scale;
    this.scale *= change;
    this.panBy((aboutX - this.x) * (1 - change), (aboutY - this.y) * (1 - change));
  }

  /** Pan for as long as this press lasts, or call `click` if it does not move. */
  dragFrom(press, click) {
    let last = press;
    followDrag(press, {
      click,
      move: (event) => {
        this.area.classList.add("panning");
        this.panBy(event.clientX - last.clientX, event.clientY - last.clientY);
        last = event;
      },
      end: () => this.area.classList.remove("panning"),
    });
  }

  #wheel(event) {
    if (event.ctrlKey || event.metaKey) {
      // A pinch on a touchpad arrives as Ctrl and the wheel.
      const { left, top } = this.area.getBoundingClientRect();
      this.zoomBy(Math.exp(-clamp(event.deltaY, -25, 25) / 120), [event.clientX - left, event.clientY - top]);
    } else if (this.alone) this.panBy(-event.deltaX, -event.deltaY);
    else if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) this.panBy(-event.deltaX, 0);
    else return; // The plain wheel belongs to the page.
    event.preventDefault();
  }

  #show() {
    // Whole pixels keep text sharp.
    const [x, y] = [Math.round(this.x), Math.round(this.y)];
    const [left, top] = [x + this.bounds.x * this.scale, y + this.bounds.y * this.scale];
    const more = {
      left: left < -VIEW_MARGIN_PX,
      top: top < -VIEW_MARGIN_PX,
      right: left + this.bounds.width * this.scale > this.area.clientWidth + VIEW_MARGIN_PX,
      bottom: top + this.bounds.height * this.scale > this.area.clientHeight + VIEW_MARGIN_PX,
    };
    this.area.dataset.more = Object.keys(more)
      .filter((side) => more[side])
      .join(" ");
    this.area.style.backgroundPosition = `${x}px ${y}px`;
    this.world.style.transform = `translate(${x}px, ${y}px) scale(${this.scale})`;
    this.onShow?.();
  }
}

// Copies a picture in the page to the clipboard, as a PNG that is sharp enough for a slide or for print.
import { html, streamlitIsRunning } from "./dom.js";

const COPY_LABEL = "Copy image";
const COPY_WIDTH_PX = 2400;
const COPY_MOST_PIXELS = 16_000_000; // Safari's limit for a canvas
const COPY_POLL_MS = 50;
const COPY_RETRY_MS = 1500;
const COPY_PATIENCE_MS = 60_000;
const COPIED_FOR_MS = 2500;

/** The component as Python last drew it. The module outlives a remount. */
let copier;

/** A click may follow an edit at once. Python answers it after drawing the picture that the edit brings. */
async function freshPicture() {
  const pause = () => new Promise((resolve) => setTimeout(resolve, COPY_POLL_MS));
  const clickedAt = Date.now();
  let askedAt = 0;
  await pause(); // a field sends its value just after it is left
  while (!(copier.data.answered >= clickedAt) || streamlitIsRunning()) {
    if (Date.now() - clickedAt > COPY_PATIENCE_MS) throw new Error("The figure was not drawn.");
    if (!askedAt || (Date.now() - askedAt > COPY_RETRY_MS && !streamlitIsRunning())) {
      askedAt = Date.now();
      copier.setStateValue("asked", askedAt);
    }
    await pause();
  }
  await pause();
  const picture = document.querySelector(copier.data.selector);
  await picture.decode();
  return picture;
}

function pictureAsPng(picture) {
  const { naturalWidth: width, naturalHeight: height } = picture;
  const isDrawing = picture.src.startsWith("data:image/svg");
  const wanted = isDrawing ? Math.max(2, COPY_WIDTH_PX / width) : 1;
  const scale = Math.min(wanted, Math.sqrt(COPY_MOST_PIXELS / (width * height)));
  const canvas = html("canvas", { width: Math.round(width * scale), height: Math.round(height * scale) });
  canvas.getContext("2d").drawImage(picture, 0, 0, canvas.width, canvas.height);
  return new Promise((resolve) => canvas.toBlob(resolve, "image/png"));
}

export default function (component) {
  const { parentElement } = (copier = component);
  if (parentElement.querySelector("button")) return;
  const button = html("button", { type: "button", "aria-live": "polite" }, COPY_LABEL);
  const problem = html("p", { role: "alert" });
  button.addEventListener("click", async () => {
    problem.textContent = "";
    try {
      // The item is made within the click, as browsers demand, and its content follows.
      const png = freshPicture().then(pictureAsPng);
      await navigator.clipboard.write([new ClipboardItem({ "image/png": png })]);
      button.textContent = "Copied";
      setTimeout(() => (button.textContent = COPY_LABEL), COPIED_FOR_MS);
    } catch {
      problem.textContent = window.isSecureContext
        ? "The browser did not allow the copy. Download the figure instead."
        : "Browsers copy pictures only over https or on localhost. Download the figure instead.";
    }
  });
  parentElement.append(button, problem);
}

// An offload's six steps beside the host's calls for one of them, the kernel, and the plain loop: host_code.py's Listing.
import { newElement } from "../../render/player/web/elements.js";

const CODE_MARKS = /(\/\/.*)|\b(cl[A-Z]\w+|__kernel|__global|__local|barrier|get_\w+_id|for)\b/g;

function codeLine(line) {
  // Splitting on two groups gives plain text, a comment and a word by turns.
  const pieces = line
    .split(CODE_MARKS)
    .map((piece, at) => (piece && at % 3 ? newElement(at % 3 === 1 ? "i" : "b", {}, piece) : (piece ?? "")));
  const node = newElement("span", {}, ...pieces, "\n");
  node.style.setProperty("--indent", `${line.search(/\S|$/) + 2}ch`);
  return node;
}

function codePane(name, heading, code) {
  const text = newElement("pre", {}, ...code.trimEnd().split("\n").map(codeLine));
  text.tabIndex = 0;
  return newElement("section", { className: name }, newElement("h4", {}, heading), text);
}

/** `part` counts from 1. `choose(part)` is called for a click on a step. */
export function showListing(holder, listing, part, choose) {
  const drawn = JSON.stringify(listing);
  if (holder.drawn !== drawn) {
    holder.drawn = drawn;
    const steps = listing.steps.map(({ name, time }, at) => {
      const button = newElement(
        "button",
        {},
        newElement("b", {}, String(at + 1)),
        newElement("span", {}, name),
        newElement("small", {}, time),
      );
      button.onclick = () => choose(at + 1);
      return button;
    });
    const kernel = codePane("kernel", `The kernel, on the GPU: ${listing.kernel_file}`, listing.kernel);
    const panes = [
      newElement("section", { className: "host" }),
      kernel,
      codePane("loop", "The same in plain C, on the CPU", listing.loop),
    ];
    holder.replaceChildren(
      newElement("div", { className: "nv-listing" }, newElement("nav", {}, ...steps), ...panes),
    );
    // A long kernel opens at its entry point, past its macros.
    const entry = [...kernel.querySelectorAll("span")].find((line) =>
      line.textContent.startsWith("__kernel"),
    );
    requestAnimationFrame(() => (kernel.lastChild.scrollTop = entry?.offsetTop ?? 0));
  }
  holder
    .querySelectorAll("button")
    .forEach((button, at) => button.setAttribute("aria-pressed", at + 1 === part));
  const { name, calls } = listing.steps[part - 1];
  holder.querySelector(".host").replaceWith(codePane("host", `The host's calls: ${part}. ${name}`, calls));
}

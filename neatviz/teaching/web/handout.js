// Works a handout. It computes nothing: it looks up what handout/building.py stored for the controls' position.
import { newElement } from "../../render/player/web/elements.js";
import { listenToClicker } from "./clicker.js";
import { showGuess } from "./guess.js";
import { showListing } from "./listing.js";
import { showPicture } from "./picture.js";
import { showPlaying } from "./playing.js";

const byId = (id) => document.getElementById(id);
const outline = JSON.parse(byId("outline").textContent);
const stored = JSON.parse(byId("stored").textContent);
const stops = outline.controls.map((control) => control.start);
let showing = {}; // has the keys of a lesson's link: answer, picture, part, of and step

function change(changes) {
  showing = { ...showing, ...changes };
  drawHandout();
}

/** The HTML was escaped when the file was made. */
function fill(id, html) {
  const holder = byId(id);
  if (holder.filled !== html) holder.innerHTML = holder.filled = html;
  holder.hidden = !html;
}

function controlField({ label, values, is_slider, start }, index) {
  const shown = newElement("output", {}, values[start]);
  const oninput = ({ target }) => {
    stops[index] = Number(target.value);
    shown.value = target.ariaValueText = values[stops[index]];
    drawHandout();
  };
  if (is_slider) {
    const slider = newElement("input", { type: "range", max: values.length - 1, value: start, oninput });
    Object.assign(slider, { ariaLabel: label, ariaValueText: values[start], disabled: values.length < 2 });
    return newElement("div", { className: "slider" }, newElement("span", {}, label), shown, slider);
  }
  const choice = (text, value) =>
    newElement(
      "label",
      {},
      newElement("input", {
        type: "radio",
        name: `control${index}`,
        value,
        checked: value === start,
        oninput,
      }),
      text,
    );
  return newElement(
    "div",
    { className: "choice", role: "radiogroup", ariaLabel: label },
    newElement("span", {}, label),
    ...values.map(choice),
  );
}

/** The buttons stay while their labels do, and so does the keyboard's focus. */
function offer(id, labels, chosen, key) {
  const holder = byId(id);
  holder.hidden = labels.length < 2;
  if (holder.offered !== JSON.stringify(labels)) {
    holder.offered = JSON.stringify(labels);
    holder.replaceChildren(
      ...labels.map(([value, text]) =>
        newElement("button", { value, onclick: () => change({ [key]: value }) }, text),
      ),
    );
  }
  for (const button of holder.children) button.ariaPressed = button.value === chosen;
}

function drawSteps(steps) {
  const picked = Object.hasOwn(steps, showing.step) ? showing.step : "";
  const options = Object.entries(steps).map(([value, [label]]) => new Option(label, value));
  byId("steps").replaceChildren(
    new Option("Click a step, or choose one here, to see its arithmetic", ""),
    ...options,
  );
  Object.assign(byId("steps"), { hidden: !options.length, value: picked });
  fill("sums", picked && stored[steps[picked][1]]);
  return picked;
}

function drawView(view) {
  const picked = drawSteps(view.steps ?? {});
  byId("picture").hidden = !("svg" in view);
  byId("listing").hidden = !("listing" in view);
  byId("playing").hidden = !("playing" in view);
  showPlaying(byId("playing"), stored[view.playing]);
  const pick = (step) => change({ step: step === showing.step ? "" : step });
  if ("svg" in view) showPicture(byId("picture"), { ...view, svg: stored[view.svg], picked }, pick);
  if ("listing" in view)
    showListing(byId("listing"), stored[view.listing], Number(showing.part ?? 1), (part) => change({ part }));
  fill("other", stored[view.html] ?? "");
  fill("caption", view.caption ?? "");
  document.body.classList.toggle("has-sums", picked !== "");
  document.body.classList.toggle("has-listing", "listing" in view);
}

function drawStage(here, revealed) {
  const exhibits = outline.exhibits.filter((each) => (revealed ? each.with_answer : each.with_question));
  const tabs = exhibits.map((each) => [each.slug, each.heading]);
  if (revealed && outline.why) tabs.push([outline.why, "Why"]);
  const [slug] = tabs.find(([each]) => each === showing.picture) ?? tabs[0];
  const exhibit = exhibits.find((each) => each.slug === slug);
  const variants = exhibit?.variants ?? [];
  const variant = Math.max(
    0,
    variants.findIndex(([name]) => name === showing.of),
  );
  offer("tabs", tabs, slug, "picture");
  offer("variants", variants, variants[variant]?.[0], "of");
  drawView(
    exhibit ? stored[here.views[outline.exhibits.indexOf(exhibit)][variant]] : { html: here.explanation },
  );
  fill("problems", stored[revealed ? here.problems : here.first_problems]);
}

function toggleAnswer() {
  showing = showing.answer ? {} : { answer: "1" };
  drawHandout();
}

function beatShown() {
  if (!showing.answer) return 0;
  const isReached = (beat) =>
    beat.answer && beat.picture === showing.picture && (beat.part ?? 1) <= (showing.part ?? 1);
  return Math.max(1, outline.beats.findLastIndex(isReached));
}

function advance(by) {
  const beat = outline.beats[beatShown() + by];
  if (beat) showing = { ...beat, of: beat.picture === showing.picture ? showing.of : undefined };
  drawHandout();
}

function drawHandout() {
  const position = stops.reduce(
    (index, stop, control) => index * outline.controls[control].values.length + stop,
    0,
  );
  const here = stored[outline.positions[position]];
  const revealed = Boolean(showing.answer);
  document.body.classList.toggle("revealed", revealed);
  fill("question", stored[here.question]);
  fill("answer", revealed ? stored[here.answer] : "");
  const guess = { lesson: outline.key, position, revealed, form: stored[here.form], solution: here.solution };
  showGuess(byId("guess"), guess, toggleAnswer);
  byId("reveal").textContent = revealed ? "Hide the answer" : "Show the answer";
  byId("back").disabled = beatShown() === 0;
  byId("forward").disabled = beatShown() === outline.beats.length - 1;
  drawStage(here, revealed);
}

byId("controls").append(...outline.controls.map(controlField));
byId("reveal").onclick = toggleAnswer;
byId("back").onclick = () => advance(-1);
byId("forward").onclick = () => advance(1);
byId("steps").onchange = ({ target }) => change({ step: target.value });
listenToClicker(() => true, advance);
drawHandout();

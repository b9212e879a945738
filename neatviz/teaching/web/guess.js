// A student's guess: its field or choices, and after the reveal, how it compares with the computed answer.
// It stays in this tab's storage, so neither a slow server nor a reload loses it, and no link carries it.
import { newElement } from "../../render/player/web/elements.js";

const SPOT_ON = 0.01; // answers are shown to three digits
const CLOSE = 0.1;

const guesses = new Map(); // for a browser that refuses storage

function keptGuess(lesson) {
  try {
    if (!guesses.has(lesson))
      guesses.set(lesson, JSON.parse(sessionStorage.getItem(`neatviz:guess:${lesson}`)));
  } catch {}
  return guesses.get(lesson) ?? { text: "" };
}

function keepGuess(lesson, changes) {
  guesses.set(lesson, { ...keptGuess(lesson), ...changes });
  try {
    sessionStorage.setItem(`neatviz:guess:${lesson}`, JSON.stringify(guesses.get(lesson)));
  } catch {}
}

/** The number in the form's unit, and whether a unit was typed; or null. 1,024 is a thousand, and 1,5 a fraction. */
function readGuess(text, form) {
  const [, digits, unit] = text.trim().match(/^([-+]?[\d.,]+(?:e[-+]?\d+)?)\s*(.*)$/i) ?? [];
  if (!digits) return null;
  const isGrouped = /^[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?$/.test(digits);
  const number = Number(isGrouped ? digits.replaceAll(",", "") : digits.replace(",", "."));
  const named = Object.keys(form.units).find((name) => name.toLowerCase() === unit.toLowerCase());
  const size = unit ? form.units[named] : 1;
  return Number.isFinite(number * size) ? { number: number * size, hasUnit: unit !== "" } : null;
}

function numberVerdict(guessed, answer) {
  const off = Math.abs(guessed - answer) / Math.abs(answer);
  const side = guessed > answer ? "too high" : "too low";
  if (guessed === answer || off <= SPOT_ON) return ["right", "✓ Spot on"];
  if (off <= CLOSE) return ["right", `✓ Close: ${Math.round(100 * off)}% ${side}`];
  if (guessed <= 0 || answer <= 0) return ["wrong", `✗ ${side[0].toUpperCase()}${side.slice(1)}`];
  const factor = Math.max(guessed / answer, answer / guessed);
  const by =
    factor < 2 ? `${Math.round(100 * off)}%` : `${Number(factor.toPrecision(2)).toLocaleString("en")} times`;
  return ["wrong", `✗ ${by} ${side}`];
}

function guessResult({ form, solution, position }, { text, madeAt }) {
  const read = form.is_number ? readGuess(text, form) : null;
  const unit = read && !read.hasUnit ? (form.unit === "%" ? "%" : ` ${form.unit}`) : "";
  let [tone, verdict] = ["", ""];
  if (solution && madeAt !== position) verdict = "You guessed at other settings";
  else if (solution && read) [tone, verdict] = numberVerdict(read.number, solution.number);
  else if (solution && form.choices.length)
    [tone, verdict] = solution.right.includes(text) ? ["right", "✓ Right"] : ["wrong", "✗ Not this time"];
  const pair = (className, label, value) =>
    newElement("span", { className }, label, newElement("b", {}, value));
  return newElement(
    "p",
    { className: `nv-guess-result ${tone}`, role: "status" },
    pair("guessed", "Your guess: ", `${text.trim()}${unit}`.trim()),
    solution ? pair("computed", " Answer: ", solution.shown) : "",
    verdict ? newElement("span", { className: "verdict" }, ` ${verdict}`) : "",
  );
}

function guessFields({ lesson, form }, reveal) {
  const { text } = keptGuess(lesson);
  const oninput = ({ target }) => keepGuess(lesson, { text: target.value });
  if (form.choices.length) {
    const choice = (value) =>
      newElement(
        "label",
        {},
        newElement("input", { type: "radio", name: "guess", value, checked: value === text, oninput }),
        value,
      );
    const choices = newElement("div", {}, ...form.choices.map(choice));
    return newElement("fieldset", { className: "nv-guess" }, newElement("legend", {}, form.ask), choices);
  }
  const field = newElement("input", {
    type: "text",
    value: text,
    maxLength: 200,
    autocomplete: "off",
    oninput,
  });
  Object.assign(
    field,
    form.is_number ? { inputMode: "decimal", className: "number", placeholder: "Your guess" } : {},
  );
  field.onkeydown = (event) => {
    event.stopPropagation(); // Streamlit cannot see a field in a shadow root, and would take letters for its shortcuts
    if (event.key === "Enter" && !event.isComposing) reveal();
  };
  return newElement("label", { className: "nv-guess" }, form.ask, newElement("div", {}, field, form.unit));
}

/** `state` has the `lesson`'s key, the `position`'s, `revealed`, and guessing.py's `form` and `solution`. */
export function showGuess(holder, state, reveal) {
  const { lesson, form, revealed, position } = state;
  // A guess is for the settings at the reveal, which may come in the same message as a slider's last move.
  if (!revealed || keptGuess(lesson).isOpen) keepGuess(lesson, { madeAt: position, isOpen: !revealed });
  const drawn = JSON.stringify(revealed ? state : [lesson, form]);
  if (holder.drawn === drawn) return; // a field that stays keeps its cursor
  holder.drawn = drawn;
  const guess = keptGuess(lesson);
  if (!revealed) holder.replaceChildren(guessFields(state, reveal));
  else holder.replaceChildren(guess.text.trim() ? guessResult(state, guess) : "");
}

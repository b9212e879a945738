// Carries Source's unapplied typing to the autosave. Each component is a module of its own, hence an event.
const TYPING_EVENT = "neatviz-typing";

export function announceTyping(typed) {
  document.dispatchEvent(new CustomEvent(TYPING_EVENT, { detail: typed }));
}

export function onTyping(listener) {
  document.addEventListener(TYPING_EVENT, (event) => listener(event.detail));
}

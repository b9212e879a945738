// The entry point of the clicker. Streamlit keeps only the last of several quick messages, so each message holds
// every press that Python has not yet acknowledged. `clicker.py` is the other end.
import { listenToClicker } from "../../teaching/web/clicker.js";

let page;
let presses = [];
let serial = Date.now(); // so that it also rises from one load of the page to the next

function press(by) {
  presses = [...presses.filter(([own]) => own > page.data.done), [++serial, by]];
  page.setStateValue("presses", { session: page.data.session, presses });
}

export default function (component) {
  if (!page) listenToClicker(() => page.data.presenting && page.parentElement.isConnected, press);
  if (page?.data.session !== component.data.session) presses = [];
  page = component;
}

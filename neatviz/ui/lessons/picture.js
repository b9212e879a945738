// The entry point of a lesson's picture. It reports clicks on the groups that stand for steps.
import { showPicture } from "../../teaching/web/picture.js";

export default function ({ data, parentElement, setTriggerValue }) {
  showPicture(parentElement.querySelector("#picture"), data, (step) => setTriggerValue("pick", step));
}

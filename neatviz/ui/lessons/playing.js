// The entry point of a lesson's player. It tells Python nothing.
import { showPlaying } from "../../teaching/web/playing.js";

export default function ({ data, parentElement }) {
  showPlaying(parentElement.querySelector("#playing"), data);
}

// The entry point of a student's guess. It tells Python nothing.
import { showGuess } from "../../teaching/web/guess.js";

export default function ({ data, parentElement }) {
  const reveal = () => document.querySelector(".st-key-lesson_reveal button").click();
  showGuess(parentElement.querySelector("#guess"), data, reveal);
}

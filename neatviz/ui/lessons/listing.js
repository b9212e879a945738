// The entry point of an offload's code. It reports which of the six steps is chosen.
import { showListing } from "../../teaching/web/listing.js";

export default function ({ data, parentElement, setTriggerValue }) {
  showListing(parentElement.querySelector("#listing"), data.listing, data.part, (part) => setTriggerValue("part", part));
}

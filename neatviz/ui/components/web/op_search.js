// Finds ops by what is typed, in British or American spelling, in another form of the word, or with one slip.

const SHORTEST_STEM = 4;

/** Lower-case words with one spelling for both: "Normalize_colour" gives "normalise color". */
function oneSpelling(text) {
  return text
    .toLowerCase()
    .replace(/[\s_-]+/g, " ")
    .replaceAll("z", "s")
    .replaceAll("grey", "gray")
    .replaceAll("centre", "center")
    .replace(/(?<=\w{3})ou(?=r|\b)/g, "o")
    .trim();
}

/** "resizing" and "normalisation" lose their endings, and so are found in "resize" and "normalize". */
function stem(word) {
  const shorter = word.replace(/(ations?|s?ions?|ing|ers?|ed|es|s)$/, "");
  return shorter.length >= SHORTEST_STEM ? shorter : word;
}

/** Whether a letter added, dropped, changed or swapped turns one word into the other. */
function differByASlip(typed, name) {
  const variants = (word) => [word, ...[...word].map((_, at) => word.slice(0, at) + word.slice(at + 1))];
  return typed.length > SHORTEST_STEM && variants(typed).some((each) => variants(name).includes(each));
}

/** The entries that hold every word typed; those named by it come before those that only mention it. */
export function matchingOps(entries, typed) {
  const query = oneSpelling(typed);
  const words = query.split(" ");
  const rank = ({ op, title, group, summary }) => {
    const names = [op, title].map(oneSpelling).flatMap((name) => [name, name.replaceAll(" ", "")]);
    const [named, described] = [names.join(" "), oneSpelling(`${group} ${summary}`)];
    const holds = (text) => words.every((word) => text.includes(stem(word)));
    return [
      names.includes(query),
      names.some((name) => name.startsWith(stem(query))),
      holds(named),
      holds(`${named} ${described}`),
      words.every((word) => named.split(" ").some((name) => differByASlip(word, name))),
    ].indexOf(true);
  };
  return entries.filter((entry) => rank(entry) >= 0).sort((a, b) => rank(a) - rank(b));
}

// Streamlit changes theme without running the page, whose pictures would keep the old theme's colours.

/** Calls `listener` with "light" or "dark", now and whenever the page's look may have changed. */
export function watchTheme(listener) {
  const app = document.querySelector(".stApp");
  const report = () => listener(getComputedStyle(app).colorScheme === "dark" ? "dark" : "light");
  new MutationObserver(report).observe(app, { attributeFilter: ["class"] });
  report();
}

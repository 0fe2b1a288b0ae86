/* The page of src/compareView.ts. The table arrives with all of its text escaped. */
/* global acquireVsCodeApi, document, window */

const editor = acquireVsCodeApi();
const [heading, filter, main] = ["h1", "input", "main"].map((name) => document.querySelector(name));
let shown;

function applyFilter() {
  const wanted = filter.value.toLowerCase();
  for (const kind of main.querySelectorAll(".kind")) kind.hidden = wanted !== "";
  for (const file of main.querySelectorAll(".file")) {
    const texts = [...file.querySelectorAll("a, small")].map((each) => each.textContent.toLowerCase());
    file.hidden = !texts.some((text) => text.includes(wanted));
  }
}

window.addEventListener("message", ({ data }) => {
  heading.textContent = data.heading;
  if (data.table === shown) return;
  main.innerHTML = shown = data.table;
  applyFilter();
});
filter.addEventListener("input", applyFilter);
main.addEventListener("click", (event) => {
  const open = event.target.dataset.path;
  if (!open) return;
  event.preventDefault();
  event.stopPropagation();
  editor.postMessage({ open });
});
editor.postMessage({});

"use strict";

// Everything shown is already in the page. This only copies and reorders it, and parses no text.

const panel = document.querySelector("dialog");
let selected = null;

/** A copy of a figure's trace, with the traces of its inputs inside it. */
function traceOf(link) {
  const trace = document.getElementById(link.hash.slice(1)).cloneNode(true);
  trace.removeAttribute("id");
  for (const input of trace.querySelectorAll(".inputs a")) input.replaceWith(traceOf(input));
  return trace;
}

function select(number) {
  selected?.classList.remove("selected");
  selected = number;
  number.classList.add("selected");
  panel.lastElementChild.replaceChildren(traceOf(number));
  panel.show();
  panel.scrollTop = 0;
  panel.querySelector("button").focus();
  number.scrollIntoView({ block: "nearest" });
}

function dismiss() {
  panel.close();
  selected.classList.remove("selected");
  selected.focus();
}

document.addEventListener("click", (event) => {
  const number = event.target.closest("a.n");
  if (!number) return;
  event.preventDefault();
  select(number);
});
document.addEventListener("keydown", (event) => {
  if (event.key === "Escape" && panel.open) dismiss();
});
panel.querySelector("button").addEventListener("click", dismiss);

/** Dollars first and then each other unit on its own, as amounts in two cannot be ranked. */
function compare(a, b, direction) {
  const [first, second] = [a.dataset.unit, b.dataset.unit];
  if (!first && !second) return direction * a.textContent.localeCompare(b.textContent);
  if (first === second) return direction * (a.dataset.value - b.dataset.value);
  const rank = (unit) => (!unit ? 2 : unit.startsWith("USD") ? 0 : 1);
  return rank(first) - rank(second) || first.localeCompare(second);
}

function sortBy(heading) {
  const [body] = heading.closest("table").tBodies;
  const was = heading.getAttribute("aria-sort");
  const descending = was ? was === "ascending" : heading.classList.contains("value");
  for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", descending ? "descending" : "ascending");
  const cell = (row) => row.cells[heading.cellIndex];
  body.append(...[...body.rows].sort((a, b) => compare(cell(a), cell(b), descending ? -1 : 1)));
}

for (const heading of document.querySelectorAll(".sortable thead th")) {
  const button = document.createElement("button");
  button.append(...heading.childNodes);
  button.addEventListener("click", () => sortBy(heading));
  heading.append(button);
}

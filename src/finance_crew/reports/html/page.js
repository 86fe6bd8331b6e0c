"use strict";

// Everything shown is already in the page. This only copies and reorders it, and parses no text.

const panel = document.querySelector("dialog");
let selected = null;

/** A valuation rests on thousands of traces. Beyond this many, an input stays a link to its own. */
const MOST_AT_ONCE = 40;

function copyOf(link) {
  const trace = document.getElementById(link.hash.slice(1)).cloneNode(true);
  trace.removeAttribute("id");
  return trace;
}

/** A copy of a figure's trace, with the traces of its inputs inside it, a level at a time. */
function traceOf(link) {
  const trace = copyOf(link);
  let inputs = trace.querySelectorAll(".inputs a[href^='#']");
  for (let count = inputs.length; inputs.length && count <= MOST_AT_ONCE; count += inputs.length) {
    for (const input of inputs) input.replaceWith(copyOf(input));
    inputs = trace.querySelectorAll(".inputs a[href^='#']");
  }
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
panel.addEventListener("click", (event) => {
  const input = event.target.closest(".inputs a[href^='#']");
  if (!input) return;
  event.preventDefault();
  const trace = traceOf(input);
  input.replaceWith(trace);
  trace.tabIndex = -1;
  trace.focus();
});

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
  const rows = [...body.querySelectorAll("tr:not(.total)")];
  body.prepend(...rows.sort((a, b) => compare(cell(a), cell(b), descending ? -1 : 1)));
}

function makeSortable(root) {
  for (const heading of root.querySelectorAll(".sortable thead th")) {
    const button = document.createElement("button");
    button.append(...heading.childNodes);
    button.addEventListener("click", () => sortBy(heading));
    heading.append(button);
  }
}

makeSortable(document);

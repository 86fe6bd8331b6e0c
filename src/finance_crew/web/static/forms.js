"use strict";

// Forms that answer as they are filled in. The server still does all of the work:
//   data-instant="#id"    on a form, puts the page's answer to its fields into that element, and
//                         keeps the fields in the address.
//   data-suggest="URL"    on a field, lists options for what stands before its caret. An option has
//                         data-href, or data-text and how many characters that data-replaces.
//   data-sends            on a file field, sends its form once a file is chosen or dropped.

const PAUSE = 120;
const timers = new WeakMap();

function afterPause(element, work) {
  clearTimeout(timers.get(element));
  timers.set(element, setTimeout(work, PAUSE));
}

function answer(form) {
  const filled = [...new FormData(form)].filter(([, value]) => value);
  history.replaceState(null, "", `?${new URLSearchParams(filled)}`);
  if (panel.open) panel.close(); // It would explain a number that is gone.
  pane.hidden = true;
  panel.inert = false;
  load(document.querySelector(form.dataset.instant), location.href);
}

const listOf = (field) => document.getElementById(field.getAttribute("aria-controls"));

async function suggest(field) {
  const typed = field.value.slice(0, field.selectionStart).slice(-100);
  await load(listOf(field), `${field.dataset.suggest}?${new URLSearchParams({ typed })}`);
  highlight(field, null);
  const hasOptions = Boolean(listOf(field).querySelector("[role=option]"));
  field.setAttribute("aria-expanded", hasOptions && field === document.activeElement);
}

function highlight(field, option) {
  for (const each of listOf(field).children) each.setAttribute("aria-selected", each === option);
  if (option) field.setAttribute("aria-activedescendant", option.id);
  else field.removeAttribute("aria-activedescendant");
}

function shut(field) {
  clearTimeout(timers.get(field));
  field.setAttribute("aria-expanded", "false");
  highlight(field, null);
}

function choose(field, { dataset: { href, text, replaces } }) {
  if (href) return location.assign(href);
  field.setRangeText(text, field.selectionStart - replaces, field.selectionStart, "end");
  field.dispatchEvent(new Event("input", { bubbles: true }));
  shut(field);
}

document.addEventListener("input", ({ target }) => {
  if (target.dataset.suggest) {
    shut(target); // The options were for other text.
    afterPause(target, () => suggest(target));
  }
  const form = target.closest("form[data-instant]");
  if (form && !("quiet" in target.dataset)) afterPause(form, () => answer(form));
});

// Before the other scripts, for which Enter sends a form and Escape closes a panel.
addEventListener("keydown", (event) => {
  const field = event.target;
  if (!field.dataset?.suggest || field.getAttribute("aria-expanded") !== "true") return;
  const options = [...listOf(field).children];
  const at = options.findIndex((option) => option.ariaSelected === "true");
  if (event.key === "ArrowDown") highlight(field, options[(at + 1) % options.length]);
  else if (event.key === "ArrowUp") highlight(field, options.at(Math.max(at, 0) - 1));
  else if (event.key === "Escape") shut(field);
  else if (at >= 0 && ["Enter", "Tab"].includes(event.key)) choose(field, options[at]);
  else return;
  event.preventDefault();
  event.stopPropagation();
}, true);

document.addEventListener("mousedown", (event) => {
  const option = event.target.closest("[role=option]");
  if (!option) return;
  event.preventDefault(); // The field keeps the caret.
  choose(document.querySelector(`[aria-controls="${option.parentElement.id}"]`), option);
});

document.addEventListener("focusout", ({ target }) => target.dataset?.suggest && shut(target));

document.addEventListener("change", ({ target }) => {
  if ("sends" in target.dataset && target.files.length) target.form.requestSubmit();
});

// A file may be dropped anywhere on a page that takes one. Otherwise the browser would leave for it.
for (const kind of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(kind, (event) => {
    const field = document.querySelector("[data-sends]");
    if (!field || !event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    field.parentElement.classList.toggle("ready", kind === "dragover");
    if (kind !== "drop") return;
    field.files = event.dataTransfer.files;
    field.form.requestSubmit();
  });
}

// After workspace.js has taken the fields. A file that was refused must not be sent with the next try.
document.addEventListener("submit", ({ target }) => {
  clearTimeout(timers.get(target)); // Its answer would take the place of this one.
  for (const field of target.querySelectorAll("[data-sends]")) field.value = "";
});

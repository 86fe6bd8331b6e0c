"use strict";

// The server draws every page and part. This only fetches them and puts them in place:
//   data-live="URL"       is redrawn by a stream of events. When the stream is done the page is
//                         loaded again or, with data-then="URL", only this part.
//   data-load             is filled with its own part of the page, which may take a while.
//   data-into="#id"       on a form, puts the response into that element.
//   data-placeholder-of   on a <data>, shows its value in the empty field with that id.
//   data-original         on a link, opens its document beside the page.
//   data-enter-submits    on a text area, lets Enter send its form, by the button that it names.

const REST_MS = 2000;
const pane = document.querySelector("#original");
const lost = document.querySelector("#lost");
const requests = new WeakMap();
let opener = null;

/** Bring what is new in the page to life. */
function activate(root) {
  for (const part of root.querySelectorAll("[data-live]")) watch(part);
  for (const part of root.querySelectorAll("[data-load]")) load(part, location.href);
  for (const hint of root.querySelectorAll("[data-placeholder-of]")) {
    document.getElementById(hint.dataset.placeholderOf)?.setAttribute("placeholder", hint.value);
  }
  for (const frame of root.querySelectorAll("iframe.document")) {
    frame.addEventListener("load", () => reveal(frame));
    reveal(frame);
  }
  root.querySelector(".sheet mark")?.scrollIntoView({ block: "center", inline: "center" });
}

function put(target, html) {
  target.innerHTML = html;
  makeSortable(target);
  activate(target);
}

/** Put a response into an element. A later request for the same element replaces this one. */
async function load(target, address, options = {}) {
  requests.get(target)?.abort();
  const request = new AbortController();
  requests.set(target, request);
  target.setAttribute("aria-busy", "true");
  try {
    const headers = { "X-Partial": target.id || "part" };
    const response = await fetch(address, { ...options, headers, signal: request.signal });
    if (response.headers.has("X-Go")) return location.assign(response.headers.get("X-Go"));
    const text = await response.text();
    if (response.headers.get("Content-Type")?.startsWith("text/html")) put(target, text);
    else target.textContent = text;
    lost.hidden = true;
  } catch {
    if (request.signal.aborted) return;
    lost.hidden = false;
  }
  target.removeAttribute("aria-busy");
}

/** A browser allows a host about six connections, so a hidden tab only looks in now and then. */
function watch(part) {
  const events = new EventSource(part.dataset.live);
  const listening = new AbortController();
  const close = () => {
    events.close();
    listening.abort();
  };
  const restIfHidden = () => {
    if (!document.hidden) return;
    close();
    setTimeout(watch, REST_MS, part);
  };
  document.addEventListener("visibilitychange", restIfHidden, { signal: listening.signal });
  events.onmessage = (event) => {
    put(part, event.data);
    restIfHidden();
  };
  events.onopen = () => (lost.hidden = true);
  events.onerror = () => (lost.hidden = false);
  events.addEventListener("done", () => {
    close();
    if (part.dataset.then) return load(part, part.dataset.then);
    history.replaceState(null, "", location.href); // So that no form is sent a second time.
    location.reload();
  });
  addEventListener("beforeunload", () => (events.onerror = null), { signal: listening.signal });
}

/** Scroll a document to what is cited. No script runs inside it, so that is done from here. */
function reveal(frame) {
  const inner = frame.contentDocument;
  inner?.querySelector("[data-cited]")?.scrollIntoView({ block: "center", inline: "center" });
  inner?.addEventListener("keydown", escapePane);
}

function openPane(link) {
  if (!pane.contains(link)) opener = link;
  const body = pane.lastElementChild;
  const waiting = Object.assign(document.createElement("p"), { className: "waiting" });
  waiting.textContent = "Opening the document…";
  body.replaceChildren(waiting);
  pane.hidden = false;
  pane.querySelector("button").textContent = panel.open ? "Back to the formula" : "Close";
  panel.inert = true;
  body.focus();
  (panel.open ? selected : opener).scrollIntoView({ block: "nearest" });
  load(body, link.href);
}

function closePane() {
  pane.hidden = true;
  panel.inert = false;
  opener.focus();
}

function escapePane(event) {
  if (event.key !== "Escape" || pane.hidden) return;
  event.stopPropagation();
  closePane();
}

addEventListener("keydown", escapePane, true);
pane.querySelector("button").addEventListener("click", closePane);

// Before the report's own script, which opens a number's formula.
addEventListener("click", (event) => {
  if (event.target.closest("a.n") && !pane.hidden) closePane();
}, true);

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[data-original]");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  openPane(link);
});

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!form.dataset.into) {
    // A second click must not start a second run.
    if (form.hasAttribute("aria-busy")) event.preventDefault();
    else if (form.getAttribute("method") === "post") form.setAttribute("aria-busy", "true");
    return;
  }
  event.preventDefault();
  const [fields, target] = [new FormData(form, event.submitter), form.dataset.into];
  const action = event.submitter?.getAttribute("formaction") ?? form.getAttribute("action");
  if (form.getAttribute("method") === "post") {
    load(document.querySelector(target), action, { method: "POST", body: fields });
  } else load(document.querySelector(target), `${action}?${new URLSearchParams(fields)}`);
});

addEventListener("pageshow", () => {
  for (const form of document.querySelectorAll("form[aria-busy]")) form.removeAttribute("aria-busy");
});

document.addEventListener("keydown", (event) => {
  const button = event.target.dataset?.enterSubmits;
  if (button === undefined || event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  event.target.form.requestSubmit(button ? document.querySelector(button) : null);
});

// The token is in a cookie by now, and should not be copied along with the address.
const address = new URL(location);
if (address.searchParams.has("token")) {
  address.searchParams.delete("token");
  history.replaceState(null, "", address);
}
activate(document);

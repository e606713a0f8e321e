// Keeps a live page current, and lets "/" go to the search box. All else works without script.
"use strict";

const PAUSE_MS = 1000;
const PATIENCE_MS = 5000;

// Only what differs is replaced, so the focus and a selection stay where they are.
function update(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (old.nodeName !== fresh.nodeName || old.nodeType !== Node.ELEMENT_NODE) {
    old.replaceWith(fresh);
    return;
  }
  for (const name of old.getAttributeNames()) {
    if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) old.setAttribute(name, value);
  const olds = [...old.childNodes];
  const news = [...fresh.childNodes];
  news.forEach((node, at) => (at < olds.length ? update(olds[at], node) : old.append(node)));
  olds.slice(news.length).forEach((node) => node.remove());
}

// What came or went above it may have given the focused link's place to another.
function keepingFocus(change) {
  const target = (element) => element.getAttribute("href") ?? element.form?.getAttribute("action");
  const wanted = target(document.activeElement);
  change();
  if (wanted && target(document.activeElement) !== wanted) {
    const all = [...document.querySelectorAll("main a, main button")];
    all.find((element) => target(element) === wanted)?.focus({ preventScroll: true });
  }
}

async function refresh() {
  const live = document.getElementById("live");
  const offline = document.getElementById("offline");
  if (!document.hidden) {
    let fault = "The server does not answer, so what follows may be out of date.";
    try {
      const response = await fetch(location.href, { signal: AbortSignal.timeout(PATIENCE_MS) });
      const page = new DOMParser().parseFromString(await response.text(), "text/html");
      const fresh = page.getElementById("live");
      if (response.ok && !fresh) return location.reload(); // what it waited for has come
      if (fresh) keepingFocus(() => update(live, fresh));
      fault = fresh ? "" : page.getElementById("fault").textContent;
    } catch {
      // The message above says it.
    }
    if (offline.textContent !== fault) offline.textContent = fault;
    offline.hidden = !fault;
    const owner = live.querySelector(".owner");
    if (owner && fault) {
      owner.className = "owner";
      owner.textContent = "What openkbd is doing now is not known.";
    }
  }
  setTimeout(refresh, PAUSE_MS);
}

if (document.getElementById("live")) setTimeout(refresh, PAUSE_MS);

document.addEventListener("keydown", (event) => {
  const isTyping = event.target.matches("input, select, textarea");
  if (event.key === "/" && !isTyping && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    document.querySelector("header input").select();
  }
});

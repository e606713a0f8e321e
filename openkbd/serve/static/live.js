// Keeps the status current, and lets "/" go to the search box. All else works without script.
"use strict";

const PAUSE_MS = 1000;

async function refresh() {
  const live = document.getElementById("live");
  const offline = document.getElementById("offline");
  if (!document.hidden) {
    let fault = "The server does not answer, so this may be out of date.";
    try {
      const response = await fetch(location.href);
      const page = new DOMParser().parseFromString(await response.text(), "text/html");
      const fresh = page.getElementById("live");
      if (fresh && !fresh.isEqualNode(live)) live.replaceWith(fresh);
      fault = fresh ? "" : page.getElementById("fault").textContent;
    } catch {
      // The message above says it.
    }
    offline.textContent = fault;
    offline.hidden = !fault;
  }
  setTimeout(refresh, PAUSE_MS);
}

if (document.getElementById("live")) setTimeout(refresh, PAUSE_MS);

document.addEventListener("keydown", (event) => {
  const box = document.querySelector("header input");
  if (event.key === "/" && event.target !== box && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    box.select();
  }
});

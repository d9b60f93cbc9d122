"use strict";

// The view is in the address, so that going back, reloading and a link that is sent all show the same.
const FILTERS = ["find", "variant", "outcome", "cause", "differing", "sort"];
const view = new URLSearchParams(location.search);
const byId = (id) => document.getElementById(id);

function setView(changes) {
  for (const [name, value] of Object.entries(changes)) value ? view.set(name, value) : view.delete(name);
  history.replaceState(null, "", location.pathname + (view.size ? `?${view}` : "") + location.hash);
}

// Going back over a link within the page changes the address, and loads nothing.
addEventListener("popstate", () => `${new URLSearchParams(location.search)}` === `${view}` || location.reload());

// What a link passes on. A signed address has more in it, which is not for other pages.
function passedOn() {
  const kept = new URLSearchParams([...view].filter(([name]) => [...FILTERS, "order", "rising"].includes(name)));
  return kept.size ? `?${kept}` : "";
}

// Texts become text nodes, and never markup.
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// Follows the page's own links, and takes the reader's eye and the keyboard's focus along.

import { FILTERS, announce, change, noFilters, readState } from "./address.js";
import { openTrial } from "./dialog.js";
import { byId } from "./dom.js";

function goTo(element) {
  element.closest("section").scrollIntoView();
  element.focus({ preventScroll: true });
}

function follow(hash) {
  // A link to a section leaves the address, and so the filters, as they are.
  const place = byId(hash.slice(1));
  if (place) {
    goTo(place);
    return;
  }
  const linked = readState(hash);
  if (linked.trial !== "") {
    openTrial(linked.trial);
    return;
  }
  const filters = noFilters();
  FILTERS.forEach((name) => (filters[name] = linked[name]));
  change(filters);
  goTo(byId("status"));
}

function onClick(event) {
  const link = event.target.closest("a[href^='#']");
  const isForNewTab = event.ctrlKey || event.metaKey || event.shiftKey;
  if (link && !isForNewTab) {
    event.preventDefault();
    follow(link.getAttribute("href"));
  }
}

function onKey(event) {
  if (event.key === "/" && !event.target.closest("input, select, dialog")) {
    event.preventDefault();
    goTo(byId("search"));
  }
}

export function startNavigation() {
  addEventListener("click", onClick);
  addEventListener("keydown", onKey);
  addEventListener("popstate", announce);
  announce();

  const state = readState();
  if (FILTERS.some((name) => state[name] !== "")) {
    byId("status").closest("section").scrollIntoView();
  }
}

// All that the reader has chosen stands in the page's address, as in `#result=error&trial=ID`.
// So Back, Forward and a copied link need no code of their own.

/** What narrows the list of trials. */
export const FILTERS = ["search", "row", "result", "cause", "field", "task", "cell"];
/** The open trial, and the grid's kind of task and page. */
const VIEWS = ["trial", "show", "page"];

const listeners = [];

/** Every name has a text, which is empty if nothing is chosen. */
export function readState(hash = location.hash) {
  const pairs = new URLSearchParams(hash.slice(1));
  return Object.fromEntries([...FILTERS, ...VIEWS].map((name) => [name, pairs.get(name) ?? ""]));
}

export function hashOf(state) {
  const chosen = Object.entries(state).filter(([, value]) => value !== "");
  return `#${new URLSearchParams(chosen)}`;
}

export const noFilters = () => Object.fromEntries(FILTERS.map((name) => [name, ""]));

/** With `replace`, Back passes over the present state. `mark` is kept as `history.state`. */
export function change(changes, { replace = false, mark = null } = {}) {
  const address = new URL(location.href);
  address.hash = hashOf({ ...readState(), ...changes });
  if (replace) {
    history.replaceState(history.state, "", address);
  } else if (address.hash !== location.hash) {
    history.pushState(mark, "", address);
  }
  announce();
}

/** Calls `draw` with the state, but only when one of `names` has changed. */
export function whenChanged(names, draw) {
  let drawn = null;
  listeners.push((state) => {
    const key = JSON.stringify(names.map((name) => state[name]));
    if (key !== drawn) {
      drawn = key;
      draw(state);
    }
  });
}

export function announce() {
  const state = readState();
  listeners.forEach((listener) => listener(state));
}

// The form above the list of trials, and which trials it lets through.

import { FILTERS, change, noFilters, readState, whenChanged } from "./address.js";
import { data, trials } from "./data.js";
import { addOptions, byId } from "./dom.js";
import { Search } from "./search.js";

const SELECTS = ["row", "result", "cause", "field"];
const NOT_PASSED = "not-";

let lastFound = { key: null, trials: [] };

/** Those whose conversation the page holds come first. */
export function matchingTrials(state) {
  const key = JSON.stringify(FILTERS.map((name) => state[name]));
  if (key !== lastFound.key) {
    const matching = trials.filter(testFor(state));
    const held = matching.filter((trial) => trial.detail);
    lastFound = { key, trials: held.concat(matching.filter((trial) => !trial.detail)) };
  }
  return lastFound.trials;
}

function testFor(state) {
  const search = new Search(state.search);
  const results = new Set(data.results.filter((result) => resultMatches(result, state)));
  const places = ["row", "task", "cell"].filter((name) => state[name] !== "");
  return (trial) =>
    results.has(trial.result) &&
    places.every((name) => trial[name] === Number(state[name])) &&
    (search.isEmpty || search.matches(trial));
}

function resultMatches(result, state) {
  return (
    (state.result === "" || hasResult(result, state.result)) &&
    (state.cause === "" || result.causes.includes(state.cause)) &&
    (state.field === "" || result.fields.includes(state.field))
  );
}

function hasResult({ status, verdicts }, wanted) {
  if (wanted.startsWith(NOT_PASSED)) {
    const verdict = verdicts[wanted.slice(NOT_PASSED.length)];
    return status !== "pending" && (verdict === "fail" || verdict === "unscored");
  }
  return wanted === "success" ? verdicts.success === "pass" : status === wanted;
}

function optionsOf(name) {
  const namesUnder = (property) => {
    const names = new Set(data.results.flatMap((result) => result[property]));
    return [...names].sort().map((one) => [one, one]);
  };
  const notPassed = (metric) => [
    NOT_PASSED + metric,
    metric === "success" ? "no success" : `${metric} not passed`,
  ];
  switch (name) {
    case "row":
      return data.rows.map((title, index) => [index, title]);
    case "result":
      return [
        ["success", "success"],
        ...data.metrics.map(notPassed),
        ["error", "error"],
        ["pending", "pending"],
      ];
    case "cause":
      return namesUnder("causes");
    default:
      return namesUnder("fields");
  }
}

export function setUpFilters() {
  for (const name of SELECTS) {
    const select = byId(name);
    addOptions(select, [["", "any"], ...optionsOf(name)]);
    select.parentElement.hidden = select.options.length === 1;
    select.addEventListener("change", () => change({ [name]: select.value }));
  }
  // One step of Back undoes a whole search, and not one letter.
  byId("search").addEventListener("input", ({ target }) =>
    change({ search: target.value }, { replace: readState().search !== "" }),
  );
  byId("filters").addEventListener("submit", (event) => event.preventDefault());
  byId("filters").addEventListener("reset", (event) => {
    event.preventDefault();
    change(noFilters());
  });
  whenChanged(FILTERS, (state) => {
    for (const name of [...SELECTS, "search"].filter((one) => byId(one).value !== state[one])) {
      byId(name).value = state[name];
    }
  });
}

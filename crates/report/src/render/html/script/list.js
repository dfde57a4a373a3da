// The list of the trials that match the filters.

import { FILTERS, hashOf, whenChanged } from "./address.js";
import { cellName, counted, data, trials } from "./data.js";
import { breakable, byId, fill, make, table } from "./dom.js";
import { matchingTrials } from "./filters.js";
import { Search } from "./search.js";
import { successChip } from "./verdicts.js";

const TRIALS_AT_A_TIME = 50;
const SHORT_ID_LENGTH = 8;

export function trialLink(trial, state, text = trial.id.slice(0, SHORT_ID_LENGTH)) {
  return make("a", { href: hashOf({ ...state, trial: trial.id }) }, text);
}

function trialRow(trial, state, search) {
  const contents = [
    breakable(data.taskNames[trial.task]),
    successChip(trial.result),
    breakable(cellName(trial.cell)),
    String(trial.repeat),
    trial.result.causes.join(", "),
  ];
  const cells = contents.map((content) => make("td", {}, content));
  if (!search.isEmpty) {
    cells.unshift(make("td", { className: "match" }, search.excerpts(trial)));
  }
  return make("tr", {}, make("th", { scope: "row" }, trialLink(trial, state)), cells);
}

function drawList(state) {
  const matching = matchingTrials(state);
  const search = new Search(state.search);
  const titles = [
    "trial",
    ...(search.isEmpty ? [] : ["match"]),
    "task",
    "result",
    "cell",
    "repeat",
    "causes",
  ];
  const list = table(titles, []);
  const body = list.tBodies[0];

  const addRows = () => {
    const next = matching.slice(body.rows.length, body.rows.length + TRIALS_AT_A_TIME);
    const rows = next.map((trial) => trialRow(trial, state, search));
    body.append(...rows);
    byId("more").hidden = body.rows.length === matching.length;
    return rows;
  };
  addRows();
  byId("more").onclick = () => addRows()[0].querySelector("a").focus();

  fill(byId("trials"), list);
  byId("trials").hidden = matching.length === 0;
  byId("trials").scrollTop = 0;
  byId("status").textContent = `${matching.length} of ${counted(trials.length, "trial")}.`;
}

export function setUpList() {
  whenChanged(FILTERS, drawList);
}

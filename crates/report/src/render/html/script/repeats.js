// The replies to one task side by side, with a way to the tasks before and after it in the grid.

import { FILTERS, change, whenChanged } from "./address.js";
import { cellName, data } from "./data.js";
import { caption, inputOf, notHeld } from "./detail.js";
import { breakable, byId, fill, make, setAction } from "./dom.js";
import { matchingTrials } from "./filters.js";
import { pageOfTask } from "./grid.js";
import { trialLink } from "./list.js";
import { Search } from "./search.js";
import { tasksOfKind } from "./tasks.js";
import { findingsList, successChip } from "./verdicts.js";

const MOST_SIDE_BY_SIDE = 24;
const BETWEEN_REPLIES = { repair: "↻ asked for a repair", tool: "a tool answered" };

/** A tool's result or a repair is only named, between the replies that it came between. */
function replies(detail, search) {
  const part = ([kind, , text]) => {
    if (kind === "reply") {
      return make("pre", {}, search.marked(data.texts[text] || "(nothing)"));
    }
    return BETWEEN_REPLIES[kind] ? caption(BETWEEN_REPLIES[kind]) : null;
  };
  return detail.turns.map(part);
}

function side(trial, state, search) {
  const isOfSeveralCells = state.cell === "" && data.cells.length > 1;
  const title = `${isOfSeveralCells ? `${cellName(trial.cell)}, ` : ""}repeat ${trial.repeat}`;
  const { detail } = trial;
  const content = detail
    ? [replies(detail, search), findingsList(detail.findings, search)]
    : notHeld(trial);
  return make(
    "div",
    {},
    caption(successChip(trial.result), trialLink(trial, state, title)),
    content,
  );
}

function setStepsBetweenTasks(state) {
  const tasks = tasksOfKind(state.show);
  const place = tasks.findIndex(({ index }) => index === Number(state.task));
  const stepTo = (next) =>
    tasks[next] && (() => change({ task: tasks[next].index, page: pageOfTask(next) }));
  setAction(byId("previous-task"), stepTo(place - 1));
  setAction(byId("next-task"), stepTo(place + 1));
}

function drawRepeats(state) {
  byId("chosen").hidden = state.task === "";
  if (state.task === "") {
    return;
  }
  const name = data.taskNames[Number(state.task)] ?? "No such task";
  const cell =
    state.cell !== "" && data.cells[Number(state.cell)]
      ? ` in ${cellName(Number(state.cell))}`
      : "";
  fill(byId("chosen-title"), breakable(name + cell));
  setStepsBetweenTasks(state);

  const search = new Search(state.search);
  const matching = matchingTrials(state);
  const shown = matching.slice(0, MOST_SIDE_BY_SIDE);
  const rest = `These are the first ${shown.length}. The list below has all.`;
  fill(
    byId("repeats"),
    shown[0]?.detail ? inputOf(shown[0].detail, search) : null,
    make(
      "div",
      { className: "sides" },
      shown.map((trial) => side(trial, state, search)),
    ),
    matching.length > shown.length ? make("p", { className: "guide" }, rest) : null,
  );
}

export function setUpRepeats() {
  byId("any-task").addEventListener("click", () => {
    change({ task: "", cell: "" });
    byId("status").focus();
  });
  whenChanged([...FILTERS, "show"], drawRepeats);
}

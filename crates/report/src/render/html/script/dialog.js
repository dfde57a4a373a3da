// The open trial.

import { change, readState, whenChanged } from "./address.js";
import { cellName, data, trials } from "./data.js";
import { detailOf, notHeld } from "./detail.js";
import { breakable, byId, fill, make, setAction } from "./dom.js";
import { matchingTrials } from "./filters.js";
import { Search } from "./search.js";
import { verdictChips } from "./verdicts.js";

/** Marks a step of the history that only opened a trial. */
const OPENED_HERE = "opened here";

export function openTrial(id) {
  change({ trial: id }, { mark: OPENED_HERE });
}

/** A trial that a link from elsewhere opened has no step to go back to. */
function leaveTrial() {
  if (history.state === OPENED_HERE) {
    history.back();
  } else {
    change({ trial: "" }, { replace: true });
  }
}

function setStepsBetweenTrials(trial, state) {
  const matching = matchingTrials(state);
  const place = matching.indexOf(trial);
  const stepTo = (next) => next && (() => change({ trial: next.id }, { replace: true }));
  setAction(byId("previous-trial"), stepTo(matching[place - 1]));
  setAction(byId("next-trial"), stepTo(matching[place + 1]));
}

function drawTrial(state) {
  const dialog = byId("trial");
  const trial =
    state.trial === "" ? undefined : trials.find(({ id }) => id.startsWith(state.trial));
  if (!trial) {
    dialog.close();
    return;
  }
  fill(byId("trial-title"), breakable(data.taskNames[trial.task]));
  fill(
    byId("trial-body"),
    make(
      "p",
      { className: "guide" },
      breakable(`${cellName(trial.cell)}, repeat ${trial.repeat}, trial ${trial.id}`),
    ),
    make("p", {}, verdictChips(trial.result)),
    trial.detail ? detailOf(trial, new Search(state.search)) : notHeld(trial),
  );
  setStepsBetweenTrials(trial, state);
  if (!dialog.open) {
    dialog.showModal();
  }
  byId("trial-body").scrollTop = 0;
}

export function setUpDialog() {
  const dialog = byId("trial");
  byId("close").addEventListener("click", () => dialog.close());
  // Only a click on the backdrop has the dialog itself as its target.
  dialog.addEventListener("click", ({ target }) => target === dialog && dialog.close());
  dialog.addEventListener("close", () => {
    if (!dialog.open && readState().trial !== "") {
      leaveTrial();
    }
  });
  whenChanged(["trial"], drawTrial);
}

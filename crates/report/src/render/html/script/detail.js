// All that the page holds of one trial: its findings, its fields and its conversation.

import { data } from "./data.js";
import { breakable, make, table } from "./dom.js";
import { findingsList } from "./verdicts.js";

export const caption = (...words) => make("p", { className: "caption" }, words);

export function notHeld(trial) {
  const command = make("code", {}, `${data.showCommand} ${trial.id}`);
  return make(
    "p",
    {},
    "This page does not hold the conversation. With the run file, this prints it: ",
    command,
  );
}

export function inputOf(detail, search) {
  const input = data.texts[detail.input];
  return input ? [caption("Input"), make("pre", {}, search.marked(input))] : null;
}

function valueCell(value, faults, search) {
  const text = value === null ? make("i", {}, "nothing") : make("code", {}, search.marked(value));
  if (faults.length === 0) {
    return make("td", {}, text);
  }
  return make("td", { className: "bad" }, text, " ", make("small", {}, `✗ ${faults.join(", ")}`));
}

function fieldRow({ path, label, outputs: [{ value, faults }] }, search) {
  const name = make("th", { scope: "row" }, breakable(path || "(whole)"));
  return make("tr", {}, name, valueCell(label, [], search), valueCell(value, faults, search));
}

function decisionRow({ decisions: [expected, stated] }, { verdicts }) {
  const faults = verdicts.decision === "fail" && expected !== stated ? ["another decision"] : [];
  return { path: "(decision)", label: expected, outputs: [{ value: stated, faults }] };
}

function fieldsTable({ detail, result }, search) {
  const { rows, more } = JSON.parse(data.texts[detail.fields]);
  if (detail.decisions.some((decision) => decision !== null)) {
    rows.unshift(decisionRow(detail, result));
  }
  if (rows.length === 0) {
    return null;
  }
  return [
    table(
      ["field", "label", "output"],
      rows.map((row) => fieldRow(row, search)),
      "fields",
    ),
    more > 0 ? make("p", { className: "guide" }, `There are ${more} more fields.`) : null,
  ];
}

function attachment(hash) {
  const [name, src] = data.files[hash];
  return [
    caption(name),
    src ? make("img", { src, alt: name }) : make("p", {}, "This page does not hold the file."),
  ];
}

function turn([kind, speaker, text], search) {
  const title = data.texts[speaker].replace(/^\[(.*?)\]/, "$1");
  const said = make("pre", {}, search.marked(data.texts[text] || "(nothing)"));
  return make(
    "div",
    { className: `turn ${kind}` },
    caption(kind === "repair" ? "↻ " : "", title),
    said,
  );
}

const folded = (summary, content) => make("details", {}, make("summary", {}, summary), content);

export function detailOf(trial, search) {
  const { detail } = trial;
  const prompt = detail.turns.filter(([kind]) => kind === "prompt");
  const later = detail.turns.filter(([kind]) => kind !== "prompt");
  const response = detail.response === null ? null : make("pre", {}, data.texts[detail.response]);
  return [
    findingsList(detail.findings, search),
    inputOf(detail, search),
    detail.files.map(attachment),
    fieldsTable(trial, search),
    make("h3", {}, "Conversation"),
    prompt.length > 0
      ? folded(
          "The whole prompt",
          prompt.map((one) => turn(one, search)),
        )
      : null,
    later.map((one) => turn(one, search)),
    response && folded("The raw response of the last call", response),
  ];
}

// A trial's verdicts and findings, as they are shown wherever it is.

import { data } from "./data.js";
import { make } from "./dom.js";

const LOOKS = {
  pass: ["✓ pass", "good"],
  fail: ["✗ fail", "bad"],
  unscored: ["? unscored", "mixed"],
  error: ["! error", "mixed"],
  pending: ["… pending", ""],
};

function chip(look, prefix = "") {
  const [text, className] = LOOKS[look];
  return make("span", { className: `chip ${className}` }, prefix + text);
}

export function successChip({ status, verdicts }) {
  return chip(status === "replied" ? verdicts.success : status);
}

export function verdictChips(result) {
  if (result.status !== "replied") {
    return successChip(result);
  }
  return Object.entries(result.verdicts).map(([metric, verdict]) => chip(verdict, `${metric} `));
}

export function findingsList(findings, search) {
  const item = ({ cause, path, message }) =>
    make(
      "li",
      {},
      make("b", {}, search.marked(path ? `${cause} at ${path}` : cause)),
      ": ",
      search.marked(message),
      " ",
      make("small", {}, data.meanings[cause]),
    );
  return findings.length > 0 ? make("ul", {}, findings.map(item)) : null;
}

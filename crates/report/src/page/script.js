// Everything from the run enters the page as a text node, through `make`, and so is never markup.
"use strict";
const data = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);
const GRID_TASKS = 300;
const PAGE = 100;
const VERDICTS = { p: ["✓ pass", "good"], f: ["✗ fail", "bad"], u: ["? unscored", "mixed"], w: ["… pending", ""] };

const trials = data.trials.map(([id, row, cell, task, repeat, verdicts, causes], index) => (
  { id, row, cell, task, repeat, verdicts, causes, detail: data.details[index] }
));
const metrics = data.metrics.map((name, index) => ({ name, index })).filter(({ index }) => data.rows.some((row) => row.rates[index]));
const rowTitle = (row) => row.labels.join(" × ");
/** The task and cell chosen in the grid. */
let chosen = null;

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.flat().filter((child) => child !== null));
  return element;
}

const button = (onclick, properties, ...children) => make("button", { type: "button", onclick, ...properties }, ...children);
const heading = (scope, [first, ...rest]) => make("th", { scope }, first, rest.map((label) => make("small", {}, label)));
const table = (titles, rows) => make("table", {}, make("thead", {}, make("tr", {}, titles.map((title) => heading("col", [title].flat())))), make("tbody", {}, rows));
const chip = (prefix, letter) => make("span", { className: `chip ${VERDICTS[letter][1]}` }, prefix + VERDICTS[letter][0]);
const percent = (fraction) => `${fraction * 100}%`;

function drawRates() {
  const plot = (row, rowIndex, { name, index }) => {
    const rate = row.rates[index];
    if (!rate?.interval) return make("small", {}, rate ? "pending" : "n/a");
    const { rate: value, low, high } = rate.interval;
    const span = make("span", { className: "span", style: `left:${percent(low)};width:${percent(high - low)}` });
    const point = make("span", { className: "point", style: `left:${percent(value)}` });
    const show = () => explore({ row: rowIndex, result: value < 1 ? `not ${index}` : "" });
    const ariaLabel = `${rowTitle(row)}, ${name}: ${rate.text.join(" ")}. Show the trials.`;
    return button(show, { ariaLabel }, make("b", {}, rate.text[0]), make("small", {}, rate.text.slice(1).join(" ")), make("span", { className: "axis" }, span, point));
  };
  const line = (row, index) => make("tr", {}, heading("row", row.labels), metrics.map((metric) => make("td", {}, plot(row, index, metric))));
  const lines = data.rows.flatMap((row, index) => (row.rates[0] ? [line(row, index)] : []));
  byId("rates").append(table(["", ...metrics.map(({ name }) => name)], lines));
  byId("legend").textContent = `${data.legend} Each axis runs from 0 to 100%. Choose any figure to see the trials behind it.`;
}

function drawCauses() {
  const bars = (row, rowIndex) => row.causes.map(([cause, count, layer]) => button(
    () => explore({ row: rowIndex, cause }), {},
    make("span", {}, data.causes[cause], make("small", {}, layer ?? "")),
    make("span", { className: "bar", style: `width:${percent(count / row.trials)}` }),
    make("span", { className: "figure" }, `${count}/${row.trials}`),
  ));
  const parts = data.rows.flatMap((row, index) => (row.causes.length ? [make("h3", {}, rowTitle(row)), ...bars(row, index)] : []));
  parts.forEach((part) => byId("causes").append(part));
  if (!parts.length) byId("causes").append(make("p", {}, "No finished trial has a finding."));
}

function drawGrid() {
  const tasks = new Map();
  for (const { task, cell, verdicts } of trials.filter((trial) => trial.verdicts[0] !== "w")) {
    if (!tasks.has(task)) tasks.set(task, { task, failed: 0, cells: [] });
    const entry = tasks.get(task);
    const counts = (entry.cells[cell] ??= { passed: 0, n: 0 });
    counts.n += 1;
    if (verdicts[0] === "p") counts.passed += 1; else entry.failed += 1;
  }
  const square = (task, cell, counts) => {
    if (!counts) return null;
    const [mark, className] = counts.passed === counts.n ? ["✓", "good"] : counts.passed ? ["◐", "mixed"] : ["✗", "bad"];
    const ariaLabel = `${data.tasks[task]}, ${data.cells[cell].join(" × ")}: ${counts.passed} of ${counts.n} pass. Show the trials.`;
    return button(() => explore({}, { task, cell }), { className, ariaLabel }, `${mark} ${counts.passed}/${counts.n}`);
  };
  const worst = [...tasks.values()].sort((a, b) => b.failed - a.failed || a.task - b.task).slice(0, GRID_TASKS);
  const line = ({ task, cells }) => make("tr", {}, heading("row", [data.tasks[task]]), data.cells.map((_, cell) => make("td", {}, square(task, cell, cells[cell]))));
  byId("grid").append(table(["task", ...data.cells], worst.map(line)));
  if (tasks.size > worst.length) byId("grid").append(make("p", { className: "note" }, `These are the worst ${worst.length} of ${tasks.size} tasks. Search for any other.`));
}

function explore(filters, square = null) {
  for (const name of ["row", "result", "cause", "search"]) byId(name).value = filters[name] ?? "";
  chosen = square;
  drawTrials();
  byId("trials-title").scrollIntoView();
  byId("trials-title").focus();
}

function matchingTrials() {
  const [row, result, cause] = ["row", "result", "cause"].map((name) => byId(name).value);
  const words = byId("search").value.trim().toLowerCase();
  const found = words ? data.texts.map((text) => text.toLowerCase().includes(words)) : [];
  const hasWords = (trial) => trial.id.startsWith(words) || data.tasks[trial.task].toLowerCase().includes(words) || trial.detail?.turns.some(([, text]) => found[text]);
  const hasResult = ({ verdicts }) => (result.startsWith("not ") ? "fu".includes(verdicts[result.slice(4)]) : verdicts[0] === result);
  const matching = trials.filter((trial) => (row === "" || trial.row === Number(row))
    && (result === "" || hasResult(trial))
    && (cause === "" || trial.causes.includes(Number(cause)))
    && (!chosen || (trial.task === chosen.task && trial.cell === chosen.cell))
    && (!words || hasWords(trial)));
  return matching.sort((a, b) => !a.detail - !b.detail || a.task - b.task || a.cell - b.cell || a.repeat - b.repeat);
}

function drawTrials() {
  const matching = matchingTrials();
  const line = (trial) => make("tr", {}, [
    button(() => showTrial(trial), {}, trial.id.slice(0, 8)), data.tasks[trial.task], data.cells[trial.cell].join(" × "),
    String(trial.repeat), chip("", trial.verdicts[0]), trial.causes.map((cause) => data.causes[cause]).join(", "),
  ].map((content) => make("td", {}, content)));
  const list = table(["trial", "task", "cell", "repeat", "success", "causes"], []);
  const rows = list.tBodies[0];
  const more = button(() => {
    rows.append(...matching.slice(rows.children.length, rows.children.length + PAGE).map(line));
    more.hidden = rows.children.length === matching.length;
  }, {}, "Show more");
  more.onclick();
  byId("trials").replaceChildren(list, more);
  const square = chosen ? `, of ${data.tasks[chosen.task]} in ${data.cells[chosen.cell].join(" × ")}` : "";
  byId("status").textContent = `${matching.length} of ${trials.length} trials${square}.`;
}

/** JSON with each finding beside the line that it points at, or beside the nearest one above it. */
function annotated(text, findings) {
  const lines = data.texts[text].trimEnd().split("\n").map((line) => {
    const tab = line.indexOf("\t");
    return { path: tab > 0 ? JSON.parse(line.slice(0, tab)) : null, text: line.slice(tab + 1), notes: [] };
  });
  for (const { path, cause } of findings) {
    const holder = lines.findLast((line) => line.path !== null && `${path}/`.startsWith(`${line.path}/`));
    holder?.notes.push(holder.path === path ? cause : `${cause} at ${path}`);
  }
  return make("pre", {}, lines.map(({ text, notes }) => (
    make("span", { className: notes.length ? "bad" : "" }, text, notes.length ? make("em", {}, `← ${notes.join(", ")}`) : null)
  )));
}

function trialDetail({ expected, actual, decisions, findings, turns, files, response }) {
  const attachment = ([name, src]) => make("section", {}, make("h3", {}, name),
    src ? make("img", { src, alt: name }) : make("pre", {}, "This page does not hold the file."));
  const finding = ({ cause, path, message, tolerated, rule }) => make("li", {},
    make("b", {}, [cause, rule, path && `at ${path}`, tolerated && "(tolerated)"].filter(Boolean).join(" ")), `: ${message}`);
  const side = (title, decision, text, notes, absent) => make("section", {},
    make("h3", {}, decision ? `${title} (decision: ${decision})` : title), text === null ? make("pre", {}, absent) : annotated(text, notes));
  return [
    make("ul", {}, findings.map(finding)),
    make("div", { className: "sides" },
      files.map((hash) => attachment(data.files[hash])), side("Expected", decisions[0], expected, [], "no labels"), side("Actual", decisions[1], actual, findings.filter(({ path }) => path), "no JSON to judge")),
    ...turns.flatMap(([speaker, text]) => [make("h3", {}, data.texts[speaker]), make("pre", {}, data.texts[text])]),
    response === null ? null : make("details", {}, make("summary", {}, "Raw response of the last call"), make("pre", {}, data.texts[response])),
  ];
}

function showTrial(trial) {
  const dialog = byId("trial");
  const title = make("h2", { id: "trial-title" }, `${data.tasks[trial.task]} · ${data.cells[trial.cell].join(" × ")} · repeat ${trial.repeat}`);
  const chips = metrics.filter(({ index }) => trial.verdicts[index] !== "-").map(({ name, index }) => chip(`${name} `, trial.verdicts[index]));
  const absent = make("p", {}, `This page does not hold the conversation. To see it: repeval show RUN ${trial.id}`);
  dialog.replaceChildren(make("div", {},
    make("header", {}, title, button(() => dialog.close(), {}, "Close")), make("p", {}, chips, make("small", {}, trial.id)),
    trial.detail ? trialDetail(trial.detail) : absent));
  dialog.showModal();
}

function setUpControls() {
  const fill = (id, options) => [["", "any"], ...options].forEach(([value, text]) => byId(id).append(make("option", { value }, text)));
  fill("row", data.rows.map((row, index) => [index, rowTitle(row)]));
  fill("result", [["p", "success"], ...metrics.map(({ name, index }) => [`not ${index}`, index ? `${name} not passed` : "no success"]), ["w", "pending"]]);
  fill("cause", data.causes.map((name, index) => [index, name]));
  Object.assign(byId("filters"), {
    oninput: () => { chosen = null; drawTrials(); },
    onsubmit: (event) => event.preventDefault(),
    onreset: (event) => { event.preventDefault(); explore({}); },
  });
  byId("left-out").textContent = data.leftOut.join(" ");
  byId("theme").onclick = () => {
    const { style } = document.documentElement;
    const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    style.colorScheme = isDark ? "light" : "dark";
  };
}

setUpControls();
drawRates();
drawCauses();
drawGrid();
drawTrials();

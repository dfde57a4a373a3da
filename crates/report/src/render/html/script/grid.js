// The grid of tasks by cell, a page at a time.

import { change, hashOf, noFilters, whenChanged } from "./address.js";
import { cellName, data } from "./data.js";
import { addOptions, breakable, byId, fill, make, setAction, table } from "./dom.js";
import { KINDS_OF_TASK, tasksOfKind } from "./tasks.js";

const TASKS_A_PAGE = 20;
/** How far each key moves the focus, in rows and in columns. */
const ARROWS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

/** As the address has it, of the task at this place in the grid. */
export function pageOfTask(place) {
  const page = Math.floor(place / TASKS_A_PAGE) + 1;
  return page === 1 ? "" : page;
}

function gridLink(task, cell, properties, ...children) {
  const href = hashOf({ ...noFilters(), task, cell });
  return make("a", { href, tabIndex: -1, ...properties }, children);
}

function square(task, counts) {
  const { cell, passed, n } = counts;
  let [sign, className] = ["◐", "mixed"];
  if (passed === n) {
    [sign, className] = ["✓", "good"];
  } else if (passed === 0) {
    [sign, className] = ["✗", "bad"];
  }
  const text = `${sign} ${passed}/${n}`;
  const ariaLabel = `${text}, ${data.taskNames[task]}, ${cellName(cell)}`;
  return gridLink(task, cell, { className, ariaLabel }, text);
}

function taskRow({ index, counts }) {
  const squares = data.cells.map(() => make("td", {}));
  counts.forEach((one) => squares[one.cell].append(square(index, one)));
  const name = gridLink(index, "", {}, breakable(data.taskNames[index]));
  return make("tr", {}, make("th", { scope: "row" }, name), squares);
}

function drawGrid(state) {
  const tasks = tasksOfKind(state.show);
  const pages = Math.max(1, Math.ceil(tasks.length / TASKS_A_PAGE));
  const page = Math.min(Math.max(parseInt(state.page, 10) || 1, 1), pages);
  const start = (page - 1) * TASKS_A_PAGE;
  const shown = tasks.slice(start, start + TASKS_A_PAGE);

  fill(byId("grid"), table(["task", ...data.cells], shown.map(taskRow)));
  byId("grid").querySelector("a")?.setAttribute("tabindex", "0");
  byId("show").value = KINDS_OF_TASK.has(state.show) ? state.show : "";
  byId("grid-status").textContent =
    shown.length > 0
      ? `Tasks ${start + 1} to ${start + shown.length} of ${tasks.length}`
      : "No task";

  const turnTo = (place) => () => change({ page: pageOfTask(place) }, { replace: true });
  setAction(byId("earlier-tasks"), page > 1 && turnTo(start - 1));
  setAction(byId("later-tasks"), page < pages && turnTo(start + TASKS_A_PAGE));
}

function markChosen({ task, cell }) {
  const chosen = hashOf({ ...noFilters(), task, cell });
  for (const link of byId("grid").querySelectorAll("a")) {
    link.ariaCurrent = link.getAttribute("href") === chosen ? "true" : null;
  }
}

/** The whole grid is one stop for the Tab key. */
function moveFocus(event) {
  const step = ARROWS[event.key];
  const from = event.target.closest("tbody :is(td, th)");
  if (!step || !from || event.altKey) {
    return;
  }
  event.preventDefault();
  const rows = from.closest("tbody").rows;
  let [row, column] = [from.parentElement.sectionRowIndex, from.cellIndex];
  let to;
  do {
    row += step[0];
    column += step[1];
    to = rows[row]?.cells[column];
  } while (to && !to.firstChild);
  if (to) {
    event.target.tabIndex = -1;
    to.firstChild.tabIndex = 0;
    to.firstChild.focus();
  }
}

export function setUpGrid() {
  for (const [kind, [words]] of KINDS_OF_TASK) {
    const count = tasksOfKind(kind).length;
    if (count > 0 || kind === "") {
      addOptions(byId("show"), [[kind, `${words} (${count})`]]);
    }
  }
  byId("show").addEventListener("change", ({ target }) => change({ show: target.value, page: "" }));
  byId("grid").addEventListener("keydown", moveFocus);
  whenChanged(["show", "page"], drawGrid);
  whenChanged(["show", "page", "task", "cell"], markChosen);
}

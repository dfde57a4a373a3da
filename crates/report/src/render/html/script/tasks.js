// Each task's successes in each cell, and the kinds of task that the grid can be narrowed to.

import { isFinished, isSuccess, trials } from "./data.js";

const isMixed = ({ passed, n }) => passed > 0 && passed < n;
const differBetweenCells = (counts) =>
  counts.some(({ passed, n }) => passed * counts[0].n !== counts[0].passed * n);

/** By the value of `show` in the address. Each has its words, and its test of a task's counts. */
export const KINDS_OF_TASK = new Map([
  ["", ["all tasks", () => true]],
  ["mixed", ["tasks whose repeats differ", (counts) => counts.some(isMixed)]],
  ["cells", ["tasks on which the cells differ", differBetweenCells]],
  ["fail", ["tasks that always fail", (counts) => counts.every(({ passed }) => passed === 0)]],
  ["pass", ["tasks that always pass", (counts) => counts.every(({ passed, n }) => passed === n)]],
]);

/** The worst first. A task has `counts` for each cell in which a trial of it has finished. */
const allTasks = countTasks().sort((a, b) => b.failed - a.failed);

function countTasks() {
  const tasks = [];
  for (const trial of trials.filter(isFinished)) {
    if (tasks.at(-1)?.index !== trial.task) {
      tasks.push({ index: trial.task, failed: 0, counts: [] });
    }
    const task = tasks.at(-1);
    if (task.counts.at(-1)?.cell !== trial.cell) {
      task.counts.push({ cell: trial.cell, passed: 0, n: 0 });
    }
    const counts = task.counts.at(-1);
    counts.n += 1;
    if (isSuccess(trial)) {
      counts.passed += 1;
    } else {
      task.failed += 1;
    }
  }
  return tasks;
}

export function tasksOfKind(kind) {
  const [, test] = KINDS_OF_TASK.get(kind) ?? KINDS_OF_TASK.get("");
  return allTasks.filter((task) => test(task.counts));
}

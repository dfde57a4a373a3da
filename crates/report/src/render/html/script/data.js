// The run, as `page/explorer` wrote it into the page.

export const data = JSON.parse(document.getElementById("data").textContent);

/** By task, cell and repeat. Only some have a `detail`. */
export const trials = data.trials.id.map((id, index) => ({
  id,
  row: data.trials.row[index],
  cell: data.trials.cell[index],
  task: data.trials.task[index],
  repeat: data.trials.repeat[index],
  result: data.results[data.trials.result[index]],
  detail: data.details[index],
}));

export const cellName = (cell) => data.cells[cell].join(" × ");
export const isFinished = (trial) => trial.result.status !== "pending";
export const isSuccess = (trial) => trial.result.verdicts.success === "pass";
export const counted = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;

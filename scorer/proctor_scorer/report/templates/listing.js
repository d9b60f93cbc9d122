
// Every attempt of the report, which is loaded only when it is needed.
let loading;
function loadListing(root) {
  return (loading ??= new Promise((resolve, reject) => {
    const onload = () => {
      listing.tasks.forEach((task, place) => {
        task.number = place + 1;
        task.cells = task.cells.map((cell, column) =>
          cell.map(([page, position, outcome, label, cause, score, cost, time]) => (
            { page, position, outcome, label, cause, score, cost, time, task, variant: listing.variants[column] })));
      });
      resolve(listing);
    };
    document.head.append(element("script", { src: `${root}attempts.js`, onload, onerror: reject }));
  }));
}

const isFiltered = () => FILTERS.some((name) => view.get(name));

// The grid's rows under the view, each with the attempts that it shows. Next and previous follow the same order.
function selection() {
  const [variant, outcome, cause] = ["variant", "outcome", "cause"].map((name) => view.get(name));
  const sort = ["cost", "time"].find((name) => name === view.get("sort"));
  const wanted = (view.get("find") ?? "").trim().toLowerCase();
  const isShown = (attempt) =>
    (!variant || attempt.variant === variant) && (!cause || attempt.cause === cause) &&
    (!outcome || attempt.outcome === outcome || (outcome === "unpassed" && attempt.score < 1 && attempt.outcome !== "open"));
  const rows = listing.tasks
    .filter((task) => `${task.benchmark} ${task.name}`.toLowerCase().includes(wanted))
    .filter((task) => task.differs || !view.get("differing"))
    .map((task) => ({ task, cells: task.cells.map((cell) => cell.filter(isShown)) }))
    .filter((row) => row.cells.some((cell) => cell.length));
  if (!sort) return rows;
  const amount = (measured) => measured?.[0] ?? -1;
  for (const row of rows) {
    row.highest = row.cells.flat().map((attempt) => attempt[sort]).reduce((a, b) => (amount(b) > amount(a) ? b : a));
  }
  return rows.sort((one, other) => amount(other.highest) - amount(one.highest));
}

function markOf(attempt, href) {
  const title = [attempt.label, attempt.cost?.[1], attempt.time?.[1]].filter(Boolean).join(", ");
  return element("a", { className: `mark ${attempt.outcome}`, href, title }, listing.signs[attempt.outcome]);
}

// The selection in pages of the size of the grid's own.
function inPages(rows) {
  const pages = [[]];
  let attempts = 0;
  for (const row of rows) {
    const size = row.cells.flat().length;
    const isFull = pages.at(-1).length === listing.pageSize.tasks || attempts + size > listing.pageSize.attempts;
    if (isFull && attempts) [pages[pages.length], attempts] = [[], 0];
    pages.at(-1).push(row);
    attempts += size;
  }
  return pages;
}

const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

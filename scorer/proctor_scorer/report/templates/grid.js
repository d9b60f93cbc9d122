
const grid = byId("grid");
const ownRows = grid.tBodies[0];
const controls = FILTERS.map(byId);

function rowOf({ task, cells, highest }) {
  const name = element("th", { scope: "row" }, element("small", {}, task.benchmark), " ", task.name);
  if (highest !== undefined) name.append(element("small", {}, highest ? `up to ${highest[1]}` : "not measured"));
  const marks = cells.map((cell) => element("td", {}, ...cell.map((attempt) => markOf(attempt, attempt.page))));
  marks.forEach((cell, column) => (cell.hidden = grid.tHead.rows[0].cells[column + 1].hidden));
  return element("tr", { id: `task-${task.number}` }, name, ...marks);
}

async function showGrid() {
  if (isFiltered()) {
    try {
      await loadListing("");
    } catch {
      byId("found").value = "Nothing is filtered, since attempts.js is not beside this page.";
      return;
    }
  }
  const rows = isFiltered() ? selection() : null;
  [...grid.tHead.rows[0].cells].slice(1).forEach((cell, column) => {
    cell.hidden = !!rows && !rows.some((row) => row.cells[column].length);
  });
  for (const part of document.querySelectorAll(".own-pages")) part.hidden = isFiltered();
  byId("turn").replaceChildren();
  byId("found").value = "";
  grid.tBodies[0].replaceWith(rows ? selectedRows(rows) : ownRows);
  passViewOn();
}

function selectedRows(rows) {
  const pages = inPages(rows);
  const number = Math.min(Math.max(parseInt(view.get("page")) || 1, 1), pages.length);
  const attempts = rows.reduce((sum, row) => sum + row.cells.flat().length, 0);
  const where = pages.length > 1 ? `, page ${number} of ${pages.length}` : "";
  byId("found").value = `${counted(attempts, "attempt")} at ${counted(rows.length, "task")}${where}`;
  for (const [to, text] of [[number - 1, "← Previous tasks"], [number + 1, "Next tasks →"]]) {
    const onclick = async () => {
      setView({ page: to });
      await showGrid();
      grid.parentElement.focus();
      grid.parentElement.scrollTop = 0;
    };
    if (pages[to - 1]) byId("turn").append(element("button", { onclick }, text));
  }
  return element("tbody", {}, ...pages[number - 1].map(rowOf));
}

function passViewOn() {
  const query = passedOn();
  for (const link of grid.querySelectorAll("a.mark")) if (link.search !== query) link.search = query;
}

for (const control of controls) {
  if (control.type === "checkbox") control.checked = !!view.get(control.id);
  else control.value = view.get(control.id) ?? "";
  control.addEventListener("input", () => {
    setView({ [control.id]: control.type === "checkbox" ? control.checked && "1" : control.value, page: "" });
    showGrid();
  });
}
byId("filters").hidden = false;
addEventListener("click", passViewOn);
showGrid().then(() => {
  // A row that the script made was not there when the browser looked for it.
  const row = /^#task-\d+$/.test(location.hash) && byId(location.hash.slice(1));
  if (row && isFiltered()) {
    row.classList.add("sought");
    row.scrollIntoView({ block: "center" });
  }
});

if (byId("followed")) setInterval(() => byId("filters").matches(":focus-within") || location.reload(), 30_000);


function filterTasks() {
  const wanted = (view.get("find") ?? "").trim().toLowerCase();
  const rows = [...byId("grid").tBodies[0].rows];
  for (const row of rows) {
    const matches = row.cells[0].textContent.toLowerCase().includes(wanted);
    row.hidden = !matches || (view.has("differing") && !("differs" in row.dataset));
  }
  const shown = rows.filter((row) => !row.hidden).length;
  byId("found").value = shown < rows.length ? `${shown} of ${rows.length} shown` : "";
}

byId("find").value = view.get("find") ?? "";
byId("differing").checked = view.has("differing");
byId("filters").hidden = false;
byId("filters").addEventListener("input", () => {
  setView({ find: byId("find").value, differing: byId("differing").checked ? "1" : "" });
  filterTasks();
});
filterTasks();


function sortBy(heading, rising) {
  for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", rising ? "ascending" : "descending");
  const body = heading.closest("table").tBodies[0];
  const keyOf = (row) => {
    const cell = row.cells[heading.cellIndex];
    return cell.tagName === "TH" ? cell.firstElementChild.textContent : Number(cell.dataset.value);
  };
  const rows = [...body.rows].sort((one, other) => {
    const [a, b] = [keyOf(one), keyOf(other)];
    // What was not measured is neither high nor low, and comes last both ways.
    if (Number.isNaN(a) || Number.isNaN(b)) return Number.isNaN(a) - Number.isNaN(b) || one.place - other.place;
    const order = typeof a === "string" ? a.localeCompare(b, "en", { numeric: true }) : a - b;
    return (rising ? order : -order) || one.place - other.place;
  });
  body.append(...rows);
}

const headings = [...document.querySelectorAll("th[data-sorts]")];

function sortLeaderboards() {
  for (const heading of headings) if (heading.dataset.sorts === view.get("order")) sortBy(heading, view.has("rising"));
}

document.querySelectorAll(".leaderboard tbody tr").forEach((row, place) => (row.place = place));
for (const heading of headings) {
  const button = document.createElement("button");
  button.append(...heading.childNodes);
  button.addEventListener("click", () => {
    const before = heading.getAttribute("aria-sort");
    // Figures start with the highest, and ranks and names with the first.
    const rising = before ? before === "descending" : !heading.classList.contains("n");
    setView({ order: heading.dataset.sorts, rising: rising ? "1" : "" });
    sortLeaderboards();
  });
  heading.append(button);
}
sortLeaderboards();


function openStep() {
  const step = byId(location.hash.slice(1));
  if (!step?.classList.contains("step")) return;
  for (const fold of step.querySelectorAll("details")) fold.open = true;
  step.scrollIntoView();
}

const MATCH_LIMIT = 1000;
let matches = [];
let current = 0;

// Folded text is searched too, which a browser's own search may not do.
function search() {
  const wanted = byId("search").value;
  const pattern = new RegExp(wanted.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "gi");
  matches = [];
  for (const text of wanted ? document.querySelectorAll("#transcript pre") : []) {
    for (const node of text.childNodes) {
      for (const found of node.data?.matchAll(pattern) ?? []) {
        if (matches.length === MATCH_LIMIT) break;
        const range = new Range();
        range.setStart(node, found.index);
        range.setEnd(node, found.index + found[0].length);
        matches.push(range);
      }
    }
  }
  CSS.highlights?.set("match", new Highlight(...matches));
  CSS.highlights?.delete("current");
  byId("matches").value = wanted ? "No match" : "";
  showMatch(0);
}

function showMatch(number) {
  if (!matches.length) return;
  current = (number + matches.length) % matches.length;
  const range = matches[current];
  const fold = range.startContainer.parentElement.closest("details");
  if (fold) fold.open = true;
  CSS.highlights?.set("current", new Highlight(range));
  byId("matches").value = `${current + 1} of ${matches.length}${matches.length === MATCH_LIMIT ? " or more" : ""}`;
  scrollBy(0, range.getBoundingClientRect().top - innerHeight / 3);
}

async function linkNeighbours() {
  await loadListing("../");
  const page = `attempts/${location.pathname.split("/").pop()}`;
  const pages = inPages(selection()).map((rows) => rows.flatMap((row) => row.cells.flat()));
  const attempts = pages.flat();
  const place = attempts.findIndex((attempt) => attempt.page === page);
  if (place < 0) return;
  const link = (attempt, rel, text) => (attempt ? element("a", { href: `../${attempt.page}${passedOn()}`, rel }, text) : "");
  byId("neighbours").append(
    link(attempts[place - 1], "prev", "← Previous"),
    element("span", { className: "quiet" }, `${place + 1} of ${attempts.length} ${isFiltered() ? "selected" : "in all"}`),
    link(attempts[place + 1], "next", "Next →"),
  );
  const number = pages.findIndex((own) => own.includes(attempts[place])) + 1;
  if (isFiltered() && number > 1) byId("back").search += `&page=${number}`;
}

// The page of a pair shows one part of this one in a frame.
const part = view.get("part");
if (part) {
  document.body.dataset.part = part;
} else {
  for (const link of document.querySelectorAll("#back, .whose a.mark")) link.search = passedOn();
  // Without the listing, as at a signed address, there are just no such links.
  linkNeighbours().catch(() => {});
}

byId("searching").hidden = false;
byId("search").value = view.get("search") ?? "";
byId("search").addEventListener("input", () => {
  setView({ search: byId("search").value });
  search();
});
byId("search").addEventListener("keydown", (event) => event.key === "Enter" && showMatch(current + (event.shiftKey ? -1 : 1)));
byId("next-match").addEventListener("click", () => showMatch(current + 1));
addEventListener("hashchange", openStep);
search();
openStep();


const { pairs, scores, first } = JSON.parse(byId("pairs").textContent);
const SIDES = ["a", "b"];

function showPair() {
  const columns = SIDES.map((side, place) => {
    const named = listing.variants.indexOf(view.get(side));
    return (byId(side).selectedIndex = named < 0 ? first[place] : named);
  });
  const pair = pairs[columns.join("-")] ?? pairs[columns.toReversed().join("-")];
  byId("verdict").textContent = pair?.verdict ?? "Choose two different variants.";
  const wins = pair?.shared ? columns.map((column) => pair.wins[column]) : [];
  const places = wins.flatMap((won) => won.tasks);
  const task = listing.tasks[places.find((place) => `${place + 1}` === view.get("task")) ?? places[0]];
  byId("wins").replaceChildren(...wins.map((won, side) => winsOf(won, columns[side], columns, task)));
  byId("together").hidden = !task;
  if (!task) return;
  byId("task").textContent = `${task.benchmark}/${task.name}`;
  const part = view.get("part") === "diff" ? "diff" : "transcript";
  for (const button of byId("parts").children) button.ariaPressed = button.id === part;
  const frames = columns.map((column, side) => frameOf(task, column, SIDES[side], wins[side].tasks.includes(task.number - 1), part));
  byId("frames").replaceChildren(...frames);
}

// A real link, so that it can be copied, which changes the view in place.
function choosing(link, changes, focus) {
  const target = new URLSearchParams({ ...Object.fromEntries(view), ...changes });
  link.href = `?${new URLSearchParams([...target].filter(([, value]) => value))}`;
  link.addEventListener("click", (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    setView(changes);
    showPair();
    byId(focus).focus();
    byId(focus).scrollIntoView();
  });
  return link;
}

function winsOf(won, column, columns, chosen) {
  const items = won.tasks.map((place) => {
    const task = listing.tasks[place];
    const link = element("a", { ariaCurrent: task === chosen ? "true" : null }, `${task.benchmark}/${task.name}`);
    const signs = [column, columns.find((other) => other !== column)].map((own) => task.cells[own].map((attempt) => listing.signs[attempt.outcome]).join(""));
    return element("li", {}, choosing(link, { task: task.number, at_a: "", at_b: "" }, "task"), " ", element("small", {}, signs.join(" against ")));
  });
  const rest = won.count - items.length;
  return element(
    "div", { className: "card padded" },
    element("h3", {}, `${listing.variants[column]} did better on ${counted(won.count, "task")}`),
    element("p", { className: "quiet" }, `Its index is ${scores[column]}.`),
    element("ul", {}, ...items, rest ? element("li", {}, `And ${rest} more, which proctor compare prints.`) : ""),
  );
}

function frameOf(task, column, side, hasWon, part) {
  const attempts = task.cells[column];
  // The winner's best attempt and the loser's worst show the difference.
  const telling = attempts.reduce((a, b) => ((hasWon ? b.score > a.score : b.score < a.score) ? b : a));
  const shown = attempts.find((attempt) => `${attempt.position}` === view.get(`at_${side}`)) ?? telling;
  const marks = attempts.map((attempt) => {
    const mark = choosing(markOf(attempt, ""), { [`at_${side}`]: attempt.position }, "task");
    return Object.assign(mark, { ariaCurrent: attempt === shown ? "true" : null });
  });
  const title = `${shown.variant}, attempt ${shown.position}`;
  return element(
    "div", {},
    element("p", {}, element("a", { href: shown.page }, title), " ", ...marks),
    element("iframe", { src: `${shown.page}?part=${part}`, title, className: "card" }),
  );
}

loadListing("").then(
  () => {
    for (const side of SIDES) {
      byId(side).addEventListener("input", () => {
        const [a, b] = SIDES.map((each) => listing.variants[byId(each).selectedIndex]);
        setView({ a, b, task: "", at_a: "", at_b: "" });
        showPair();
      });
    }
    for (const button of byId("parts").children) {
      button.addEventListener("click", () => {
        setView({ part: button.id });
        showPair();
      });
    }
    showPair();
  },
  () => (byId("verdict").textContent = "This page needs attempts.js, which is not beside it."),
);

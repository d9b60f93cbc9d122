
function openStep() {
  const step = document.querySelector(".step:target") ?? byId(location.hash.slice(1));
  if (!step?.classList.contains("step")) return;
  for (const fold of step.querySelectorAll("details")) fold.open = true;
  step.scrollIntoView();
}

addEventListener("hashchange", openStep);
openStep();

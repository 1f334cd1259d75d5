// The address holds the view, as in "#segments?a=hybrid&page=2": a section, then each named control that is not
// at its default. So a reload, Back and a copied link all give what was on show.
const byId = (id) => document.getElementById(id);
const controls = Object.fromEntries([...document.querySelectorAll("select[name], input[name]")].map((one) => [one.name, one]));
const defaultOf = (control) => control.dataset.default ?? control.options?.[0]?.value ?? "";
const drawers = [showPanels];
// What the address asked for and this run lacks.
let unmet = [];

// The address of the present view with these changes; null is a control's default.
function address(section, changes = {}) {
  const query = Object.entries(controls)
    .map(([name, control]) => [name, name in changes ? changes[name] : control.value])
    .filter(([name, value]) => value !== null && String(value) !== defaultOf(controls[name]));
  return `#${section}${query.length ? "?" : ""}${new URLSearchParams(query)}`;
}

// A list such as #metric shows the panels whose data-metric is the chosen place, and hides the others.
function showPanels() {
  for (const list of document.querySelectorAll("[data-switch]")) {
    for (const panel of document.querySelectorAll(`[data-${list.id}]`)) {
      panel.hidden = Number(panel.dataset[list.id]) !== list.selectedIndex;
    }
  }
}

function draw() {
  for (const drawer of drawers) drawer();
  for (const link of document.querySelectorAll("a[data-section]")) link.href = address(link.dataset.section);
}

function readAddress() {
  const asked = new URLSearchParams(location.hash.replace(/^[^?]*/, ""));
  unmet = [];
  for (const [name, control] of Object.entries(controls)) {
    control.value = asked.get(name) ?? defaultOf(control);
    if (control.selectedIndex < 0) {
      control.value = defaultOf(control);
      if (asked.has(name)) unmet.push(`${name}=${asked.get(name)}`);
    }
  }
  draw();
  // An entry that has a state was here before, and the browser knows how far it was scrolled.
  if (!history.state) goToAddress();
  history.replaceState({}, "");
}

function goToAddress() {
  const section = byId(location.hash.slice(1).split("?")[0]);
  const target = section?.querySelector(".linked") ?? section;
  if (!target) return;
  target.tabIndex = -1;
  target.focus({ preventScroll: true });
  target.scrollIntoView();
}

// Once controls have changed. What is at the top of the window stays there, and typing is one step of history.
function update(control) {
  const top = (part) => part.getBoundingClientRect().top;
  const inView = [...document.querySelectorAll("main > *")].findLast((part) => top(part) < innerHeight / 3);
  const before = inView && top(inView);
  unmet = [];
  draw();
  if (inView) scrollBy(0, top(inView) - before);
  const typed = control.type === "search" && control.name;
  const wanted = address((control.closest("section") ?? inView)?.id ?? "");
  history[typed && history.state?.typed === typed ? "replaceState" : "pushState"]({ typed }, "", wanted);
}

function start() {
  addEventListener("hashchange", readAddress);
  addEventListener("change", ({ target }) => target.matches("select, [type=number]") && update(target));
  addEventListener("click", ({ target }) => target.closest("a")?.hash === location.hash && goToAddress());
  readAddress();
}

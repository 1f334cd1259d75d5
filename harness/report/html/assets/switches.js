// A list such as #metric shows the panels whose data-metric is the chosen place, and hides the others.
for (const list of document.querySelectorAll("[data-switch]")) {
  list.addEventListener("change", () => {
    for (const panel of document.querySelectorAll(`[data-${list.id}]`)) {
      panel.hidden = Number(panel.dataset[list.id]) !== list.selectedIndex;
    }
  });
}

addEventListener("beforeprint", () => {
  for (const folded of document.querySelectorAll("details.folded")) folded.open = true;
});

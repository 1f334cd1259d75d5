// On paper nothing scrolls or unfolds. So every table is opened, and one that is too wide continues below.

// Shown only in print.
function paper(content) {
  const made = Object.assign(document.createElement("div"), { className: "paper" });
  made.append(content);
  return made;
}

// The table as copies that each fit the paper, and each start with the columns that name the rows.
function paperParts(table, ruler) {
  ruler.replaceChildren(table.cloneNode(true));
  const widths = [...ruler.firstChild.rows[0].cells].map((cell) => cell.getBoundingClientRect().width);
  const naming = [...widths.keys()].slice(0, Number(table.tHead.dataset.naming ?? 1));
  const grouped = (most) => {
    const groups = [[...naming]];
    for (let column = naming.length; column < widths.length; column++) {
      const taken = groups.at(-1).length - naming.length;
      const width = groups.at(-1).reduce((sum, one) => sum + widths[one], widths[column]);
      if (taken >= most || (taken && width > ruler.clientWidth)) groups.push([...naming]);
      groups.at(-1).push(column);
    }
    return groups;
  };
  const full = grouped(Infinity);
  const even = grouped(Math.ceil((widths.length - naming.length) / full.length));
  return (even.length > full.length ? full : even).map((columns) => {
    const part = table.cloneNode(true);
    for (const row of part.rows) row.replaceChildren(...columns.map((column) => row.cells[column]));
    return part;
  });
}

function putPaperAway() {
  for (const added of document.querySelectorAll(".paper")) added.remove();
  for (const heading of document.querySelectorAll(".copied")) heading.classList.remove("copied");
  for (const folded of document.querySelectorAll(".unfolded")) folded.open = folded.classList.toggle("unfolded");
}

addEventListener("afterprint", putPaperAway);
addEventListener("beforeprint", () => {
  putPaperAway();
  for (const folded of document.querySelectorAll(".folded:not([open])")) folded.open = folded.classList.toggle("unfolded");
  const ruler = document.body.appendChild(paper(""));
  ruler.classList.add("ruler");
  for (const box of document.querySelectorAll(".scroll")) {
    if (box.closest("[hidden]")) continue;
    const [first, ...rest] = paperParts(box.firstChild, ruler);
    for (const part of rest) part.createCaption().textContent = `${box.ariaLabel}, continued`;
    box.before(paper(first));
    box.parentNode.after(...rest.map(paper));
  }
  ruler.remove();
  // Firefox ignores "break-after: avoid", but keeps a figure whole. So a heading is printed within its first.
  const flow = [...document.querySelectorAll(":is(main, section) > :is(h2, h3, p), figure")].filter((one) => !one.closest("[hidden]"));
  let figure;
  for (const part of flow.toReversed()) {
    if (!part.matches("h2, h3")) figure = part.matches("figure") && part;
    else if (figure) {
      figure.prepend(paper(part.cloneNode(true)));
      part.classList.add("copied");
    }
  }
});

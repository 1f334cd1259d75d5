// The n-grams that each of two systems gets right more often than the other.
function ngramTable(first, second) {
  const [a, b] = [first, second].map((place) => data.systems[place].name);
  const leads = data.ngrams[`${first},${second}`] ?? [];
  if (!leads.length) return element("p", {}, `${a} has no n-gram right clearly more often than ${b}.`);
  const figure = (cell, content) => element(cell, { className: "figure" }, content);
  const rows = leads.map(([ngram, right, otherRight]) => {
    const href = address("segments", { ...clearedFilters(), ngram, a, b, sort: "ahead", marks: "pair" });
    const link = element("a", { href, dir: direction(ngram) }, ngram);
    return element("tr", {}, element("td", { lang: TARGET_LANGUAGE }, link), figure("td", `${right}`), figure("td", `${otherRight}`));
  });
  const headings = [element("th", {}, `Better in ${a}`), figure("th", a), figure("th", b)];
  return element("table", {}, element("thead", {}, element("tr", {}, headings)), element("tbody", {}, rows));
}

function startNgrams() {
  const lists = [byId("ngram-first"), byId("ngram-second")];
  const names = data.systems.filter((_, place) => place === 0 || `0,${place}` in data.ngrams).map(({ name }) => name);
  lists.forEach((list, place) => {
    fillList(list, names);
    list.dataset.default = names[place];
  });
  let drawn;
  drawers.push(() => {
    // Drawn only for a change of its own, so that Back finds the link that was followed.
    const wanted = address("", clearedFilters());
    if (wanted === drawn) return;
    drawn = wanted;
    const [first, second] = lists.map((list) => list.selectedIndex);
    const tables = first === second ? ["Choose two different systems."] : [ngramTable(first, second), ngramTable(second, first)];
    byId("ngrams").replaceChildren(...tables);
  });
}

if (byId("ngrams")) startNgrams();

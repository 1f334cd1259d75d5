// The n-grams that each of two systems gets right more often than the other.
function ngramTable(first, second) {
  const [name, otherName] = [first, second].map((place) => data.systems[place].name);
  const leads = data.ngrams[`${first},${second}`] ?? [];
  if (!leads.length) return element("p", {}, `${name} has no n-gram right clearly more often than ${otherName}.`);
  const figure = (cell, text) => element(cell, { className: "figure" }, String(text));
  const rows = leads.map(([ngram, right, otherRight]) => {
    const button = element("button", { type: "button", className: "link", dir: direction(ngram) }, ngram);
    button.addEventListener("click", () => browse({ search: ngram, first, second, sort: "ahead" }));
    return element("tr", {}, element("td", { lang: TARGET_LANGUAGE }, button), figure("td", right), figure("td", otherRight));
  });
  const headings = [element("th", {}, `Better in ${name}`), figure("th", name), figure("th", otherName)];
  return element("table", {}, element("thead", {}, element("tr", {}, headings)), element("tbody", {}, rows));
}

function startNgrams() {
  const lists = [byId("ngram-first"), byId("ngram-second")];
  const listed = data.systems.filter((_, place) => place === 0 || `0,${place}` in data.ngrams);
  const show = () => {
    const [first, second] = lists.map((list) => list.value);
    const tables = first === second ? ["Choose two different systems."] : [ngramTable(first, second), ngramTable(second, first)];
    byId("ngrams").replaceChildren(...tables);
  };
  lists.forEach((list, place) => {
    fillList(list, listed.map((system) => system.name));
    list.value = place;
    list.addEventListener("change", show);
  });
  show();
}

if (byId("ngrams")) startNgrams();

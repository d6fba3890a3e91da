const root = document.documentElement;
document.getElementById("theme").onclick = () => {
  const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = dark ? "light" : "dark";
};

const filter = document.getElementById("filter");
if (filter) {
  // Records stay data and only a page of them becomes elements, so that a large store stays quick.
  const PAGE = 50;
  const records = JSON.parse(document.getElementById("data").textContent).map((row) => [row, row.join(" ").toLowerCase()]);
  const cards = [...document.querySelectorAll("[data-filter]")].map((card) => [card, card.textContent.toLowerCase()]);
  const more = document.getElementById("more");
  let most = PAGE;

  const element = (tag, content, className = "") => Object.assign(document.createElement(tag), { textContent: content, className });
  const line = ([kind, title, body, where, status, day]) => {
    const row = element("tr", "");
    const text = element("td", title);
    text.append(element("div", body, "dim"));
    row.append(element("td", kind), text, element("td", status, "tight"), element("td", where, "tight"), element("td", day, "tight"));
    return row;
  };
  const draw = () => {
    const words = filter.value.toLowerCase().split(/\s+/);
    const matches = (text) => words.every((word) => text.includes(word));
    for (const [card, text] of cards) card.hidden = !matches(text);
    const found = records.filter(([, text]) => matches(text));
    document.getElementById("records").replaceChildren(...found.slice(0, most).map(([row]) => line(row)));
    document.getElementById("shown").textContent = `${Math.min(most, found.length)} of ${found.length}`;
    more.hidden = found.length <= most;
  };
  filter.oninput = () => { most = PAGE; draw(); };
  more.onclick = () => { most += 4 * PAGE; draw(); };
  draw();
}

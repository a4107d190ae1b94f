// Sliders over the episodes that `teachlib.notebook.replays` stored in the page.
function playground(place) {
  const { choices, start, arms, lives, levels } = JSON.parse(place.dataset.replays);
  const add = (parent, tag, attributes = {}) => {
    const isDrawn = ["svg", "rect", "path", "text"].includes(tag);
    const space = isDrawn ? "http://www.w3.org/2000/svg" : "http://www.w3.org/1999/xhtml";
    const child = parent.appendChild(document.createElementNS(space, tag));
    for (const [name, value] of Object.entries(attributes)) child.setAttribute(name, value);
    return child;
  };
  const sliders = Object.entries(choices).map(([name, values]) => {
    const label = add(place, "label");
    const words = add(label, "span");
    const max = values.length - 1;
    const input = add(label, "input", { type: "range", max, value: start?.[name] ?? Math.ceil(max / 2) });
    input.autocomplete = "off"; // Or Back would move the slider, with no event to draw by.
    return { name, values, words, input };
  });
  const result = add(place, "output");
  const picture = add(place, "svg", { viewBox: "0 0 400 190", role: "img" });
  add(place, "p", { class: "key" }).textContent =
    "Blue marks are pulls of the target, and orange ones of other arms. Shaded steps are paid.";

  const draw = () => {
    let index = 0;
    for (const { name, values, words, input } of sliders) {
      index = index * values.length + input.valueAsNumber;
      words.textContent = `${name} = ${values[input.value]}`;
    }
    const [life, schedule, target] = lives[index];
    const [pulls, paid] = [[...life].map((arm) => parseInt(arm, 36)), levels[schedule]];
    const [width, height] = [355 / pulls.length, 150 / arms];
    picture.replaceChildren();
    const write = (text, x, y) => (add(picture, "text", { x, y }).textContent = text);
    pulls.forEach((arm, t) => {
      const x = 32 + t * width;
      if (paid[t]) add(picture, "rect", { x, width, height: 150, class: "paid" });
      const y = 150 - (arm + 0.8) * height;
      const kind = arm === target ? "hit" : "miss";
      add(picture, "rect", { x, y, width, height: 0.6 * height, class: kind });
      if ((t + 1) % 50 === 0) write(t + 1, x, 166);
    });
    for (let arm = 0; arm < arms; arm++) write(arm, 24, 154 - (arm + 0.5) * height);
    add(picture, "path", { d: "M32 0V150H387", class: "axes" });
    write("Step", 210, 184);
    add(picture, "text", { transform: "translate(11 75) rotate(-90)" }).textContent = "Arm";
    const hits = pulls.filter((arm) => arm === target).length;
    const cost = paid.reduce((sum, level) => sum + level);
    result.textContent = `${hits} hits less a cost of ${cost}: score ${hits - cost}`;
    picture.setAttribute("aria-label", `The arm pulled at each step. ${result.textContent}`);
  };
  place.addEventListener("input", draw);
  draw();
}

// A phone hides its scroll bars, so a box says above itself when it holds more than it shows.
function hintAtScrolling(box) {
  const hint = document.createElement("p");
  hint.className = "scroll-hint";
  hint.textContent = "Scroll sideways for the rest →";
  box.before(hint);
  const overflows = (part) => part.scrollWidth > part.clientWidth + 2;
  const update = () => {
    hint.hidden = ![box, ...box.querySelectorAll(":scope > mjx-container")].some(overflows);
  };
  new ResizeObserver(update).observe(box);
  new MutationObserver(update).observe(box, { childList: true }); // Maths is typeset later.
  update();
}

// Prose around a word that was searched for. Where only code has one, the page's opening.
function excerpt(html, stems, anchor) {
  const page = new DOMParser().parseFromString(html, "text/html");
  const unread = "h1, .headerlink, .cell_input, .highlight, summary, .math, a.csv, a.csv + small";
  const article = page.querySelector("article");
  article.querySelectorAll(`${unread}, script, style`).forEach((part) => part.remove());
  article.querySelectorAll("th, td, caption").forEach((part) => part.append(" "));
  const section = page.getElementById(anchor.slice(1)) ?? article;
  const text = section.textContent.replace(/\s+/g, " ").trim();
  const places = [...stems].map((stem) => text.toLowerCase().indexOf(stem));
  const found = places.find((place) => place >= 0) ?? 0;
  const start = found < 120 ? 0 : text.indexOf(" ", found - 120) + 1;
  const end = text.indexOf(" ", start + 240);
  const quoted = document.createElement("p");
  quoted.className = "context";
  quoted.textContent = (start ? "…" : "") + (end < 0 ? text.slice(start) : `${text.slice(start, end)}…`);
  return quoted;
}

// Sphinx ignores the number in "Table 7", so put first the titles that hold the whole query.
function favouringTitles(query) {
  const words = (text) => ` ${splitQuery(text.toLowerCase()).join(" ")} `;
  return ([, title, anchor, , score]) => {
    const isNamed = words(title.split(" > ").at(-1)).includes(words(query));
    return score + (isNamed ? (anchor ? 20 : 40) : 0);
  };
}

document.addEventListener("DOMContentLoaded", () => {
  document.querySelectorAll(".teachlib-replays").forEach(playground);
  const wide = ".teachlib-table, .pst-scrollable-table-container, div.math";
  document.querySelectorAll(wide).forEach(hintAtScrolling);

  // The theme leaves a phone's drawer open after a jump within the page.
  document.addEventListener("click", ({ target }) => {
    if (target.closest("a[href^='#']")) target.closest("dialog[open]")?.close();
  });

  if (typeof Search !== "undefined") {
    const search = Search.query;
    Search.makeSearchSummary = excerpt;
    Search.query = (query) => {
      Scorer.score = favouringTitles(query);
      search(query);
    };
  }
});

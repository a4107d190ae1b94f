// Sliders over the episodes that `teachlib.notebook.replays` stored in the page.
function playground(place) {
  const { choices, arms, lives, levels } = JSON.parse(place.dataset.replays);
  const add = (parent, tag, attributes = {}) => {
    const isDrawn = ["svg", "rect", "text"].includes(tag);
    const space = isDrawn ? "http://www.w3.org/2000/svg" : "http://www.w3.org/1999/xhtml";
    const child = parent.appendChild(document.createElementNS(space, tag));
    for (const [name, value] of Object.entries(attributes)) child.setAttribute(name, value);
    return child;
  };
  const sliders = Object.entries(choices).map(([name, values]) => {
    const label = add(place, "label");
    const words = add(label, "span");
    const max = values.length - 1;
    const input = add(label, "input", { type: "range", max, value: Math.ceil(max / 2) });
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

document.addEventListener("DOMContentLoaded", () => {
  document.querySelectorAll(".teachlib-replays").forEach(playground);

  // The theme leaves a phone's drawer open after a jump within the page.
  document.addEventListener("click", ({ target }) => {
    if (target.closest("a[href^='#']")) target.closest("dialog[open]")?.close();
  });

  // A search result quotes prose, and not the code beside it.
  if (typeof Search !== "undefined") {
    const toText = Search.htmlToText;
    Search.htmlToText = (html, anchor) => {
      const page = new DOMParser().parseFromString(html, "text/html");
      const unread = ".cell_input, .highlight, summary, .math, .onlyprint, a.csv, a.csv + small";
      page.querySelectorAll(unread).forEach((part) => part.remove());
      return toText(page.documentElement.outerHTML, anchor);
    };
  }
});

// A phone hides its scroll bars, so a box says above itself when it holds more than it shows.
function hintAtScrolling(box) {
  const hint = document.createElement("p");
  hint.className = "scroll-hint";
  hint.textContent = "Scroll sideways for the rest →";
  box.before(hint);
  const overflows = (part) => part.scrollWidth > part.clientWidth + 2;
  const update = () => {
    hint.hidden = ![box, ...box.querySelectorAll(":scope > :is(mjx-container, pre)")].some(overflows);
  };
  new ResizeObserver(update).observe(box);
  new MutationObserver(update).observe(box, { childList: true }); // Maths is typeset later.
  update();
}

// Prose around a word that was searched for. Where only code has one, the page's opening.
function excerpt(html, stems, anchor) {
  const page = new DOMParser().parseFromString(html, "text/html");
  const unread = "h1, .headerlink, .cell_input, .highlight, summary, .math, .downloads, .provenance";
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
  const wide = ".teachlib-table, .pst-scrollable-table-container, div.math, div.highlight";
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

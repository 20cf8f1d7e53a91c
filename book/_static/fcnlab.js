addEventListener("DOMContentLoaded", () => {
  cueWideTables();
  enlargeFiguresOnTap();
  showSearchExcerpts();
});

function cueWideTables() {
  for (const box of document.querySelectorAll(".scrolling, .pst-scrollable-table-container")) {
    const cue = Object.assign(document.createElement("p"), {
      className: "scroll-cue", textContent: "Scroll sideways for more columns →",
    });
    box.before(cue);
    const update = () => {
      cue.hidden = box.scrollWidth <= box.clientWidth + 1;
      box.classList.toggle("wide", !cue.hidden);
    };
    new ResizeObserver(update).observe(box);
  }
}

function enlargeFiguresOnTap() {
  const dialog = Object.assign(document.createElement("dialog"), { className: "enlarged" });
  dialog.addEventListener("click", () => dialog.close());
  document.body.append(dialog);
  for (const image of document.querySelectorAll("article img")) {
    const open = (event) => {
      event.preventDefault();
      const close = Object.assign(document.createElement("button"), { textContent: "Close ✕" });
      dialog.replaceChildren(close, Object.assign(new Image(), { src: image.src, alt: image.alt }));
      dialog.showModal();
    };
    image.tabIndex = 0;
    image.addEventListener("click", open);
    image.addEventListener("keydown", (event) => event.key == "Enter" && open(event));
  }
}

function showSearchExcerpts() {
  const results = document.getElementById("search-results");
  if (!results) return;
  const words = (new URLSearchParams(location.search).get("q") ?? "").toLowerCase().split(/\s+/);
  // Search matches a word by its stem, so its last letters may differ.
  const stems = words.filter(Boolean).map((word) => word.slice(0, Math.max(4, word.length - 3)));
  const matches = (text) => stems.filter((stem) => text.toLowerCase().includes(stem));
  new MutationObserver(() => {
    for (const item of results.querySelectorAll("ul.search > li:not(:has(.context))")) {
      const page = item.querySelector("a").getAttribute("href").replace(/^\.\/|\.html.*/g, "");
      const better = (a, b) => (matches(b).length > matches(a).length ? b : a);
      const text = (PARAGRAPHS[page] ?? []).reduce(better, PARAGRAPHS[page]?.[0] ?? "");
      const start = Math.max(text.toLowerCase().indexOf(matches(text)[0]) - 80, 0);
      const excerpt = `${start ? "…" : ""}${text.slice(start, start + 240)}`;
      item.append(Object.assign(document.createElement("p"), {
        className: "context", textContent: excerpt + (text.length > start + 240 ? "…" : ""),
      }));
    }
  }).observe(results, { childList: true, subtree: true });
}

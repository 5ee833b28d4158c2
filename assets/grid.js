// The row table: choosing a row, marking the chosen one without drawing the grid again, and dark mode.
(() => {
  const root = document.documentElement;
  const mark = document.head.appendChild(document.createElement("style"));
  document.addEventListener("whyboard:moved", (event) => {
    mark.textContent = `.grid .ag-row[row-id="${Number(event.detail.row ?? 0)}"] { background: var(--chosen); }`;
  });

  function choose(event) {
    const row = event.target.closest?.(".grid .ag-row")?.getAttribute("row-id");
    if (!row || (event.type === "keydown" && event.key !== "Enter")) return;
    whyboard.set({ row });
    if (document.querySelector(".columns").getBoundingClientRect().bottom < 300) scrollTo({ top: 0, behavior: "smooth" });
  }
  document.addEventListener("click", choose);
  document.addEventListener("keydown", choose, true);

  const follow = () => (root.dataset.agThemeMode = root.dataset.mantineColorScheme);
  new MutationObserver(follow).observe(root, { attributeFilter: ["data-mantine-color-scheme"] });
})();

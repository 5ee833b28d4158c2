// A point whose `customdata` is a link follows it on a click, and a lasso announces the rows that it caught.
(() => {
  const linkOf = (point) => (typeof point?.customdata === "string" && point.customdata.includes("?") ? point.customdata : null);

  function clicked(event) {
    const link = linkOf(event.points[0]);
    if (link) whyboard.go(link);
  }

  function selected(event) {
    const links = (event?.points ?? []).map(linkOf).filter(Boolean);
    const rows = links.map((link) => new URL(link, location.href).searchParams.get("row")).filter(Boolean);
    if (rows.length) document.dispatchEvent(new CustomEvent("whyboard:selected", { detail: [...new Set(rows)].map(Number) }));
  }

  document.addEventListener("pointerover", (event) => {
    const chart = event.target.closest(".js-plotly-plot");
    if (!chart?.on || chart._ev.listeners("plotly_click").includes(clicked)) return;
    chart.on("plotly_click", clicked);
    chart.on("plotly_selected", selected);
    chart.on("plotly_hover", (hover) => chart.classList.toggle("pointing", Boolean(linkOf(hover.points[0]))));
    chart.on("plotly_unhover", () => chart.classList.remove("pointing"));
  });
})();

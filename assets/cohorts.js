// One bar offers to keep what a lasso has caught, or a cohort that so far lives only in the address.
(() => {
  const bar = Object.assign(document.createElement("div"), { id: "selection", role: "status" });

  function offer(text, actions) {
    const buttons = Object.entries(actions).map(([textContent, onclick]) =>
      Object.assign(document.createElement("button"), { className: "outline", textContent, onclick }),
    );
    bar.replaceChildren(text, ...buttons);
    document.body.append(bar);
  }

  function atRest() {
    const { cohort = "", page, tab } = whyboard.params();
    if (!cohort.startsWith("{") || (page === "cohorts" && !tab)) return bar.remove();
    offer("This page is limited to a cohort that is not kept.", {
      "Name and keep it": () => whyboard.go("cohorts?tab="),
      "Show all rows": () => whyboard.set({ cohort: "" }),
    });
  }

  document.addEventListener("whyboard:moved", atRest);
  document.addEventListener("whyboard:selected", ({ detail: rows }) => {
    const choice = new URLSearchParams({ cohort: JSON.stringify({ rows: rows.sort((a, b) => a - b) }), row: "" });
    offer(`${rows.length.toLocaleString("en")} ${rows.length === 1 ? "row" : "rows"} selected`, {
      "Keep as a cohort": () => whyboard.go(`cohorts?${choice}&tab=`),
      "Limit this page": () => whyboard.go(`?${choice}`),
      Dismiss: atRest,
    });
  });
})();

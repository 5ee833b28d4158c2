// The row editor writes its changes to the URL and follows the URL, without being drawn again. And the notice prints.
(() => {
  const lines = () => [...document.querySelectorAll(".editor [data-edit]")].map((line) => [line, JSON.parse(line.dataset.edit)]);
  const editedRow = () => Number(document.querySelector(".editor").dataset.row);
  const shown = new WeakMap(); // by line: the value that each of its controls is known to hold

  function changes() {
    try {
      const edits = JSON.parse(whyboard.params().edits ?? "{}");
      return new Map(edits.row === editedRow() ? Object.entries(edits.changes) : []);
    } catch {
      return new Map(); // the cards say what is wrong with the link
    }
  }

  function edited(entered, id) {
    const [line, facts] = lines().find(([, each]) => each.place === id.feature) ?? [];
    if (!line) return;
    const held = shown.get(line) ?? {};
    if (held[id.part] === entered) return; // set by `follow`
    shown.set(line, { ...held, [id.part]: entered });
    let value = facts.levels.length ? facts.levels[entered] : entered === "" ? null : entered;
    if (typeof value === "string" && line.classList.contains("number")) value = Number(value); // such as "1." while typing
    if (value === undefined || Number.isNaN(value) || (value === null && !facts.optional)) return;
    const now = changes();
    value === facts.own ? now.delete(facts.name) : now.set(facts.name, value);
    shown.set(line, { ...shown.get(line), [`${id.part}Means`]: value });
    whyboard.set({ edits: now.size ? JSON.stringify({ row: editedRow(), changes: Object.fromEntries(now) }) : "" });
  }

  function follow() {
    const all = lines();
    const now = all.length ? changes() : null;
    for (const [line, facts] of all) {
      const value = now.has(facts.name) ? now.get(facts.name) : facts.own;
      const held = shown.get(line) ?? {};
      const untouched = !shown.has(line) && !now.has(facts.name) && !line.classList.contains("changed");
      line.classList.toggle("changed", now.has(facts.name));
      if (untouched) continue;
      const parts = { field: facts.levels.length ? String(facts.levels.indexOf(value)) : (value ?? "") };
      if (value !== null && line.querySelector("[role=slider]")) parts.slider = value;
      for (const [part, wanted] of Object.entries(parts)) {
        if (held[`${part}Means`] === value) continue;
        Object.assign(held, { [part]: wanted, [`${part}Means`]: value });
        window.dash_clientside.set_props({ type: "edit", feature: facts.place, part }, { value: wanted });
      }
      shown.set(line, held);
    }
  }

  window.dash_clientside = Object.assign(window.dash_clientside ?? {}, {
    whatIf: {
      edited(value) {
        const id = window.dash_clientside.callback_context.triggered_id;
        if (id) setTimeout(edited, 0, value, id);
        return window.dash_clientside.no_update;
      },
    },
  });
  document.addEventListener("whyboard:moved", follow);
  document.addEventListener("click", (event) => event.target.closest("[data-print]") && print());
})();

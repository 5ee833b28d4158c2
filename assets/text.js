// The text editor is not drawn again while its user types. It is when Back, or a link, changes the edit.
(() => {
  const CARD = "lime.text_editor";
  let before = {};
  document.addEventListener("whyboard:moved", ({ detail: now }) => {
    const box = document.querySelector(`[data-card="${CARD}"] textarea[name]`);
    const changed = box && now[box.name] !== before[box.name] && box.value !== (now[box.name] ?? "");
    const typedSince = box === document.activeElement && window.event?.type !== "popstate";
    if (changed && !typedSince) {
      window.dash_clientside.set_props({ type: "ask", card: CARD }, { data: { params: now, at: performance.now() } });
    }
    before = now;
  });
})();

// The URL holds every choice. When it changes, each card that read a changed parameter is asked for again.
window.whyboard = (() => {
  const SHARED = ["project", "output", "cohort", "row", "feature", "scale"]; // these survive a change of page
  const PAGE = "frame.page";
  const FRAME = [PAGE, "header.pickers"];
  const PATIENCE = 1000; // milliseconds
  const cards = new Map(); // by name: the state in which the server last drew it, and its next poll
  const slotOf = (name) => document.querySelector(`[data-card="${name}"]`);
  const setProps = (id, props) => window.dash_clientside.set_props(id, props);

  const params = () => ({
    ...Object.fromEntries(new URLSearchParams(location.search)),
    page: location.pathname.split("/").pop(),
  });

  const stale = (state) => {
    const now = params();
    return !state || state.reads.some((name) => (state.params[name] ?? "") !== (now[name] ?? ""));
  };

  function ask(name, more = {}) {
    const slot = slotOf(name);
    if (!slot) return cards.delete(name);
    clearTimeout(cards.get(name)?.poll);
    if (!("shown" in more)) {
      if (!FRAME.includes(name) && cards.has(name)) slot.style.minHeight = `${slot.offsetHeight}px`; // so that the page does not jump
      slot.dataset.busy = "";
    }
    setProps({ type: "ask", card: name }, { data: { params: params(), at: performance.now(), ...more } });
  }

  // Main charts are asked for first. The other cards follow once those are drawn, or after a moment.
  const queued = new Set();
  const leading = new Set();
  let patience;

  function request(name) {
    const slot = slotOf(name);
    if (!slot) return cards.delete(name);
    if (name === PAGE) return ask(name);
    slot.dataset.busy = "";
    if (slot.classList.contains("main")) leading.add(name), ask(name);
    else queued.add(name);
    clearTimeout(patience);
    patience = setTimeout(release, leading.size ? PATIENCE : 10);
  }

  function release() {
    clearTimeout(patience);
    const names = [...queued];
    leading.clear(), queued.clear();
    for (const name of names) ask(name);
  }

  function moved(everything = false) {
    const now = params();
    Object.assign(document.body.dataset, { page: now.page, project: now.project ?? "" });
    for (const link of document.querySelectorAll("nav a")) {
      const here = link.pathname === location.pathname;
      here ? link.setAttribute("aria-current", "page") : link.removeAttribute("aria-current");
      if (here) document.title = `${link.textContent} · Whyboard`;
    }
    const newPage = stale(cards.get(PAGE));
    if (newPage) for (const [name, state] of cards) if (!FRAME.includes(name)) clearTimeout(state.poll), cards.delete(name);
    for (const name of new Set([...FRAME, ...cards.keys()])) {
      if (stale(cards.get(name)) || (everything && name !== PAGE)) request(name);
    }
    setTimeout(() => setProps("params", { data: params() })); // after the main chart's request is on its way
    document.dispatchEvent(new CustomEvent("whyboard:moved", { detail: now }));
  }

  // A link names only what it changes.
  function resolve(link) {
    const url = new URL(link, location.href);
    const now = new URLSearchParams(location.search);
    const otherProject = url.searchParams.has("project") && url.searchParams.get("project") !== now.get("project");
    const samePage = url.pathname === location.pathname;
    const kept = otherProject || url.pathname.endsWith("/") ? [] : [...now].filter(([name]) => samePage || SHARED.includes(name));
    const merged = Object.entries(Object.fromEntries([...kept, ...url.searchParams]));
    url.search = new URLSearchParams(merged.filter(([, value]) => value !== ""));
    return url;
  }

  function go(link, everything = false) {
    const url = resolve(link);
    if (url.origin !== location.origin) return;
    if (url.pathname !== location.pathname) scrollTo(0, 0);
    if (url.href !== location.href) history.pushState(null, "", url);
    moved(everything);
  }

  function toast(text) {
    const box = document.getElementById("toast");
    box.textContent = text;
    clearTimeout(box.timer);
    box.timer = setTimeout(() => (box.textContent = ""), 2000 + 60 * text.length);
  }

  const set = (changes) => go(`?${new URLSearchParams(changes)}`);
  const trigger = () => window.dash_clientside.callback_context.triggered_id;
  const quietly = (handle) => (value) => (handle(value, trigger()), window.dash_clientside.no_update);

  window.dash_clientside = Object.assign(window.dash_clientside ?? {}, {
    frame: {
      settled: quietly((state) => {
        const name = state.card;
        if (!state.reads) return void setTimeout(() => (name === PAGE ? moved() : FRAME.includes(name) || request(name))); // a new slot
        const slot = slotOf(name);
        if (!slot) return;
        const polls = state.pending ? (cards.get(name)?.polls ?? 0) + 1 : 0;
        clearTimeout(cards.get(name)?.poll);
        const entry = { ...state, polls };
        cards.set(name, entry);
        if (stale(state)) return void setTimeout(ask, 0, name);
        if (!queued.has(name)) delete slot.dataset.busy;
        if (!state.pending && leading.delete(name) && !leading.size) setTimeout(release);
        if (state.pending) entry.poll = setTimeout(ask, Math.min(20 * polls, 500), name, { shown: state.shown });
        else setTimeout(() => "busy" in slot.dataset || (slot.style.minHeight = ""), 100);
      }),
      acted: quietly((outcome) => outcome && (outcome.error ? toast(outcome.error) : setTimeout(go, 0, outcome.link ?? "?", true))),
      chosen: quietly((value, id) => {
        const text = Array.isArray(value) ? JSON.stringify(value) : String(value ?? "");
        if (id) setTimeout(set, 0, { [id.name]: text.trim() && text });
      }),
    },
  });

  document.addEventListener("click", (event) => {
    const target = event.target.closest("a.link, [data-ask], [data-copy], [data-theme]");
    if (!target) return;
    if (target.dataset.ask) {
      const name = target.closest("[data-card]").dataset.card;
      ask(name, target.dataset.ask === "cancel" ? { cancel: true, shown: -1 } : {});
    } else if (target.dataset.copy) {
      const text = target.dataset.copy === "link" ? location.href : new URL(target.dataset.copy, location.href).href;
      if (navigator.clipboard) navigator.clipboard.writeText(text).then(() => toast("Link copied"), () => prompt("Link", text));
      else prompt("Link", text);
    } else if (target.dataset.theme) {
      const scheme = document.documentElement.dataset.mantineColorScheme === "dark" ? "light" : "dark";
      localStorage.setItem("mantine-color-scheme-value", scheme);
      dispatchEvent(new StorageEvent("storage", { key: "mantine-color-scheme-value", newValue: scheme, storageArea: localStorage }));
    } else if (!(event.ctrlKey || event.metaKey || event.shiftKey)) {
      event.preventDefault();
      go(target.written ?? target.getAttribute("href"));
    }
  });

  // Opening a link in a new tab, or copying it, needs the whole address. The short one returns afterwards.
  document.addEventListener("pointerdown", (event) => {
    const link = event.target.closest("a.link");
    if (!link || link.written || !(event.button || event.ctrlKey || event.metaKey || event.shiftKey)) return;
    link.written = link.getAttribute("href");
    link.href = resolve(link.written);
    setTimeout(() => (link.setAttribute("href", link.written), delete link.written), 1000);
  });

  addEventListener("popstate", () => moved());
  return { params, go, set, toast, refresh: () => moved(true) };
})();

// The dialogs that pin a card and make a link, the import of an archive, and the presentation's keys.
(() => {
  const KINDS = [
    ["explore", "Explore the whole project", "Opens on this view. Readers can see every page and every row."],
    ["pins", "See only what is pinned", "Opens the presentation, with the pins of now and later."],
  ];

  function make(tag, props = {}, ...children) {
    const node = Object.assign(document.createElement(tag), props);
    node.append(...children);
    return node;
  }

  async function post(path, body) {
    const reply = await fetch(`api/${path}`, { method: "POST", body: body instanceof FormData ? body : JSON.stringify(body) });
    const answer = await reply.json().catch(() => ({ error: `The server answered ${reply.status}.` }));
    if (!reply.ok) throw new Error(answer.error);
    return answer;
  }

  // `submit` may return what the dialog shows next.
  function dialog(title, fields, verb, submit) {
    const error = make("p", { className: "finding warning", role: "alert" });
    const button = make("button", { className: "prominent" }, verb);
    const close = make("button", { type: "button", className: "outline", onclick: () => box.close() }, "Cancel");
    const content = make("div", {}, ...fields);
    const form = make("form", {}, make("h2", {}, title), content, error, make("footer", {}, close, button));
    const box = make("dialog", { className: "sharing", ariaLabel: title, onclose: () => box.remove() }, form);
    form.onsubmit = async (event) => {
      event.preventDefault();
      button.disabled = true;
      try {
        const next = await submit(Object.fromEntries(new FormData(form)));
        if (!next) return box.close();
        content.replaceChildren(...next);
        error.remove();
        button.remove();
        close.textContent = "Done";
        content.querySelector("input").select();
      } catch (failure) {
        error.textContent = failure.message;
        button.disabled = false;
      }
    };
    document.body.append(box);
    box.showModal();
  }

  function pin(card) {
    const params = whyboard.params();
    const note = make("textarea", { name: "note", rows: 3, maxLength: 2000 });
    dialog("Pin to the report", [make("label", {}, "What should a reader notice?", note)], "Pin it", async (fields) => {
      await post(`projects/${params.project}/pins`, { card, params, ...fields });
      whyboard.toast("Pinned. The Report page lists it.");
    });
  }

  function share() {
    const params = whyboard.params();
    const kinds = KINDS.map(([value, title, text]) =>
      make("label", { className: "kind" }, make("input", { type: "radio", name: "kind", value, required: true }), make("span", {}, title, make("small", {}, text))),
    );
    const label = make("label", {}, "Whom is it for? (optional)", make("input", { name: "label", maxLength: 120 }));
    dialog("Make a read-only link", [...kinds, label], "Make the link", async (fields) => {
      const link = await post(`projects/${params.project}/links`, { page: params.page, params, ...fields });
      if (params.page === "report") whyboard.refresh();
      const copy = make("button", { type: "button", className: "plain" }, "Copy it");
      copy.dataset.copy = link.address;
      const address = make("input", { readOnly: true, ariaLabel: "Link", value: new URL(link.address, location.href) });
      const reach = ["127.0.0.1", "localhost", "[::1]"].includes(location.hostname) ? "on this machine only" : "for anyone who has it";
      return [address, make("p", {}, copy, `. It works ${reach}, until you revoke it under Report, Links.`)];
    });
  }

  function importArchive(status) {
    const picker = make("input", { type: "file", accept: ".zip" });
    picker.onchange = async () => {
      const form = new FormData();
      form.set("archive", picker.files[0]);
      form.set("keep", "yes");
      status.textContent = " Importing…";
      try {
        whyboard.go(`overview?project=${(await post("imports", form)).id}`);
      } catch (failure) {
        status.textContent = ` ${failure.message}`;
      }
    };
    picker.click();
  }

  document.addEventListener("click", (event) => {
    const button = event.target.closest("[data-pin], [data-share], [data-import]");
    if (button?.dataset.pin) pin(button.dataset.pin);
    else if (button && "share" in button.dataset) share();
    else if (button) importArchive(button.nextElementSibling);
  });

  document.addEventListener("keydown", (event) => {
    if (document.body.dataset.page !== "present" || event.altKey || event.ctrlKey || event.metaKey) return;
    const key = { PageDown: "ArrowRight", PageUp: "ArrowLeft" }[event.key] ?? event.key; // a clicker sends these
    const link = document.querySelector(`[data-key="${CSS.escape(key)}"]`);
    if (link) event.preventDefault(), link.click();
  });
})();

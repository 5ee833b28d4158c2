// Files that are dropped or chosen: sorted into model and table, listed, and sent with progress.
(() => {
  const LARGEST = 2 ** 30;
  const ROLES = { model: "Model", data: "Table" };
  let staged = []; // {file, role}
  let sending = null; // the request under way
  let problem = "";

  const zone = () => document.querySelector("[data-upload]");
  const element = (tag, props, ...children) => {
    const made = Object.assign(document.createElement(tag), props);
    made.append(...children);
    return made;
  };
  const sizeOf = (bytes) => (bytes >= 1e6 ? `${(bytes / 1e6).toFixed(1)} MB` : `${Math.max(Math.round(bytes / 1e3), 1)} kB`);
  const textOf = async (blob) => new TextDecoder("latin1").decode(await blob.arrayBuffer());

  async function roleOf(file) {
    if (/\.(csv|tsv|tab|xlsx|xlsm|xls|ods|parquet|pq)(\.(gz|bz2|xz|zip))?$/i.test(file.name)) return "data";
    if (/\.(py|json|ya?ml|md)$|^(MLmodel|requirements\.txt)$/i.test(file.name)) return "model";
    const start = await textOf(file.slice(0, 1 << 16));
    if (start.startsWith("PAR1")) return "data";
    if (start.startsWith("PK")) {
      const names = await textOf(file.slice(-(1 << 16))); // a zip lists its files at the end
      const model = /MLmodel|schema\.json|\.(pkl|joblib|onnx)/.test(names);
      return !model && /xl\/workbook|\.(csv|tsv|png|jpe?g)/i.test(names) ? "data" : "model";
    }
    const wide = start.startsWith("\xff\xfe"); // UTF-16
    if (/^(tree\s|[{[])/.test(start) || (!wide && /[\x00-\x08]/.test(start))) return "model";
    const lines = start.split(/\r\n?|\n/).slice(0, 20).filter(Boolean);
    return lines.length > 1 && lines.filter((line) => /[,;\t|]/.test(line)).length > lines.length / 2 ? "data" : "model";
  }

  async function stage(files) {
    if (sending || !files.length) return;
    problem = "";
    for (const file of files) {
      const role = await roleOf(file).catch(() => null);
      if (role) staged = [...staged.filter((each) => each.file.name !== file.name), { file, role }];
      else problem = `${file.name} could not be read.`;
    }
    draw();
    zone()?.querySelector(".send:enabled")?.focus();
  }

  // What keeps the files from being sent, if anything.
  function lacking() {
    const count = (role) => staged.filter((each) => each.role === role).length;
    const large = staged.find(({ file }) => file.size > LARGEST);
    const empty = staged.find(({ file }) => !file.size);
    if (large) return `${large.file.name} is larger than the limit of 1 GiB a file.`;
    if (empty) return `${empty.file.name} is empty.`;
    if (count("data") > 1) return "Keep one table, and remove the others.";
    if (zone().dataset.upload) return "";
    return !count("model") ? "Now add the model." : !count("data") ? "Now add the table." : "";
  }

  function listed(entry) {
    const { name, size } = entry.file;
    const options = Object.entries(ROLES).map(([value, text]) => new Option(text, value, false, value === entry.role));
    const role = element("select", { ariaLabel: `Role of ${name}`, disabled: !!sending }, ...options);
    role.onchange = () => ((entry.role = role.value), draw());
    const remove = element("button", { className: "plain", ariaLabel: `Remove ${name}`, hidden: !!sending }, "Remove");
    remove.onclick = () => ((staged = staged.filter((each) => each !== entry)), (problem = ""), draw());
    return element("li", {}, role, element("span", { className: "grow" }, name), element("small", {}, sizeOf(size)), remove);
  }

  function draw() {
    const box = zone()?.querySelector(".staged");
    if (!box) return;
    if (!staged.length) return box.replaceChildren(...(problem ? [element("p", { className: "problem" }, problem)] : []));
    const cancel = () => element("button", { className: "plain", onclick: () => sending.abort() }, "Cancel");
    const label = zone().dataset.upload ? "Add to the project" : "Open";
    const foot = sending
      ? [element("span", { className: "told" }, "Uploading…"), element("progress", { ariaLabel: "Upload" }), cancel()]
      : [
          element("span", { className: problem ? "grow problem" : "grow", role: "status" }, problem || lacking()),
          element("button", { className: "send", disabled: !!lacking(), onclick: send }, label),
        ];
    box.replaceChildren(element("ul", {}, ...staged.map(listed)), element("div", { className: "foot" }, ...foot));
  }

  function send() {
    const project = zone().dataset.upload;
    const form = new FormData();
    for (const { file, role } of staged) form.append(role, file);
    const request = (sending = new XMLHttpRequest());
    request.open("POST", project ? `api/uploads/${project}` : "api/uploads");
    request.responseType = "json";
    request.upload.onprogress = ({ loaded, total }) => {
      const [told, bar] = [".told", "progress"].map((part) => zone()?.querySelector(part));
      if (!bar) return;
      told.textContent = loaded < total ? `Uploading: ${sizeOf(loaded)} of ${sizeOf(total)}` : "Storing…";
      bar.value = loaded / total;
    };
    request.onerror = () => (problem = "The upload broke off. Is the server running, and are the files unchanged?");
    request.onload = () => {
      if (!request.response?.id) return (problem = request.response?.error ?? `The server answered ${request.status}.`);
      staged = [];
      if (project) window.whyboard.refresh();
      else window.whyboard.go(`check?project=${request.response.id}`);
    };
    request.onloadend = () => ((sending = null), draw());
    problem = "";
    draw();
    request.send(form);
  }

  // A folder, such as MLflow's, stands for its files. Of two with one name, the outer one is staged last and wins.
  async function filesIn(entry) {
    if (entry.isFile) return [await new Promise((resolve, reject) => entry.file(resolve, reject))];
    const [reader, entries] = [entry.createReader(), []];
    for (let batch; (batch = await new Promise((resolve) => reader.readEntries(resolve))).length; ) entries.push(...batch);
    const visible = entries.filter((each) => !/^(\.|__pycache__)/.test(each.name)).sort((a, b) => a.isFile - b.isFile);
    return (await Promise.all(visible.map(filesIn))).flat();
  }

  // The whole page takes a drop, since a near miss would make the browser open the file.
  for (const kind of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(kind, async (event) => {
      if (!zone() || !event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      zone().toggleAttribute("data-over", kind === "dragover");
      if (kind !== "drop") return;
      const found = [...event.dataTransfer.items]
        .filter((item) => item.kind === "file")
        .map((item) => (item.webkitGetAsEntry()?.isDirectory ? filesIn(item.webkitGetAsEntry()) : item.getAsFile()));
      stage((await Promise.all(found)).flat());
    });
  }

  const chooser = element("input", { type: "file", multiple: true });
  chooser.onchange = () => (stage([...chooser.files]), (chooser.value = ""));
  document.addEventListener("click", ({ target }) => {
    if (target.closest("[data-choose]")) chooser.click();
    const demo = target.closest(".demo");
    demo?.setAttribute("aria-busy", "true");
    if (demo) setTimeout(() => demo.removeAttribute("aria-busy"), 30_000);
  });
  document.addEventListener("keydown", ({ key, target }) => {
    if (key === "Enter" && target.matches(".mantine-TextInput-input")) {
      const submit = target.closest("[data-form]")?.querySelector(".mantine-Button-root");
      setTimeout(() => submit?.click(), 200); // Mantine tells Dash of the last keystroke a moment later
    }
  });

  let place;
  document.addEventListener("whyboard:moved", ({ detail }) => {
    const now = `${detail.page}/${detail.project}`;
    if (now !== place && !sending) [staged, problem] = [[], ""];
    place = now;
    draw();
  });
  addEventListener("beforeunload", (event) => sending && event.preventDefault());

  // On the check screen, a changed choice applies at once.
  function corrected() {
    const applier = document.querySelector("[data-saved]");
    const saved = JSON.parse(applier?.dataset.saved ?? "{}");
    const fields = window.dash_clientside.callback_context.inputs_list[0];
    if (fields.some(({ id, value }) => id.name in saved && (value ?? null) !== saved[id.name])) {
      setTimeout(() => applier.querySelector("button")?.click());
    }
  }
  window.dash_clientside = Object.assign(window.dash_clientside ?? {}, { upload: { corrected } });
})();

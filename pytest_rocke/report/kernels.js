// The page of one kernel, which takes the place of the other sections while the address names it.

const HEADINGS = ["conflicts", "coalescing", "bytes", "active", "instructions"];
let kernelData; // parsed when the first page is opened

function figure(tag, attributes, ...children) {
  const made = document.createElementNS(byId("drawing").content.firstChild.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

// A column for each bank, and a row for each cycle. Every square below the first row has had to wait.
function bankPicture({ caption, advice, banks }) {
  const [side, margin] = [20, 52];
  const cycles = Math.max(...banks.map((lanes) => lanes.length));
  const [width, height] = [margin + side * banks.length, side * (cycles + 1)];
  const label = (x, y, text, kind = "") => figure("text", { x, y: y + 14, class: kind }, text);
  const drawing = figure("svg", { viewBox: `0 0 ${width} ${height}`, width, height, role: "img", "aria-label": caption });
  drawing.append(label(margin / 2, 0, "bank", "axis"));
  for (let cycle = 1; cycle <= cycles; cycle++) drawing.append(label(margin / 2, side * cycle, `cycle ${cycle}`, "axis"));
  banks.forEach((lanes, bank) => {
    const x = margin + side * bank;
    drawing.append(label(x + side / 2, 0, bank, "axis"));
    for (let cycle = 0; cycle < cycles; cycle++) {
      const [y, isUsed] = [side * (cycle + 1), cycle < lanes.length];
      const kind = !isUsed ? "idle" : cycle ? "waits" : "served";
      drawing.append(figure("rect", { x: x + 1, y: y + 1, width: side - 2, height: side - 2, rx: 3, class: kind }));
      if (isUsed) drawing.append(label(x + side / 2, y, lanes[cycle]));
    }
  });
  const legend = element("p", "note", "Each square is a lane. A bank serves one word in a cycle, so the red ones wait.");
  const words = element("figcaption", "", element("b", "", "The worst conflict "), `${caption} ${advice}`);
  return element("figure", "", words, element("div", "wide", drawing), legend);
}

function shownLines(file, text) {
  const reach = file.hasAddresses ? 0 : kernelData.context;
  const near = file.lines.flatMap((line) => Array.from({ length: 2 * reach + 1 }, (_, step) => line - reach + step));
  return [...new Set([...file.lines, ...near.filter((line) => line in text)])].sort((one, other) => one - other);
}

function sourceRow(file, line, text, profile) {
  const counted = profile?.lines[file.name]?.[line] ?? [];
  const [details, instruction] = counted.slice(HEADINGS.length);
  const [lanes, lack] = [file.lanes[line], file.lacks[line]];
  const number = file.hasAddresses ? (line ? `0x${line.toString(16)}` : "") : line;
  const code = element("td", "code", text ?? (instruction || (file.hasAddresses && !line ? "all other instructions" : "")));
  if (lack) code.append(element("span", "lack", lack));
  const cells = (profile ? HEADINGS : []).map((_, column) => element("td", "n", counted[column] ?? ""));
  if (counted[0] && counted[0] !== "0") cells[0].classList.add("alarm");
  const state = lanes === undefined ? "" : lanes === 0 ? "missed" : lack ? "one-sided" : "ran";
  const ran = element("td", "n lanes", lanes === 0 ? "never" : (lanes?.toLocaleString("en") ?? ""));
  const made = element("tr", state, element("td", "n note", number), ran, ...cells, code);
  if (details) made.title = details;
  return made;
}

function sourceTable(file, profile) {
  const text = kernelData.sources[file.name] ?? {};
  const titles = ["line", Object.keys(file.lanes).length ? "lanes" : "", ...(profile ? HEADINGS : []), ""];
  const across = (className, child) => {
    const cell = element("td", "", child);
    cell.colSpan = titles.length;
    return element("tr", className, cell);
  };
  const body = element("tbody", "");
  let previous;
  for (const line of shownLines(file, text)) {
    if (line > previous + 1 && !file.hasAddresses) body.append(across("note", "⋯"));
    body.append(sourceRow(file, line, text[line], profile));
    for (const [, kind, report] of file.faults.filter(([at]) => at === line)) {
      body.lastChild.classList.add("faulty");
      body.append(across("fault", element("pre", "", element("b", "alarm", `▲ ${kind}\n`), report)));
    }
    previous = line;
  }
  const head = element("thead", "", element("tr", "", ...titles.map((title) => element("th", "n", title))));
  return [element("h3", "", file.name), element("div", "wide", element("table", "source", head, body))];
}

function link(text, address) {
  const made = element("a", "", text);
  made.href = address;
  return made;
}

function kernelPage(page, target) {
  const profile = page.profiles.find((each) => each.target === target) ?? page.profiles[0];
  const targets = page.profiles.map((each) => {
    const made = link(each.target, `#${new URLSearchParams({ kernel: page.key, on: each.target })}`);
    if (each === profile) made.ariaCurrent = "page";
    return made;
  });
  const facts = [...(page.coverage ? [`Coverage: ${page.coverage}.`] : []), ...(profile?.facts ?? [])];
  return [
    element("h2", "", page.name, element("small", "", link("all kernels", "#kernels"))),
    element("nav", "", ...targets),
    ...facts.map((fact) => element("p", "", fact)),
    ...(profile?.notes ?? []).map((note) => element("p", "note", note)),
    ...(profile?.picture ? [bankPicture(profile.picture)] : []),
    ...page.files.flatMap((file) => sourceTable(file, profile)),
  ];
}

function showKernel() {
  const [section, address] = [byId("kernel"), new URLSearchParams(location.hash.slice(1))];
  if (address.has("kernel")) kernelData ??= JSON.parse(byId("kernel-pages").textContent);
  const page = kernelData?.pages.find((each) => each.key === address.get("kernel"));
  const wasShown = !section.hidden;
  section.hidden = !page;
  document.body.classList.toggle("one-kernel", Boolean(page));
  section.replaceChildren(...(page ? kernelPage(page, address.get("on")) : []));
  if (page) {
    section.focus({ preventScroll: true });
    scrollTo(0, 0);
  } else if (wasShown) {
    byId(location.hash.slice(1))?.scrollIntoView(); // it was hidden when the browser looked for it
    followAddress();
  }
}

if (byId("kernel")) {
  addEventListener("hashchange", showKernel);
  showKernel();
}

"use strict";
// The list of tests. Only a page of it is ever in the document, and all that a receipt says goes in as text.
// The filters live in the address, so that a square of the matrix is a plain link and a view can be shared.

const PAGE = 50;
const COLOURS = { passed: "passed", skipped: "skipped", xfailed: "partly" };
const byId = (id) => document.getElementById(id);

const { texts, rows } = JSON.parse(byId("listing").textContent);
const tests = rows.map(([id, seconds, ...indexes]) => {
  const [outcome, family, target, gate, needs, lanes, message] = indexes.map((index) => texts[index]);
  return { id, seconds, outcome, family, target, gate, needs, lanes, message };
});

const is = (field) => (wanted) => (test) => test[field] === wanted;
const FILTERS = {
  family: is("family"),
  target: is("target"),
  gate: is("gate"),
  outcome: is("outcome"),
  needs: (wanted) => (test) => test.needs.split(" ").includes(wanted),
  text: (wanted) => {
    const words = wanted.toLowerCase().split(/\s+/);
    return (test) => {
      test.searched ??= `${test.id} ${test.message}`.toLowerCase();
      return words.every((word) => test.searched.includes(word));
    };
  },
};
const CONTROLS = ["text", "outcome"];

let chosen = new URLSearchParams();
let found = [];

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

function row(test) {
  const colour = element("i", COLOURS[test.outcome] ?? "failed");
  const facts = element("span", "note", `${test.outcome} · ${test.seconds.toFixed(3)} s`);
  const summary = element("summary", "", colour, element("code", "", test.id), facts);
  return element("details", "", summary, element("pre", "", [test.message, test.lanes].join("\n\n").trim() || test.outcome));
}

function showMore() {
  const shown = byId("rows").childElementCount;
  byId("rows").append(...found.slice(shown, shown + PAGE).map(row));
  byId("more").hidden = shown + PAGE >= found.length;
}

function chip([name, wanted]) {
  const button = element("button", "", `${name}: ${wanted} ×`);
  button.onclick = () => choose(name, "");
  return button;
}

function show() {
  const active = [...chosen].filter(([name]) => Object.hasOwn(FILTERS, name));
  found = active.reduce((left, [name, wanted]) => left.filter(FILTERS[name](wanted)), tests);
  byId("found").textContent = `${found.length.toLocaleString("en")} of ${tests.length.toLocaleString("en")}`;
  byId("filters").replaceChildren(...active.filter(([name]) => !CONTROLS.includes(name)).map(chip));
  byId("rows").replaceChildren();
  showMore();
}

function choose(name, wanted) {
  if (wanted) chosen.set(name, wanted);
  else chosen.delete(name);
  history.replaceState(null, "", `#${chosen}`);
  show();
}

function followAddress() {
  if (!location.hash.includes("=")) return; // a link to a section
  chosen = new URLSearchParams(location.hash.slice(1));
  for (const name of CONTROLS) byId(name).value = chosen.get(name) ?? "";
  show();
  byId("tests").scrollIntoView();
}

for (const name of CONTROLS) byId(name).oninput = (event) => choose(name, event.target.value);
byId("more").onclick = showMore;
onpopstate = followAddress;
show();
followAddress();

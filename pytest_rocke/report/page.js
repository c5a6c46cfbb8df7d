"use strict";
// The list of tests. Only a page of it is ever in the document, and all that a receipt says goes in as text.
// The filters live in the address, so that a square of the matrix is a plain link and a view can be shared.

const PAGE = 50;
const COLOURS = { passed: "passed", skipped: "skipped", xfailed: "partly" };
const byId = (id) => document.getElementById(id);

const { texts, rows } = JSON.parse(byId("listing").textContent);
const tests = rows.map(([id, seconds, ...indexes]) => {
  const [outcome, family, target, gate, needs, lanes, message, cause] = indexes.map((index) => texts[index]);
  return { id, seconds, outcome, family, target, gate, needs, lanes, message, cause };
});

const is = (field) => (wanted) => (test) => test[field] === wanted;
const FILTERS = {
  family: is("family"),
  target: is("target"),
  gate: is("gate"),
  outcome: is("outcome"),
  cause: is("cause"),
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

let found = [];
const leftBy = new Map(); // for an address, the link that was followed from it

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

// Returns the rows that it added.
function addPage() {
  const shown = byId("rows").childElementCount;
  const added = found.slice(shown, shown + PAGE).map(row);
  byId("rows").append(...added);
  byId("more").hidden = shown + PAGE >= found.length;
  return added;
}

function chip([name, wanted]) {
  const button = element("button", "", `${name}: ${wanted} ×`);
  button.ariaLabel = `Remove the filter ${name}: ${wanted}`;
  button.onclick = () => {
    choose(name, "");
    (byId("filters").firstElementChild ?? byId("tests")).focus({ preventScroll: true });
  };
  return button;
}

// The address is the only state. One that names a section has no filters.
function filters() {
  const given = [...new URLSearchParams(location.hash.slice(1))];
  return new Map(given.filter(([name, wanted]) => wanted && Object.hasOwn(FILTERS, name)));
}

function show() {
  const chosen = filters();
  const outcome = chosen.get("outcome") ?? "";
  if (![...byId("outcome").options].some((option) => option.value === outcome)) byId("outcome").add(new Option(outcome, outcome));
  for (const name of CONTROLS) {
    const wanted = chosen.get(name) ?? "";
    if (byId(name).value !== wanted) byId(name).value = wanted; // or the caret would jump
  }
  found = [...chosen].reduce((left, [name, wanted]) => left.filter(FILTERS[name](wanted)), tests);
  byId("found").textContent = `${found.length.toLocaleString("en")} of ${tests.length.toLocaleString("en")}`;
  byId("filters").replaceChildren(...[...chosen].filter(([name]) => !CONTROLS.includes(name)).map(chip));
  // A tap on a square comes straight here, so this says what hovering over it would have said.
  byId("square").textContent = [...document.querySelectorAll("#matrix a")].find((a) => a.hash === location.hash)?.title ?? "";
  byId("rows").replaceChildren();
  addPage();
}

function choose(name, wanted) {
  const chosen = filters();
  if (wanted) chosen.set(name, wanted);
  else chosen.delete(name);
  history.replaceState(null, "", `#${new URLSearchParams(chosen)}`);
  show();
}

function goToList() {
  byId("tests").scrollIntoView();
  byId("tests").focus({ preventScroll: true });
}

function followAddress() {
  show();
  if (filters().size) goToList();
  else leftBy.get(location.hash)?.focus(); // after Back
}

function followLink(event) {
  const link = event.target.closest("a");
  if (!link) return;
  leftBy.delete(link.hash);
  if (link.hash !== location.hash) leftBy.set(location.hash, link);
  else if (filters().size) setTimeout(goToList); // the address stays, so there will be no hashchange
}

for (const name of CONTROLS) byId(name).oninput = (event) => choose(name, event.target.value);
byId("more").onclick = () => addPage()[0].firstElementChild.focus();
document.addEventListener("click", followLink);
addEventListener("hashchange", followAddress);
followAddress();

// The grids of families and targets. Each is one tab stop, within which the arrow keys move.

function setUpGrid(frame) {
  const [hint, scroller, detail] = frame.children;
  const cellsOf = (line) => [...line.querySelectorAll("[title]")];
  const lines = [...scroller.querySelectorAll("tr")].map(cellsOf).filter((cells) => cells.length);
  const cells = lines.flat();
  if (!cells.length) return;
  const left = (cell) => cell.getBoundingClientRect().left;
  const namesWidth = () => scroller.querySelector("th").offsetWidth;

  let current = cells.find((cell) => cell.classList.contains("failed")) ?? cells[0];
  for (const cell of cells) cell.tabIndex = cell === current ? 0 : -1;

  // A browser would scroll a cell only as far as under the family names.
  function reveal(cell) {
    const column = cell.closest("td").getBoundingClientRect();
    const view = scroller.getBoundingClientRect();
    const hiddenLeft = view.left + namesWidth() - column.left;
    if (hiddenLeft > 0) scroller.scrollLeft -= hiddenLeft;
    else if (column.right > view.right) scroller.scrollLeft += -hiddenLeft;
  }

  function showScrolling() {
    const before = scroller.scrollLeft > 1;
    const after = scroller.scrollLeft + scroller.clientWidth < scroller.scrollWidth - 1;
    hint.hidden = !before && !after;
    hint.textContent = `${before ? "← " : ""}scroll for more targets${after ? " →" : ""}`;
    scroller.classList.toggle("goes-on", after);
  }

  function neighbour(key) {
    const at = lines.findIndex((line) => line.includes(current));
    const line = lines[at];
    const distance = (cell) => Math.abs(left(cell) - left(current));
    const nearest = (other) => other?.reduce((best, cell) => (distance(cell) < distance(best) ? cell : best));
    const moves = {
      ArrowLeft: () => line[line.indexOf(current) - 1],
      ArrowRight: () => line[line.indexOf(current) + 1],
      ArrowUp: () => nearest(lines[at - 1]),
      ArrowDown: () => nearest(lines[at + 1]),
      Home: () => line[0],
      End: () => line.at(-1),
    };
    return moves[key] && (moves[key]() ?? current);
  }

  scroller.onkeydown = (event) => {
    const next = !event.altKey && !event.metaKey && neighbour(event.key); // with those, an arrow is Back or Forward
    if (!next) return;
    event.preventDefault();
    next.focus();
  };
  scroller.onpointerover = ({ target }) => (detail.textContent = target.title || detail.textContent);
  scroller.addEventListener("focusin", ({ target }) => {
    if (!target.title) return;
    current.tabIndex = -1;
    current = target;
    current.tabIndex = 0;
    detail.textContent = current.title;
    if (current.matches(":focus-visible")) reveal(current); // under a pointer it must not move before the click ends
  });
  scroller.onscroll = showScrolling;
  new ResizeObserver(showScrolling).observe(scroller);
  reveal(current);
}

document.querySelectorAll(".frame").forEach(setUpGrid);

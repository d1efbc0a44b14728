// Shows the title of a mark in a chart when it is pointed at or tapped. A chart is one stop for the Tab key, and the
// arrow keys go from mark to mark.
const tip = document.getElementById("tip");
let shownMark = null;

function showTip(mark) {
  shownMark?.classList.remove("shown");
  shownMark = mark;
  tip.hidden = !mark;
  if (!mark) return;
  mark.classList.add("shown");
  tip.textContent = mark.dataset.tip;
  tip.style.left = "0";
  const box = mark.getBoundingClientRect();
  const rightmost = document.documentElement.clientWidth - tip.offsetWidth - 4;
  tip.style.left = `${scrollX + Math.max(4, Math.min(box.x + (box.width - tip.offsetWidth) / 2, rightmost))}px`;
  tip.style.top = `${scrollY + box.y - tip.offsetHeight - 6}px`;
}

for (const chart of document.querySelectorAll("svg")) {
  const marks = [...chart.querySelectorAll("title")].map((title) => {
    const mark = title.parentElement;
    mark.dataset.tip = title.textContent;
    title.remove(); // or the browser would show its own tip as well
    return mark;
  });
  if (!marks.length) continue;
  chart.tabIndex = 0;
  chart.addEventListener("pointerover", ({ target }) => showTip(target.closest("[data-tip]")));
  chart.addEventListener("pointerleave", ({ pointerType }) => pointerType === "mouse" && showTip(null));
  chart.addEventListener("focus", () => marks.includes(shownMark) || showTip(marks[0]));
  chart.addEventListener("blur", () => showTip(null));
  chart.addEventListener("keydown", (event) => {
    const step = { ArrowRight: 1, ArrowLeft: marks.length - 1 }[event.key];
    if (event.key === "Escape") showTip(null);
    if (!step) return;
    event.preventDefault();
    showTip(marks[(marks.indexOf(shownMark) + step) % marks.length]);
  });
}

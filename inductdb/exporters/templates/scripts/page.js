const on = (id, action) => document.getElementById(id).addEventListener("click", action);
const folds = document.querySelectorAll("#model details");
for (const id of ["unfold", "fold"]) {
  document.getElementById(id).hidden = folds.length < 2;
  on(id, () => folds.forEach((fold) => (fold.open = id === "unfold" || fold.matches(".tree > details"))));
}
on("print", () => window.print());
on("copy", async ({ target }) => {
  try {
    await navigator.clipboard.writeText(JSON.parse(document.getElementById("text").textContent));
    target.textContent = "Copied";
  } catch {
    target.textContent = "The browser refused to copy";
  }
});

// Highlights some parts of the model, and only those. Whatever hides them is unfolded.
function highlight(parts) {
  for (const old of document.querySelectorAll(".highlighted")) old.classList.remove("highlighted");
  for (const part of parts) {
    part.classList.add("highlighted");
    for (let around = part; around; around = around.parentElement) {
      if (around.previousElementSibling?.matches("details")) around.previousElementSibling.open = true;
    }
  }
}

// A link to a part may list, in data-path, the numbers of other parts to highlight with it.
function follow(hash, path = "") {
  const part = hash.startsWith("#part-") && document.getElementById(hash.slice(1));
  if (!part) return;
  const others = path.split(" ").map((number) => document.getElementById(`part-${number}`));
  highlight([part, ...others.filter(Boolean)]);
  part.tabIndex = -1;
  part.focus({ preventScroll: true });
  part.scrollIntoView({ block: "center" });
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='#part-']");
  if (!link) return;
  event.preventDefault();
  // The browser's Back button then returns to the link.
  history.pushState(null, "", link.hash);
  follow(link.hash, link.dataset.path);
});
follow(location.hash);

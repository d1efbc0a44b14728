// What all forms share. The script that follows defines explain(row).
const form = document.getElementById("case");
const labels = [...form.children];

function valueOf([name, , choices, other, isUtc], place) {
  const control = labels[place].lastElementChild;
  if (choices.length) return [null, ...choices, other][control.selectedIndex];
  if (control.validity.badInput && !labels[place].hidden) throw new TypeError(`${name} is not complete or not valid`);
  return control.value ? control.value + (isUtc ? "Z" : "") : null;
}

function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

// An answer, and its reasons: each has the number of a part, some words, and the part's own text.
function show(answer, reasons) {
  for (const marked of document.querySelectorAll(".deciding")) marked.classList.remove("deciding");
  for (const [number] of reasons) document.getElementById(`part-${number}`)?.classList.add("deciding");
  const items = reasons.map(([, words, text]) => element("li", words, " ", element("code", text)));
  document.getElementById("outcome").replaceChildren(element("p", answer), element("ul", ...items));
}

function update() {
  try {
    explain(Object.fromEntries(fields.map((field, place) => [field[0], valueOf(field, place)])));
  } catch (error) {
    show(`No answer: ${error.message}`, []);
  }
}

form.addEventListener("input", update);
form.addEventListener("change", update);
form.addEventListener("submit", (event) => event.preventDefault());

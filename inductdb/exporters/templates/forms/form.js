// What all forms share. The script that follows defines explain(row).
const form = document.getElementById("case");
const labels = [...form.children];
const required = labels.filter((_, place) => fields[place][5]);
const outcome = document.getElementById("outcome");

// What is wrong with the entry in a field, if anything.
function fault([name, input], place) {
  const control = labels[place].lastElementChild;
  if (control.validity.badInput) return `${name} is not complete or not valid`;
  if (input !== "number" || /^([+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?)?$/i.test(control.value.trim())) return null;
  return `${name} is not a plain number: “${control.value}”. Write it like 1250.5, with no comma, space or unit.`;
}

function entered(field, place) {
  const [, input, choices, other, type] = field, control = labels[place].lastElementChild;
  if (choices.length) return [null, ...choices, other][control.selectedIndex];
  if (fault(field, place) || !(input === "number" ? control.value.trim() : control.value)) return null;
  // As the column would hold it. Other numbers stay text, which keeps every digit of a long one.
  if (type === "FLOAT") return Math.fround(control.value);
  return type === "TIMESTAMP WITH TIME ZONE" ? `${control.value}Z` : control.value;
}

function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

// An answer, and its reasons. Each has some words and a text, and may have the number of the part to link to.
function show(answer, reasons) {
  const path = reasons.map(([, , number]) => number).join(" ");
  const link = (words, number) => {
    const made = Object.assign(element("a", words), { href: `#part-${number}` });
    made.dataset.path = path;
    return made;
  };
  const items = reasons.map(([words, text, number]) =>
    element("li", number === undefined ? words : link(words, number), " ", element("code", text)),
  );
  const empty = fields.filter((_, place) => !labels[place].hidden && !labels[place].lastElementChild.value);
  const note = empty.length ? [element("small", `Left empty: ${empty.map(([name]) => name).join(", ")}.`)] : [];
  outcome.replaceChildren(element("p", answer), element("ul", ...items), ...note);
}

function update() {
  try {
    const cells = fields.map((field, place) => [field[0], entered(field, place)]);
    // The null shows the code that this is no raw line of a CSV, so it takes text as it stands.
    explain(Object.fromEntries([["", null], ...cells]));
    // Only now is it known which fields the answer needs.
    const wrong = fields.map(fault).find((each, place) => each && !labels[place].hidden);
    const lacking = cells.filter(([, value], place) => value === null && required.includes(labels[place]));
    if (wrong) show(`No answer: ${wrong}`, []);
    else if (lacking.length) show(`No answer: the model requires ${lacking.map(([name]) => name).join(", ")}`, []);
  } catch (error) {
    show(`No answer: ${error.message}`, []);
  }
}

form.addEventListener("input", update);
form.addEventListener("change", update);
form.addEventListener("submit", (event) => event.preventDefault());

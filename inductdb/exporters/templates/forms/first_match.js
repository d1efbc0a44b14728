// The code above is the model with the number of each node for its answer, so it tells where a row stops.
function explain(row) {
  const stop = predict(row);
  const path = [];
  for (let number = stop; number !== null; number = parts[number].parent) path.unshift(number);

  // Only the branches that were tried on the way need their fields, besides those under REQUIRES.
  const needed = new Set(required);
  path.forEach((number, depth) => {
    for (const child of parts[number].children) {
      parts[child].fields.forEach((place) => needed.add(labels[place]));
      if (child === path[depth + 1]) break;
    }
  });
  for (const label of labels) label.hidden = !needed.has(label);
  // The fields before the one being typed in stay as they are, so it never moves and keeps the focus.
  [...needed].forEach((label, at) => form.children[at] === label || form.children[at].before(label));

  const { answer } = parts[stop];
  const part = {{ model.part | capitalize | tojson }};
  const reasons = path.slice(1).map((number) => [`${part} ${number}:`, parts[number].condition, number]);
  show(answer === null ? "Unknown: the model has no answer for this case" : `${subject}: ${answer}`, reasons);
}

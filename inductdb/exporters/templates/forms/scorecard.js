function explain(row) {
  const estimate = predict(row);
  // Only a value that is missing under REQUIRES leaves no estimate, and update() names it.
  if (estimate === null) return show("No answer", []);
  const short = (number) => number.toLocaleString("en", { maximumSignificantDigits: 10 });
{% if model.form.multiplies %}
  const applying = [...added(row).entries()].filter(([number, factor]) => factor !== 1 || !number);
  const steps = applying.map(([number, factor]) => [
    `Line ${number} ${number ? "multiplies by" : "gives"} ${short(factor)}:`,
    parts[number],
    number,
  ]);
{% else %}
  const applying = [...added(row).entries()].filter(([number, amount]) => amount || !number);
  const steps = applying.map(([number, amount]) => [`Line ${number} adds ${short(amount)}:`, parts[number], number]);
{% endif %}
{% for floor in model.form.closing %}
  if (points(row) < estimate) steps.push([`The sum, ${short(points(row))}, is below the floor:`, {{ floor | tojson }}]);
{% endfor %}
  const columns = reasons(row);
  if (columns.length) steps.push(["What raises the {{ "risk" if target.values else "estimate" }} most:", columns.join(", ")]);
{% if target.values %}
  const risk = estimate.toLocaleString("en", { style: "percent", maximumSignificantDigits: 4 });
  show(`${subject}: ${risk}, from ${short(points(row))} points{{ " (higher is safer)" if model.form.name == "scale" }}`, steps);
{% else %}
  show(`${subject}: ${short(estimate)}`, steps);
{% endif %}
}

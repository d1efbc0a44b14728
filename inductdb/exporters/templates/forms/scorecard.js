function explain(row) {
  const short = (number) => number.toLocaleString("en", { maximumSignificantDigits: 10 });
  const adding = [...added(row).entries()].filter(([number, amount]) => amount || !number);
  const reasons = adding.map(([number, amount]) => [`Line ${number} adds ${short(amount)}:`, parts[number]]);
{% if target.values %}
  const risk = predict(row).toLocaleString("en", { style: "percent", maximumSignificantDigits: 4 });
  show(`${subject}: ${risk}, from ${short(points(row))} points`, reasons);
{% else %}
  show(`${subject}: ${short(predict(row))}`, reasons);
{% endif %}
}

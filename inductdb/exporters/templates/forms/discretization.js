// added(row) gives 1 for each interval that holds the row.
function explain(row) {
  const holding = [...added(row).entries()].filter(([number, amount]) => amount && parts[number][1]);
  const reasons = holding.map(([number]) => [`${parts[number][0]} is in`, parts[number][1], number]);
  show(reasons.length ? "Its intervals" : "Every value is missing", reasons);
}

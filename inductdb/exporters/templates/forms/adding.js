function explain(row) {
  const short = (number) => Number(number.toPrecision(6));
  const adding = [...added(row).entries()].filter(([number, amount]) => amount || !number);
  const reasons = adding.map(([number, amount]) => [`Line ${number} adds ${short(amount)}:`, parts[number]]);
  const sum = {{ (target.spell_estimate("sum") != "sum") | tojson }} ? `, from ${short(points(row))} points` : "";
  show(`${ {{- subject | tojson -}} }: ${short(predict(row))}${sum}`, reasons);
}

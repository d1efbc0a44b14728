const slider = document.getElementById("slider");
const rows = [...document.querySelectorAll("#cutoffs tbody tr")];

const amounts = ["gain", "loss"].map((id) => document.getElementById(id));

// The profit of each cut-off, as TEST ... BY CUTOFF PROFIT gives it, or null unless both amounts are plain numbers.
function profits() {
  if (!amounts.every(({ value }) => /^\d+(\.\d+)?$/.test(value.trim()))) return null;
  const [gain, loss] = amounts.map(({ value }) => Number(value));
  return cutoffs.map(({ others, cases }) => gain * others - loss * cases);
}

function showProfit() {
  const profit = profits()?.[slider.value].toLocaleString("en", { maximumFractionDigits: 2 });
  document.getElementById("profit").textContent = profit ? `the profit is ${profit}.` : "the profit shows here.";
  document.getElementById("best").hidden = !profit;
  document.getElementById("money").classList.toggle("unused", !profit);
}

function choose(index) {
  const { texts, risk, x, gainsX } = cutoffs[index];
  slider.value = index;
  slider.setAttribute("aria-valuetext", `a risk of ${texts.risk}`);
  for (const place of document.querySelectorAll("[data-says]")) place.textContent = texts[place.dataset.says];
  rows.forEach((row, at) => row.classList.toggle("chosen", at === index));
  showProfit();
  const move = (line, to) => line.setAttribute("transform", `translate(${to})`);
  move(document.getElementById("cutoff-line"), x);
  move(document.getElementById("gains-line"), gainsX);
  const calibration = document.getElementById("calibration-line");
  if (calibration) {
    const { width, top } = calibration.dataset;
    move(calibration, width * Math.min(risk / top, 1));
  }
}

slider.addEventListener("input", () => choose(Number(slider.value)));
amounts.forEach((input) => input.addEventListener("input", showProfit));
document.getElementById("best").addEventListener("click", () => choose(profits().indexOf(Math.max(...profits()))));
rows.forEach((row, at) => row.addEventListener("click", () => choose(at)));
choose(Number(slider.value));

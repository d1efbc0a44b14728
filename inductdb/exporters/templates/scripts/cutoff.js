const slider = document.getElementById("slider");
const rows = [...document.querySelectorAll("#cutoffs tbody tr")];

function choose(index) {
  const { texts, risk, x, gainsX } = cutoffs[index];
  slider.value = index;
  slider.setAttribute("aria-valuetext", `a risk of ${texts.risk}`);
  for (const place of document.querySelectorAll("[data-says]")) place.textContent = texts[place.dataset.says];
  rows.forEach((row, at) => row.classList.toggle("chosen", at === index));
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
rows.forEach((row, at) => row.addEventListener("click", () => choose(at)));
choose(Number(slider.value));

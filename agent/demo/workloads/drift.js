// Timer drift with no stall: a report holds the loop for less than the threshold, but often, so the sampler runs late.
const REPORT_MS = 75;
let samples = 0;

function buildReport() {
  const end = Date.now() + REPORT_MS;
  let total = 0;
  while (Date.now() < end) total += Math.sqrt(samples + total);
  return total;
}

setInterval(buildReport, 700);
setInterval(function takeSample() {
  samples++;
}, 50);

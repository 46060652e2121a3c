// Prints the median of how far an interval's period is from its delay, in microseconds.
const delay = Number(process.argv[2]);
const errors = [];
let last = performance.now();
const interval = setInterval(() => {
  const now = performance.now();
  errors.push(Math.abs(now - last - delay));
  last = now;
  if (errors.length * delay < 1500) return;
  clearInterval(interval);
  console.log(errors.sort((a, b) => a - b)[errors.length >> 1] * 1000);
}, delay);

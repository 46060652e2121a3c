// Spends three quarters of its busy time in major and a quarter in minor. Usage: split.js SHAPE SECONDS
const [shape, seconds] = process.argv.slice(2);
const end = Date.now() + seconds * 1000;
const text = JSON.stringify(Array.from({ length: 300 }, (_, i) => i / 7));
const slice = { short: 0.5, promises: 0.5, together: 7.5 }[shape] ?? 30;
const spent = { major: 0, minor: 0, sum: 0 };

function major() {
  const start = performance.now();
  do {
    if (shape === 'builtin') JSON.parse(text);
    else for (let i = 0; i < 200; i++) spent.sum ^= i;
  } while (performance.now() < start + slice);
  spent.major += performance.now() - start;
}

function minor() {
  const start = performance.now();
  do {
    for (let i = 0; i < 200; i++) spent.sum ^= i;
  } while (performance.now() < start + slice);
  spent.minor += performance.now() - start;
}

// Whichever is behind goes next, so the split holds even when the machine interrupts one of them.
const next = () => (spent.major < 3 * spent.minor ? major : minor);

function both() {
  for (let i = 0; i < 4; i++) next()();
}

function schedule() {
  if (Date.now() > end) return;
  if (shape === 'promises') Promise.resolve().then(next());
  else setImmediate(shape === 'together' ? both : next());
  setImmediate(schedule);
}
schedule();

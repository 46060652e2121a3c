// Keeps the loop stalled in many kinds of code until SIGUSR2.
const body = JSON.stringify(Array.from({ length: 2000 }, (_, id) => ({ id })));
const kinds = [
  () => JSON.parse(body).sort((a, b) => b.id - a.id),
  () => /^(\w+\s?)+$/.test('a'.repeat(16) + '!'),
  () => new Error('made').stack,
  () => new Promise(process.nextTick),
  () => Array.from({ length: 5000 }, (_, i) => ({ i })),
];
let running = true;
process.on('SIGUSR2', () => (running = false));
(async function work() {
  console.log('ready');
  for (let round = 0; running; round++) {
    await new Promise(setImmediate);
    for (const end = performance.now() + 6; performance.now() < end;) await kinds[round % kinds.length]();
  }
  console.log('finished');
})();

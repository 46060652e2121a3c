// Makes more records than every buffer on the way to the agent holds, for each SIGUSR2.
setInterval(() => {}, 1000);
process.on('SIGUSR2', () => {
  let left = 100000;
  (function step() {
    if (left-- > 0) setImmediate(step);
    else console.log('flooded');
  })();
});
console.log('ready');

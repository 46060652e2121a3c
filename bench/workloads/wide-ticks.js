// A thousand callbacks in each tick, so that phase spans hardly count.
let left = Number(process.argv[2]);
function nothing() {}
(function tick() {
  if (left <= 0) return;
  left -= 1000;
  for (let i = 1; i < 1000; i++) setImmediate(nothing);
  setImmediate(tick);
})();

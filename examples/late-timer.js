// One slow callback stalls the loop and makes another timer late.
//   loopscope run examples/late-timer.js
//   loopscope exec -- node examples/late-timer.js
function rebuildIndex() {
  const end = Date.now() + 250;
  while (Date.now() < end);
}

const due = performance.now() + 300;
setTimeout(rebuildIndex, 200);
setTimeout(function sendHeartbeat() {
  console.log(`the heartbeat was ${Math.round(performance.now() - due)} ms late`);
}, 300);

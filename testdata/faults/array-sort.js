// cause: javascript. The time is in a built-in and in the comparator that it calls back.
const prices = Array.from({ length: 20000 }, (_, i) => (i * 7919) % 10007);
function rank() {
  for (const end = Date.now() + 600; Date.now() < end;) prices.slice().sort((a, b) => a - b); // CULPRIT
}
setTimeout(function onRequest() { rank(); console.log('done'); }, 300);

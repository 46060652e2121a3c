// cause: javascript. One slow callback in a loop that is always busy with fast ones.
let running = true;
(function step() { if (running) setImmediate(step); })();
function compact() {
  for (const end = Date.now() + 600; Date.now() < end;); // CULPRIT
  setTimeout(() => { running = false; }, 200);
}
setTimeout(compact, 500);

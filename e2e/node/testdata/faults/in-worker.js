// cause: javascript. A worker thread's loop stalls while the main one is idle.
const { Worker, isMainThread } = require('worker_threads');
function resize() {
  for (const end = Date.now() + 600; Date.now() < end;); // CULPRIT
}
if (isMainThread) new Worker(__filename);
else setTimeout(resize, 300);

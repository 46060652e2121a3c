// cause: javascript. A worker thread stalls on its first message, while the main one is idle.
const { Worker, isMainThread, parentPort } = require('worker_threads');
function resize() {
  for (const end = Date.now() + 600; Date.now() < end;); // CULPRIT
}
if (isMainThread) {
  const worker = new Worker(__filename);
  worker.once('message', () => setTimeout(() => worker.postMessage('go'), 100));
} else {
  parentPort.once('message', resize);
  parentPort.postMessage('ready');
}

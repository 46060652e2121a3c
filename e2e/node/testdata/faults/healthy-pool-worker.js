// cause: none. A pool's worker waits for tasks in Atomics.wait.
const { Worker, isMainThread } = require('worker_threads');
if (isMainThread) new Worker(__filename);
else setTimeout(() => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 600), 50);

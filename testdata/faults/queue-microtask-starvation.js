// cause: microtask_starvation. Each job queues the next.
let end;
function poll() { if (Date.now() < end) queueMicrotask(poll); } // CULPRIT
setTimeout(() => { end = Date.now() + 600; poll(); }, 300);

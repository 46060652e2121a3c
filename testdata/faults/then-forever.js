// cause: microtask_starvation. Never ends; a chain of promise jobs with no await.
function retry() { Promise.resolve().then(retry); } // CULPRIT
setTimeout(retry, 300);

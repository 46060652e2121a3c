// cause: many_callbacks. Six hundred 1 ms immediates are queued at once.
function deliver() { for (const end = performance.now() + 1; performance.now() < end;); } // CULPRIT
setTimeout(function fanOut() { for (let i = 0; i < 600; i++) setImmediate(deliver); }, 300);

// cause: microtask_starvation. nextTicks and promise jobs take turns, while the hooks are off.
async function spin(end) { while (Date.now() < end) await new Promise(process.nextTick); } // CULPRIT
let left = 20000;
(function churn() {
  if (left-- > 0) setImmediate(churn);
  else setTimeout(() => spin(Date.now() + 600), 100);
})();

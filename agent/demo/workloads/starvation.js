// Microtask starvation: no callback is slow, but awaiting a ready value never lets the loop poll.
const LOCK_MS = 300;
let served = 0;

/** @param {number} freeAt */
async function waitForLock(freeAt) {
  while (Date.now() < freeAt) await null;
}

async function syncAccounts() {
  await waitForLock(Date.now() + LOCK_MS);
  setTimeout(syncAccounts, 7000);
  return served;
}

setTimeout(syncAccounts, 2500);
setInterval(function serveRequest() {
  served++;
}, 100);

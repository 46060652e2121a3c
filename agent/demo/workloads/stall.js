// A recurring stall: every few seconds one callback rebuilds a whole index, and the heartbeat waits for it.
const REBUILD_MS = 350;
let beats = 0;

/** @param {number[]} index */
function rebuildIndex(index) {
  const end = Date.now() + REBUILD_MS;
  for (let i = 0; Date.now() < end; i++) index[i % 1000] = (i * 31 + beats) % 997;
  return index;
}

function refreshCatalog() {
  rebuildIndex([]);
  setTimeout(refreshCatalog, 5000);
}

setTimeout(refreshCatalog, 1000);
setInterval(function heartbeat() {
  beats++;
}, 100);

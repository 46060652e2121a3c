// cause: blocking_call. Several shorter sleeps, after an await.
const { spawnSync } = require('child_process');
async function convertAll() {
  await null;
  for (let i = 0; i < 3; i++) spawnSync('sleep', ['0.2']); // CULPRIT
  console.log('done');
}
setTimeout(convertAll, 300);

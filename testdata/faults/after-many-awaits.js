// cause: javascript. Five thousand cheap promise jobs come before the slow one.
async function importRows() {
  for (let row = 0; row < 5000; row++) await row;
  for (const end = Date.now() + 600; Date.now() < end;); // CULPRIT
}
setTimeout(importRows, 300);

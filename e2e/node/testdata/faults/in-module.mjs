// cause: javascript. The entry is an ES module, whose slow start is no stall.
import { setTimeout as sleep } from 'node:timers/promises';
for (const end = Date.now() + 300; Date.now() < end;);
function rank() {
  for (const end = Date.now() + 600; Date.now() < end;); // CULPRIT
}
await sleep(200);
rank();

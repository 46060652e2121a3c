// cause: javascript. The block is in the poll phase, in a file read's callback.
const fs = require('fs');
function onRead() {
  for (const end = Date.now() + 600; Date.now() < end;); // CULPRIT
}
setTimeout(() => fs.readFile(__filename, onRead), 300);

// cause: javascript. The service is too busy for callback spans, and then an I/O callback blocks.
const fs = require('fs');
function parseConfig() {
  for (const end = Date.now() + 600; Date.now() < end;); // CULPRIT
}
let left = 20000;
(function churn() {
  if (left-- > 0) setImmediate(churn);
  else setTimeout(() => fs.stat(__filename, parseConfig), 100);
})();
setTimeout(() => {}, 1500);

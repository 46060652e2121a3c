// cause: javascript. The very first callback blocks.
require('fs').promises.stat(__filename).then(function index() {
  for (const end = Date.now() + 600; Date.now() < end;); // CULPRIT
});

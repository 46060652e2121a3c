// One callback in each phase that a script can reach, in the order in which they run.
//   loopscope run --report phases.html examples/phases.js
const fs = require('fs');

fs.readFile(__filename, function onRead() {
  console.log('1. poll: the file has been read');
  setTimeout(function onTimeout() {
    console.log('5. timers: after a wait of 200 ms in poll');
  }, 200);
  setImmediate(function onImmediate() {
    console.log('4. check: an immediate');
  });
  Promise.resolve().then(function onResolved() {
    console.log('3. a promise job');
  });
  process.nextTick(function onNextTick() {
    console.log('2. a nextTick callback');
  });
});

// cause: none. A child's end interrupts the wait in poll, which libuv then does not count as idle.
let left = 20000;
(function churn() {
  if (left-- > 0) setImmediate(churn);
  else require('child_process').spawn('sleep', ['1']);
})();

// Splits its time three to one between two functions, in callbacks of about half a millisecond.
function three() {
  for (let i = 0; i < 4500; i++);
}
function one() {
  for (let i = 0; i < 1500; i++);
}
const end = Date.now() + 90000;
(function step() {
  three();
  one();
  if (Date.now() < end) setImmediate(step);
})();

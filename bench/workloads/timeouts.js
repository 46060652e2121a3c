// Many timeouts pending at once, with delays of up to 100 ms.
const total = Number(process.argv[2]);
let fired = 0;
function expire() {
  if (++fired === total) console.log('done');
}
for (let i = 0; i < total; i++) setTimeout(expire, 1 + (i % 100));

// cause: javascript. Many calls of a native function that runs on the loop's thread.
const zlib = require('zlib');
const page = require('crypto').randomBytes(1 << 19).toString('hex');
function compress() {
  for (const end = Date.now() + 600; Date.now() < end;) zlib.gzipSync(page); // CULPRIT
}
setTimeout(function onRequest() { compress(); console.log('done'); }, 300);

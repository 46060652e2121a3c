// cause: javascript. A native call that does not announce itself, among other lines.
const zlib = require('zlib');
const data = require('crypto').randomBytes(1 << 20).toString('hex');
function archive() {
  const sizes = [];
  for (const end = Date.now() + 600; Date.now() < end;) sizes.push(zlib.gzipSync(data, { chunkSize: 1 << 22 }).length); // CULPRIT
  return sizes.join();
}
setTimeout(archive, 300);

const http = require('http');
async function saveUser() {
  await null;
}
function onRequest(request, response) {
  response.end('ok');
}
function flushCache() {
  process.nextTick(function tidy() {});
  saveUser();
  setImmediate(function report() {
    throw new TypeError('no report');
  });
}
process.on('uncaughtException', () => {});
setTimeout(flushCache, 20);
const server = http.createServer(onRequest).listen(0, '127.0.0.1', () => {
  const target = { host: '127.0.0.1', port: server.address().port, path: '/users?token=secret', agent: false };
  http.get(target, (response) => response.resume().on('end', () => server.close()));
});

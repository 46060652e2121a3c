// cause: javascript. A request handler, reached through the runtime's parser and emitter.
const http = require('http');
function render() {
  for (const end = Date.now() + 600; Date.now() < end;); // CULPRIT
}
const server = http.createServer((request, response) => {
  if (request.url === '/slow') render();
  response.end('ok');
});
function get(path, then) {
  http.get({ host: '127.0.0.1', port: server.address().port, path, agent: false }, (response) => response.resume().on('end', then));
}
server.listen(0, '127.0.0.1', () => get('/', () => setTimeout(() => get('/slow', () => server.close()), 300)));

// A small Node service that is its own customer. GET /report blocks the loop; all else is quick.
const http = require('node:http');

function buildReport() {
  const deadline = Date.now() + 400;
  let total = 0;
  while (Date.now() < deadline) total += Math.random();
  return { total };
}

function onRequest(request, response) {
  const body = request.url === '/report' ? buildReport() : { items: ['tea', 'rice'] };
  response.setHeader('content-type', 'application/json');
  response.end(JSON.stringify(body));
}

/** @param {string} path */
function visit(path) {
  http
    .get({ host: '127.0.0.1', port: server.address().port, path }, (response) => response.resume())
    .on('error', (error) => console.error(`GET ${path}: ${error.message}`));
}

const server = http.createServer(onRequest).listen(process.env.PORT ?? 8080, process.env.HOST ?? '127.0.0.1', () => {
  setInterval(visit, 250, '/items');
  setInterval(visit, 15_000, '/report');
});

// A server with one route that holds up all the others.
//   loopscope exec --listen 127.0.0.1:9464 -- node examples/server.js
//   curl localhost:3000/login
const crypto = require('crypto');
const http = require('http');

function hashPassword() {
  return crypto.pbkdf2Sync('password', 'salt', 600000, 64, 'sha512').toString('hex');
}

const server = http.createServer(function onRequest(request, response) {
  response.end(request.url === '/login' ? `${hashPassword()}\n` : 'hello\n');
});
server.listen(Number(process.env.PORT ?? 3000), '127.0.0.1', () => {
  console.log(`listening on http://127.0.0.1:${server.address().port}`);
});

const http = require('http');

const server = http.createServer(function answer(req, res) {
  if (req.url === '/big') return res.end(Buffer.alloc(8 << 20));
  if (req.url === '/silent') return;
  if (req.url === '/stop') server.close();
  req.resume().on('end', () => res.end('hello'));
});
server.keepAliveTimeout = 0; // A slow test machine must not lose its idle connections.
server.listen({ port: 0, host: '127.0.0.1', backlog: 4096 }, () => console.log(server.address().port));

// Prints each alert that Alertmanager sends, one JSON object a line.
const http = require('node:http');
const { json } = require('node:stream/consumers');

http
  .createServer(async (request, response) => {
    try {
      const { alerts } = await json(request);
      for (const { status, labels, annotations } of alerts) {
        console.log(JSON.stringify({ status, ...labels, ...annotations }));
      }
    } catch {
      response.statusCode = 400;
    }
    response.end();
  })
  .listen(process.env.PORT ?? 8081, process.env.HOST ?? '127.0.0.1');

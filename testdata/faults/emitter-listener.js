// cause: javascript. The second of three listeners is the slow one.
const { EventEmitter } = require('events');
const orders = new EventEmitter();
orders.on('placed', function log() {});
orders.on('placed', function invoice() {
  for (const end = Date.now() + 600; Date.now() < end;); // CULPRIT
});
orders.on('placed', function notify() {});
setTimeout(() => orders.emit('placed'), 300);

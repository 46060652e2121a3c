// The first line that inspect gives a subclass of Error.
'use strict';
const { inspect } = require('util');

class Plain extends Error {}
class NotFoundError extends TypeError {}
class Renamed extends Error {
  name = 'OtherError';
}
class Named extends Error {
  constructor(message) {
    super(message);
    this.name = 'Named';
  }
}

for (const Class of [Plain, NotFoundError, Renamed, Named, class extends Error {}]) {
  for (const error of [new Class('text'), new Class()]) console.log(inspect(error).split('\n')[0]);
}

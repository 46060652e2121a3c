// Nothing, so that all its cost is start-up and exit.
console.log('hello');

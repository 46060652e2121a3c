const place = (error) => /stacks\.js:(\d+)/.exec(error.stack.split('\n')[1])[1];
class Custom extends Error {
  constructor(message) {
    super(message);
    this.name = 'Custom';
  }
}
function make() {
  return new Custom('made');
}
console.log(make().stack.split('\n')[0], place(make()), /^ {4}at make \(/.test(make().stack.split('\n')[1]));
try {
  null.field;
} catch (error) {
  console.log(error.name, place(error), Object.keys(error));
}
function inner() {
  const target = { name: 'Plain', message: 'object' };
  Error.captureStackTrace(target, inner);
  return target;
}
console.log(inner().stack.split('\n')[0], place(inner()));

const usual = Error.prepareStackTrace;
Error.prepareStackTrace = (_, sites) => sites;
const [site] = (function outer() {
  const { stack } = inner();
  return stack;
})();
Error.prepareStackTrace = usual;
console.log(site.getFileName() === __filename, site.getLineNumber(), site.getFunctionName(), site.isEval());
Error.stackTraceLimit = 0;
console.log(Error('bare').stack);

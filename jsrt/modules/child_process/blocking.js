'use strict';

const { toData } = require('../buffer/bytes.js');
const { shellOptions, sortArguments, toCommand, toLimits } = require('./command.js');

const native = binding('child_process');

/** @param {string} file @param {any} [args] @param {any} [options] */
function spawnSync(file, args, options) {
  [args, options] = sortArguments(args, options);
  const command = toCommand(file, args, options);
  const { timeout, maxBuffer, killSignal } = toLimits(options);
  const encoding = options.encoding === 'buffer' ? undefined : options.encoding;
  const input = toData(options.input ?? '', 'options.stdio[0]', encoding);
  if (options.input) command.stdio[0] = native.PIPE;

  const result = native.run('', undefined, command, input, timeout, maxBuffer, killSignal);
  if (result.error) result.error.spawnargs = command.args.slice(1);
  if (encoding && result.output) {
    result.output = result.output.map((/** @type {Buffer | null} */ bytes) => bytes && bytes.toString(encoding));
  }
  result.stdout = result.output?.[1];
  result.stderr = result.output?.[2];
  return result;
}

/** @param {string} file @param {any} [args] @param {any} [options] */
function execFileSync(file, args, options) {
  [args, options] = sortArguments(args, options);
  const result = spawnSync(file, args, options);
  if (!options.stdio && result.stderr?.length > 0) process.stderr.write(result.stderr);
  if (!result.error && result.status === 0) return result.stdout;
  const detail = result.stderr?.length > 0 ? `\n${result.stderr}` : '';
  throw Object.assign(result.error ?? new Error(`Command failed: ${[file, ...args].join(' ')}${detail}`), result);
}

/** @param {string} command @param {object} [options] */
function execSync(command, options) {
  return execFileSync(command, [], shellOptions(command, options));
}

module.exports = { execFileSync, execSync, spawnSync };

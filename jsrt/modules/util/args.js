'use strict';
// util.parseArgs.

const { codedError, invalidArgType } = require('../internal/errors.js');
const { validateArray, validateObject } = require('../internal/validate.js');

/** @type {(code: string, message: string) => Error} */
const misuse = (code, message) => codedError(TypeError, `ERR_PARSE_ARGS_${code}`, message);

/** @type {(args: string[], options: Record<string, any>) => any[]} */
function tokenize(args, options) {
  /** @type {any[]} */
  const tokens = [];
  let terminated = false;
  for (let index = 0; index < args.length; index++) {
    const arg = args[index];
    /** @type {(name: string, rawName: string, inline?: string) => void} */
    const option = (name, rawName, inline) => {
      const token = {
        kind: 'option',
        name,
        rawName,
        index,
        value: inline,
        inlineValue: inline === undefined ? undefined : true,
      };
      if (inline === undefined && options[name]?.type === 'string' && index + 1 < args.length) {
        Object.assign(token, { value: args[++index], inlineValue: false });
      }
      tokens.push(token);
    };
    if (terminated || arg === '-' || !arg.startsWith('-')) {
      tokens.push({ kind: 'positional', index, value: arg });
    } else if (arg === '--') {
      terminated = true;
      tokens.push({ kind: 'option-terminator', index });
    } else if (arg.startsWith('--')) {
      const equals = arg.indexOf('=', 3);
      const raw = equals === -1 ? arg : arg.slice(0, equals);
      option(raw.slice(2), raw, equals === -1 ? undefined : arg.slice(equals + 1));
    } else {
      for (let at = 1; at < arg.length; at++) {
        const name = Object.keys(options).find((long) => options[long].short === arg[at]) ?? arg[at];
        const inline = options[name]?.type === 'string' && at + 1 < arg.length ? arg.slice(at + 1) : undefined;
        option(name, `-${arg[at]}`, inline);
        if (inline !== undefined) break;
      }
    }
  }
  return tokens;
}

/** @type {(token: any, option: any) => void} */
function checkUsage({ name, rawName, value, inlineValue }, option) {
  if (!option) throw misuse('UNKNOWN_OPTION', `Unknown option '${rawName}'`);
  const names = `${option.short ? `-${option.short}, ` : ''}--${name}`;
  if (option.type === 'boolean') {
    if (value !== undefined) throw misuse('INVALID_OPTION_VALUE', `Option '${names}' does not take an argument`);
  } else if (value === undefined) {
    throw misuse('INVALID_OPTION_VALUE', `Option '${names} <value>' argument missing`);
  } else if (!inlineValue && value.length > 1 && value.startsWith('-')) {
    const hint = `For a value that starts with a dash, write '--${name}=${value}'.`;
    throw misuse('INVALID_OPTION_VALUE', `Option '${rawName}' argument is ambiguous.\n${hint}`);
  }
}

/** @param {any} [config] */
function parseArgs(config = {}) {
  const { args = process.argv.slice(2), strict = true, allowPositionals = !strict, allowNegative = false } = config;
  validateArray(args, 'args');
  validateObject(config.options ?? {}, 'options');
  /** @type {Record<string, any>} */
  const options = Object.assign(Object.create(null), config.options);
  for (const [name, { type }] of Object.entries(options)) {
    if (type !== 'string' && type !== 'boolean')
      throw invalidArgType(`options.${name}.type`, "('string|boolean')", type);
  }

  const tokens = tokenize(args, options);
  const values = Object.create(null);
  const positionals = [];
  for (const token of tokens) {
    if (token.kind === 'positional') {
      const refusal = `Unexpected argument '${token.value}'. This command does not take positional arguments`;
      if (!allowPositionals) throw misuse('UNEXPECTED_POSITIONAL', refusal);
      positionals.push(token.value);
    } else if (token.kind === 'option') {
      const negated =
        allowNegative && token.name.startsWith('no-') && token.value === undefined && !options[token.name];
      if (negated) token.name = token.name.slice(3);
      if (strict) checkUsage(token, options[token.name]);
      const value = token.value ?? !negated;
      if (options[token.name]?.multiple) (values[token.name] ??= []).push(value);
      else values[token.name] = value;
    }
  }
  for (const [name, option] of Object.entries(options))
    if (option.default !== undefined) values[name] ??= option.default;
  return config.tokens ? { values, positionals, tokens } : { values, positionals };
}

module.exports = { parseArgs };

import js from '@eslint/js';
import globals from 'globals';

export default [
  { ignores: ['**/*.invalid.js'] },
  js.configs.recommended,
  {
    languageOptions: { globals: globals.node },
    rules: { 'no-unused-vars': ['error', { argsIgnorePattern: '^_', caughtErrors: 'none' }] },
  },
  { files: ['**/*.js'], languageOptions: { sourceType: 'commonjs' } },
  {
    // These files define Node's globals, and reach their Go halves through binding().
    files: ['jsrt/**/*.js'],
    languageOptions: { globals: { binding: 'readonly' } },
    rules: { 'no-redeclare': ['error', { builtinGlobals: false }] },
  },
  { files: ['dashboards/viewer/**/*.js'], languageOptions: { sourceType: 'module', globals: globals.browser } },
];

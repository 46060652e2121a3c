// Where the page's documents come from: the agent, or the report that the page is part of.

const embedded = document.getElementById('report')?.textContent;

/** @type {Map<string, string> | null} Gzipped JSON in base64, by path. */
const report = embedded ? new Map(Object.entries(JSON.parse(embedded))) : null;

export const isReport = report !== null;

const TIMEOUT_MS = 15_000;

/** The agent answered, and has no such thing. */
export class Missing extends Error {}

/**
 * The address of an endpoint. It is relative to the page, so that a proxy may put both under a prefix.
 * @param {string[]} path
 */
export function apiURL(...path) {
  return new URL(`api/${path.map(encodeURIComponent).join('/')}`, location.origin + location.pathname).href;
}

/**
 * @param {string[]} path
 * @param {string} [query]
 * @returns {Promise<any>}
 */
export async function get(path, query = '') {
  if (report) return unpack(report.get(path.join('/')));
  const response = await fetch(apiURL(...path) + query, { signal: AbortSignal.timeout(TIMEOUT_MS) });
  if (response.ok) return response.json();
  if (response.status === 404 && response.headers.get('Content-Type') === 'application/json') {
    throw new Missing((await response.json()).error);
  }
  throw new Error(`it answered with status ${response.status}`);
}

/**
 * Like get, but null for what is no longer kept.
 * @param {string[]} path
 */
export async function getIfKept(path) {
  try {
    return await get(path);
  } catch (error) {
    if (error instanceof Missing) return null;
    throw error;
  }
}

/** @param {string | undefined} packed */
function unpack(packed) {
  if (packed === undefined) throw new Missing('this report does not hold it');
  const bytes = Uint8Array.from(atob(packed), (c) => c.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream('gzip'))).json();
}

import { join } from 'node:path';
import type { Context, MiddlewareHandler } from 'hono';
import { generateSecret, isSameSecret, readSecretFile, restrictToOwner, writeSecretFile } from '../bridge/secrets.ts';

const TOKEN_PATTERN = /^[\w.~-]{16,}$/;
/** Any port, so that an SSH tunnel may use its own. */
const LOOPBACK_HOST = /^(127\.0\.0\.1|localhost|\[::1\])(:\d+)?$/i;

function checkOrigin({ req }: Context): string | undefined {
  // DNS rebinding makes a foreign site same-origin, but its requests still carry its host name.
  const host = req.header('host') ?? '';
  if (!LOOPBACK_HOST.test(host)) return 'Open the dashboard as 127.0.0.1 or localhost.';

  // Browsers send Origin with every POST, and Sec-Fetch-Site with the images and scripts that lack it.
  const origin = req.header('origin');
  const site = req.header('sec-fetch-site');
  const isForeignOrigin = origin !== undefined && origin !== `http://${host}`;
  const isForeignSite = site !== undefined && site !== 'same-origin' && site !== 'none';
  const isNavigation = req.method === 'GET' && req.path === '/' && req.header('sec-fetch-dest') === 'document';
  return isForeignOrigin || (isForeignSite && !isNavigation) ? 'Other web pages may not use the dashboard.' : undefined;
}

/** Keeps web pages from elsewhere, open in the user's browser, from reading, acting or framing. */
export const requireLocalOrigin: MiddlewareHandler = async (context, next) => {
  context.header('X-Frame-Options', 'DENY');
  context.header('Cross-Origin-Resource-Policy', 'same-origin');
  context.header('X-Content-Type-Options', 'nosniff');
  context.header('Cache-Control', 'no-store');
  const error = checkOrigin(context);
  return error ? context.json({ error }, 403) : next();
};

/** The token in the data directory. A missing or malformed one is replaced, which signs every browser out. */
export function loadDashboardToken(dataDirectory: string): string {
  const path = join(dataDirectory, 'dashboard-token');
  if (!TOKEN_PATTERN.test(readSecretFile(path))) writeSecretFile(path, generateSecret());
  restrictToOwner(path);
  return readSecretFile(path);
}

/** Cookies are not accepted: a browser would send them to every other server on localhost, whatever its port. */
export function hasToken({ req }: Context, token: string): boolean {
  return isSameSecret(/^Bearer +(\S+)$/i.exec(req.header('authorization') ?? '')?.[1] ?? '', token);
}

export function requireToken(token: string): MiddlewareHandler {
  const error =
    'Send the header "Authorization: Bearer TOKEN". TOKEN is in the file dashboard-token of the data directory.';
  return async (context, next) =>
    hasToken(context, token) ? next() : context.json({ error }, 401, { 'WWW-Authenticate': 'Bearer' });
}

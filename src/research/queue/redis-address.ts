import { isIP } from 'node:net';
import { InputError } from '../../common/errors.ts';

const DEFAULT_PORT = 6379;

export interface RedisAddress {
  /** Without the user name and password, so safe to print. */
  label: string;
  options: { host: string; port: number; db: number; username?: string; password?: string; tls?: object };
}

/** `redis://[user:password@]host[:port][/database]`, or `rediss://` for TLS. The error never repeats the text. */
export function parseRedisAddress(text: string, fallbackPassword?: string): RedisAddress {
  try {
    const { protocol, hostname, port, pathname, username, password, search, hash } = new URL(text);
    // With an unescaped "/", "?" or "#", the start of a password would be parsed as the host and port.
    if (/^rediss?:$/.test(protocol) && hostname && /^(\/\d*)?$/.test(pathname) && !search && !hash) {
      const host = hostname.replace(/^\[|\]$/g, '');
      return {
        label: `${protocol}//${hostname}:${port || DEFAULT_PORT}${pathname}`,
        options: {
          host,
          port: Number(port || DEFAULT_PORT),
          db: Number(pathname.slice(1)),
          username: decodeURIComponent(username) || undefined,
          password: decodeURIComponent(password) || fallbackPassword || undefined,
          // Node sends SNI only if `servername` is set, and SNI cannot be an IP address.
          tls: protocol === 'rediss:' ? { servername: isIP(host) ? undefined : host } : undefined,
        },
      };
    }
  } catch {
    // Node's error would include the password.
  }
  throw new InputError(
    '--queue must be an address such as redis://192.168.1.20:6379. ' +
      'A password is best given in the environment variable BARWIRE_QUEUE_PASSWORD.',
    { code: 'invalid-queue-address' },
  );
}

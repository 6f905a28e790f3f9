import { Reply, type Context } from 'zeromq';
import { PLAIN_USER } from './endpoint.ts';
import { isSameSecret } from './secrets.ts';

/** Authenticates each PLAIN handshake in `context` (ZAP, RFC 27), until the returned socket is closed. */
export async function checkPasswords(
  context: Context,
  password: string,
  onRejected: (address: string) => void,
): Promise<{ close(): void }> {
  const socket = new Reply({ context, linger: 0 });
  await socket.bind('inproc://zeromq.zap.01');
  const handleRequests = async (): Promise<void> => {
    for await (const [version, id, , address, , , user, clientPassword] of socket) {
      const isValid = isSameSecret(clientPassword ?? '', password) && String(user) === PLAIN_USER;
      if (!isValid) onRejected(String(address));
      await socket.send([version, id, isValid ? '200' : '400', '', '', '']);
    }
  };
  // Fails closed: without this handler no handshake completes.
  handleRequests().catch(() => socket.close());
  return socket;
}

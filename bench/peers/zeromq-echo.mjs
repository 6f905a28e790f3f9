// The minimal zeromq.js server: a ROUTER that sends each message back.
import { stderr } from 'node:process';
import { Router } from 'zeromq';

const socket = new Router();
await socket.bind('tcp://127.0.0.1:*');
stderr.write(`listening on ${socket.lastEndpoint}\n`);
for await (const frames of socket) await socket.send(frames);

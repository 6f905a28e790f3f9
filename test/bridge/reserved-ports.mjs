// Loaded ahead of an engine. No HTTP server gets its port, as when Windows has reserved it.
import { Server } from 'node:net';
import { nextTick } from 'node:process';

Server.prototype.listen = function () {
  nextTick(() => this.emit('error', Object.assign(new Error('permission denied'), { code: 'EACCES' })));
  return this;
};

const WIDTH = 24;
const REDRAW_MS = 100;
const LOG_LINE_MS = 5000;

/** On a terminal, one line of standard error that redraws itself. Elsewhere, a plain line every few seconds. */
export class ProgressBar {
  private readonly isTerminal = process.stderr.isTTY;
  private label = '';
  private startedAt = 0;
  private drawnAt = performance.now();
  private drawnLength = 0;

  show(label: string, completedCount: number, totalCount: number): void {
    const now = performance.now();
    if (label !== this.label) [this.label, this.startedAt] = [label, now];
    if (now - this.drawnAt < (this.isTerminal ? REDRAW_MS : LOG_LINE_MS)) return;
    this.drawnAt = now;

    const fraction = totalCount > 0 ? completedCount / totalCount : 0;
    const remainingText =
      fraction > 0 ? `, ${formatDuration(((now - this.startedAt) * (1 - fraction)) / fraction)} left` : '';
    const statusText = totalCount > 0 ? `${completedCount} of ${totalCount} backtests${remainingText}` : 'training';
    if (!this.isTerminal) return console.error(`${label}: ${statusText}`);
    const bar = '#'.repeat(Math.round(fraction * WIDTH)).padEnd(WIDTH, '-');
    // A line that wrapped could not be overwritten.
    const line = `${label} [${bar}] ${statusText}`.slice(0, (process.stderr.columns || 80) - 1);
    process.stderr.write(`\r${line.padEnd(this.drawnLength)}`);
    this.drawnLength = line.length;
  }

  /** Call it before printing anything else. */
  clear(): void {
    if (this.drawnLength > 0) process.stderr.write(`\r${' '.repeat(this.drawnLength)}\r`);
    this.drawnLength = 0;
  }
}

function formatDuration(milliseconds: number): string {
  const seconds = Math.ceil(milliseconds / 1000);
  if (seconds < 120) return `${seconds} s`;
  return seconds < 7200 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

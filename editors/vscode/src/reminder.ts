/** Repeats a call at growing intervals, for as long as it is needed. */

const FIRST_WAIT_MS = 1000;
/** The need may never end, as when the user has turned a feature off. */
const LAST_WAIT_MS = 32_000;

export class Reminder {
  private readonly isNeeded: () => boolean;
  private readonly remind: () => void;
  private timer?: NodeJS.Timeout;

  constructor(isNeeded: () => boolean, remind: () => void) {
    this.isNeeded = isNeeded;
    this.remind = remind;
  }

  restart(wait = FIRST_WAIT_MS): void {
    this.dispose();
    this.timer = setTimeout(() => {
      if (!this.isNeeded()) return;
      this.remind();
      if (wait < LAST_WAIT_MS) this.restart(wait * 2);
    }, wait);
  }

  dispose(): void {
    clearTimeout(this.timer);
  }
}

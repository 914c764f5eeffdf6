import { send } from "../api.js";

/** Sends changes in order, one at a time, and keeps them until the server has them. */
class Saver {
  /** @type {Coding[]} */
  unsaved = [];
  /** Why the first of them was not saved. */
  failure = "";
  onchange = () => {};
  /** Resolves when nothing more is being sent. */
  idle = Promise.resolve();

  /** @param {Coding} coding */
  add(coding) {
    this.unsaved.push(coding);
    this.flush();
  }

  flush() {
    this.failure = "";
    this.onchange();
    this.idle = this.idle.then(() => this.#sendAll());
  }

  /** Gives up the change that failed, so that those behind it can go. */
  skip() {
    if (this.failure) this.unsaved.shift();
    this.flush();
  }

  async #sendAll() {
    try {
      while (this.unsaved[0]) {
        this.failure = "";
        await send("PUT", "api/coding", this.unsaved[0]);
        this.unsaved.shift();
      }
    } catch (failure) {
      this.failure = `${failure}`;
    }
    this.onchange();
  }
}

/** It outlives the page, so that leaving Annotate loses nothing. */
export const saver = new Saver();

addEventListener("online", () => saver.flush());
addEventListener("beforeunload", (event) => saver.unsaved.length && event.preventDefault());

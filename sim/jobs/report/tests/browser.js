// Drives a headless Chromium through its debugging pipe.
'use strict';

const { spawn } = require('node:child_process');
const { once } = require('node:events');
const { pathToFileURL } = require('node:url');

const FLAGS = ['--headless', '--disable-gpu', '--disable-quic', '--no-first-run',
  '--disable-background-networking', '--disable-component-update', '--disable-sync',
  '--remote-debugging-pipe', ...(process.getuid() === 0 ? ['--no-sandbox'] : [])];

/** @type {Record<string, number>} */
const KEY_CODES = { Tab: 9, Enter: 13, ' ': 32, End: 35, Home: 36, ArrowLeft: 37, ArrowRight: 39 };

class Browser {
  /** @param {string} profile A new folder. */
  constructor(profile) {
    this.child = spawn('chromium', [...FLAGS, `--user-data-dir=${profile}`],
      { stdio: ['ignore', 'ignore', 'ignore', 'pipe', 'pipe'] });
    /** @type {Map<number | string, (message: any) => void>} By a call's id or an event's name. */
    this.waiting = new Map();
    /** @type {string[]} Exceptions, refusals and requests since the page was opened. */
    this.complaints = [];
    /** @type {string | undefined} */
    this.session = undefined;
    this.calls = 0;
    let unread = '';
    this.child.stdio[4].setEncoding('utf8').on('data', (/** @type {string} */ text) => {
      const messages = (unread + text).split('\0');
      unread = messages.pop() ?? '';
      messages.forEach((message) => this.take(JSON.parse(message)));
    });
  }

  /** @param {any} message */
  take(message) {
    const { method, params } = message;
    if (method === 'Runtime.exceptionThrown' || method === 'Log.entryAdded' ||
      (method === 'Network.requestWillBeSent' && !/^data:/.test(params.request.url) &&
        params.type !== 'Document')) {
      this.complaints.push(JSON.stringify(params));
    }
    this.waiting.get(message.id ?? method)?.(message);
  }

  /**
   * @param {string} method
   * @param {object} params
   * @returns {Promise<any>}
   */
  async call(method, params = {}) {
    const id = ++this.calls;
    const reply = new Promise((resolve) => this.waiting.set(id, resolve));
    this.child.stdio[3].write(`${JSON.stringify({ id, method, params, sessionId: this.session })}\0`);
    const { result, error } = await reply;
    if (error) {
      throw new Error(`${method}: ${error.message}`);
    }
    return result;
  }

  async start() {
    const { targetId } = await this.call('Target.createTarget', { url: 'about:blank' });
    await this.call('Browser.grantPermissions', { permissions: ['clipboardReadWrite'] });
    this.session = (await this.call('Target.attachToTarget', { targetId, flatten: true })).sessionId;
    for (const domain of ['Page', 'Runtime', 'Log', 'Network']) {
      await this.call(`${domain}.enable`);
    }
    await this.call('Emulation.setFocusEmulationEnabled', { enabled: true });
  }

  /**
   * @param {string} file
   * @param {{hash?: string, width?: number, scheme?: string}} view
   */
  async open(file, { hash = '', width = 1200, scheme = 'light' } = {}) {
    await this.call('Emulation.setDeviceMetricsOverride',
      { width, height: 900, deviceScaleFactor: 1, mobile: false });
    await this.call('Emulation.setEmulatedMedia',
      { features: [{ name: 'prefers-color-scheme', value: scheme }] });
    this.complaints = [];
    const loaded = new Promise((resolve) => this.waiting.set('Page.loadEventFired', resolve));
    // A new query makes it a new page, and not a move within the last one.
    await this.call('Page.navigate', { url: `${pathToFileURL(file)}?${this.calls}${hash}` });
    await loaded;
  }

  /**
   * Runs a function in the page.
   * @param {(...values: any[]) => unknown} code
   * @param {unknown[]} values
   */
  async run(code, ...values) {
    const { result, exceptionDetails } = await this.call('Runtime.evaluate', {
      expression: `(${code})(...${JSON.stringify(values)})`, returnByValue: true, awaitPromise: true,
    });
    if (exceptionDetails) {
      throw new Error(exceptionDetails.exception.description);
    }
    return result.value;
  }

  /**
   * @param {string} selector
   * @returns {Promise<string[]>}
   */
  texts(selector) {
    return this.run((all) => [...document.querySelectorAll(all)].map((e) => e.textContent), selector);
  }

  /**
   * Clicks with the mouse, so far across the element.
   * @param {string} selector
   */
  async click(selector, share = 0.5) {
    const place = await this.run((one, across) => {
      document.querySelector(one).scrollIntoView({ block: 'center' });
      const box = document.querySelector(one).getBoundingClientRect();
      return { x: box.left + box.width * across, y: box.top + box.height / 2 };
    }, selector, share);
    for (const type of ['mousePressed', 'mouseReleased']) {
      await this.call('Input.dispatchMouseEvent', { type, ...place, button: 'left', clickCount: 1 });
    }
  }

  /**
   * @param {string} selector What has the focus.
   * @param {string} key
   */
  async press(selector, key) {
    await this.run((one) => document.querySelector(one).focus(), selector);
    const event = { key, windowsVirtualKeyCode: KEY_CODES[key] };
    await this.call('Input.dispatchKeyEvent',
      { type: 'keyDown', ...event, text: key === 'Enter' ? '\r' : undefined });
    await this.call('Input.dispatchKeyEvent', { type: 'keyUp', ...event });
  }

  /**
   * Waits until the page has a match for the selector.
   * @param {string} selector
   */
  async waitFor(selector) {
    while (!(await this.texts(selector)).length) {
      await this.run(() => new Promise(requestAnimationFrame));
    }
  }

  async close() {
    this.session = undefined;
    this.call('Browser.close');
    await once(this.child, 'exit');
  }
}

module.exports = { Browser };

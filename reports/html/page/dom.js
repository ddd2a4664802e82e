// Builds elements. All text goes in as text nodes and attribute values, and none is ever parsed.
'use strict';

/** @type {Page} */
const page = JSON.parse(document.getElementById('data')?.textContent ?? '');

/** @typedef {Node | string | false | null | undefined | 0} Child */
/** @typedef {Record<string, string | number | undefined>} Attributes */

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes | string} attributes Text is a class.
 * @param {(Child | Child[])[]} children
 */
function fill(element, attributes, children) {
  const all = typeof attributes === 'string' ? { class: attributes || undefined } : attributes;
  for (const [name, value] of Object.entries(all)) {
    if (value !== undefined) {
      element.setAttribute(name, String(value));
    }
  }
  for (const child of children.flat()) {
    if (child) {
      element.append(child);
    }
  }
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Attributes | string} attributes
 * @param {(Child | Child[])[]} children
 */
function html(tag, attributes = '', ...children) {
  return fill(document.createElement(tag), attributes, children);
}

/**
 * @template {keyof SVGElementTagNameMap} K
 * @param {K} tag
 * @param {Attributes | string} attributes
 * @param {(Child | Child[])[]} children
 */
function svg(tag, attributes, ...children) {
  return fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);
}

const ICONS = {
  passed: 'M3.5 8.5l3 3 6-7',
  failed: 'M4.5 4.5l7 7m0-7l-7 7',
  error: 'M8 3.5v5.5m0 3v.1',
  known: 'M3.5 9c1.5-3 3-2 4.5-1s3 2 4.5-1',
  skipped: 'M4 8h8',
  copy: 'M6 6h7.5v7.5H6zM3.5 10h-1V2.5H10v1',
  link: 'M7 9.5a2.8 2.8 0 0 0 4 0l2-2a2.8 2.8 0 0 0-4-4l-.5.5M9 6.5a2.8 2.8 0 0 0-4 0l-2 2' +
    'a2.8 2.8 0 0 0 4 4l.5-.5',
  play: 'M5 3l8 5-8 5z',
  pause: 'M5.5 3.5v9m5-9v9',
  open: 'M6 4l4 4-4 4',
};

/** @param {keyof ICONS} name */
function icon(name) {
  return svg('svg', { class: `icon icon-${name}`, viewBox: '0 0 16 16', 'aria-hidden': 'true' },
    svg('path', { d: ICONS[name] }));
}

/**
 * @template T
 * @param {T[]} items
 * @param {(item: T) => string} keyOf
 */
function groupBy(items, keyOf) {
  /** @type {Map<string, T[]>} */
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    groups.get(key)?.push(item) ?? groups.set(key, [item]);
  }
  return groups;
}

/** @param {string} text */
async function copyText(text) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    // A page that is served without TLS has no clipboard object.
    const focused = document.activeElement;
    const area = document.body.appendChild(html('textarea', 'unseen', text));
    area.select();
    const copied = document.execCommand('copy');
    area.remove();
    if (focused instanceof HTMLElement) {
      focused.focus();
    }
    return copied;
  }
}

/**
 * @param {string} label
 * @param {() => string} textOf
 * @param {keyof ICONS} symbol
 */
function copyButton(label, textOf, symbol = 'copy') {
  const caption = html('span', '', label);
  const button = html('button', { type: 'button', class: 'quiet copy' }, icon(symbol), caption);
  button.addEventListener('click', async () => {
    caption.textContent = (await copyText(textOf())) ? 'Copied' : 'Not copied';
    document.getElementById('announcer')?.replaceChildren(caption.textContent);
    setTimeout(() => caption.replaceChildren(label), 1500);
  });
  return button;
}

/** @param {string} text */
function commandBox(text) {
  return html('div', 'command', html('code', '', text), copyButton('Copy', () => text));
}

/**
 * A command of Retick's on the same results.
 * @param {string} words
 */
function ownCommand(words) {
  return commandBox([page.program, words, page.out_option].filter(Boolean).join(' '));
}

/**
 * @param {string} text
 * @param {string} tone
 */
function badge(text, tone = '') {
  return html('span', `badge ${tone}`, text);
}

/**
 * @param {string} title
 * @param {(Child | Child[])[]} children
 */
function block(title, ...children) {
  return html('div', 'block', html('h4', '', title), ...children);
}

/** @type {Map<string, () => void>} */
const openers = new Map();

/**
 * A card whose inside is made when it is first opened, so that a page of many opens quickly.
 * @param {string} id
 * @param {Child[]} heading
 * @param {() => Child[]} makeInside
 */
function foldingCard(id, heading, makeInside) {
  const card = html('details', { id, class: 'card fold' },
    html('summary', '', icon('open'), heading));
  const open = () => {
    card.open = true;
    if (card.children.length === 1) {
      card.append(html('div', 'inside', makeInside()));
    }
  };
  card.addEventListener('toggle', () => card.open && open());
  openers.set(id, open);
  return card;
}

/**
 * A table that scrolls sideways if it must, also by keyboard.
 * @param {string} name
 * @param {Child[]} headings
 * @param {Child[]} rows
 */
function table(name, headings, rows) {
  return html('div', { class: 'scroll', tabindex: 0, role: 'group', 'aria-label': name },
    html('table', name, html('thead', '', html('tr', '', headings)), html('tbody', '', rows)));
}

/** @param {[tone: string, meaning: string][]} keys */
function legend(keys) {
  return html('ul', 'legend', keys.map(([tone, meaning]) =>
    html('li', '', html('i', `key ${tone}`), meaning)));
}

/**
 * Says how many rows of a list had no room in the page.
 * @param {string} list
 * @param {string} noun
 */
function leftOut(list, noun) {
  const rows = page.left_out[list];
  return rows > 0 && html('p', 'note left-out',
    `To keep the page small, it leaves out ${count(rows, noun)}. The database has them all.`);
}

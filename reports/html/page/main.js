// Puts the sections together, and follows links into them.

/**
 * A section with nothing in it is left out.
 * @type {[string, string, () => Child[]][]}
 */
const SECTIONS = [
  ['findings', 'Findings', findingsSection],
  ['errors', 'No verdict', errorsSection],
  ['recorded', 'Recorded runs', recordedSection],
  ['platforms', 'Platforms', platformsSection],
  ['scenarios', 'Scenarios', scenariosSection],
  ['states', 'States', statesSection],
  ['network', 'Network', networkSection],
  ['history', 'History', historySection],
  ['warnings', 'Warnings', warningsSection],
  ['commands', 'Commands', commandsSection],
];

function buildPage() {
  const main = document.querySelector('main');
  main?.append(verdictSection());
  for (const [id, title, make] of SECTIONS) {
    const children = make().filter(Boolean);
    if (children.length) {
      main?.append(html('section', { id }, html('h2', '', title), children));
      document.querySelector('nav')?.append(html('a', { href: `#${id}` }, title));
    }
  }
  const [all] = page.summary;
  document.querySelector('footer')?.append(`Retick ${page.version}`, all.stored_runs === all.runs ? ''
    : ` · ${number(all.runs)} of the ${count(all.stored_runs, 'stored run')} are current`);
}

/** A link is an element's id, and may go on with "@" and a time in milliseconds. */
function followLink() {
  const [id, time_ms] = location.hash.slice(1).split('@');
  openers.get(id)?.();
  if (/^\d+$/.test(time_ms)) {
    seekers.get(id)?.(Number(time_ms));
  }
  const target = document.getElementById(id);
  target?.scrollIntoView();
  if (target instanceof HTMLDetailsElement) {
    target.querySelector('summary')?.focus({ preventScroll: true });
  }
}

function markCurrentSection() {
  const passed = [...document.querySelectorAll('main > section')]
    .filter((section) => section.getBoundingClientRect().top < innerHeight / 3).at(-1);
  for (const link of document.querySelectorAll('nav a')) {
    link.setAttribute('aria-current', String(link.getAttribute('href') === `#${passed?.id}`));
  }
}

/** The system's choice holds until the reader makes another. */
function followTheme() {
  const system = matchMedia('(prefers-color-scheme: dark)');
  const { classList } = document.documentElement;
  classList.toggle('dark', system.matches);
  system.addEventListener('change', () => classList.toggle('dark', system.matches));
  document.getElementById('theme')?.addEventListener('click', () => classList.toggle('dark'));
}

followTheme();
buildPage();
for (const id of ['trace-1', document.querySelector('#findings details')?.id, 'states-1']) {
  openers.get(id ?? '')?.();
}
followLink();
addEventListener('hashchange', followLink);
addEventListener('scroll', markCurrentSection, { passive: true });

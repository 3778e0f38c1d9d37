// Script API 2. The report's data, its state, and the search. The four scripts are joined into one module.

async function readData() {
  const element = document.getElementById("data");
  if (element.type === "application/json") return JSON.parse(element.textContent);
  const binary = atob(element.textContent);
  const bytes = new Uint8Array(binary.length);
  for (let index = 0; index < bytes.length; index++) bytes[index] = binary.charCodeAt(index);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
}

const data = await readData();
const translations = new Map(Object.entries(data.translations));
const numberFormat = new Intl.NumberFormat("en");
const formatNumber = (value) => numberFormat.format(value);

/** Return `message` in the report's language, with each `{name}` replaced from `values`. */
const translate = (message, values = {}) =>
  (translations.get(message) ?? message).replace(/\{(\w+)\}/g, (placeholder, name) =>
    typeof values[name] === "number" ? formatNumber(values[name]) : (values[name] ?? placeholder));

const isGap = (status) => !data.settled.includes(status);
const compareSeverity = (left, right) => data.statuses.indexOf(left.status) - data.statuses.indexOf(right.status);
const getPath = (record) => data.files[record.file][0];
const formatLocation = ({ file, line }) => data.files[file][0] + (line ? `:${line}` : "");
const getTestName = (test) => test.name ?? test.local.replaceAll("::", " › ");
const getTestId = (test) => (test.file ? `${getPath(test)}::${test.local}` : test.local);
const getRef = (item) => `${item.spec.key}#${item.id}`;
const getTests = (item) => (item.links ?? []).map(([index]) => data.tests[index]);
const getCandidates = (item) => (item.candidates ?? []).map((index) => data.tests[index]);
const getAssertions = (test) =>
  (test.assertions ?? []).map(([text, file, line]) => ({ text: data.texts[text], file, line }));

for (const spec of data.specs) {
  let root;
  for (const item of spec.items) {
    if (!item.nested) root = item;
    item.spec = spec;
    item.root = root;
  }
}
const items = data.specs.flatMap((spec) => spec.items);
const orphans = data.orphans.map((index) => data.tests[index]);
const findingsByRef = Map.groupBy(data.problems, (finding) => finding.subject);
const gapsBySection = Map.groupBy(
  items.filter((item) => item.gated && isGap(item.status)).sort(compareSeverity),
  (item) => (item.candidates ? "likely" : ["untested", "unconfirmed"].includes(item.status) ? item.status : "failing"),
);

// State

/** The URL's fragment stores what a link shares, and the history entry stores the open specs. */
const state = {
  query: "",
  terms: [],
  statuses: new Set(),
  target: "",
  gridKeys: new Set(),
  /** Whether the reader opened or closed a spec, by key. */
  expansions: new Map(),
  isPrinting: false,
  /** Whether the printout leaves out passing tests. */
  isCondensed: false,
};
const isFiltered = () => state.terms.length > 0 || state.statuses.size > 0;

function setQuery(query) {
  state.query = query;
  state.terms = parseQuery(query);
}

function loadState() {
  const parameters = new URLSearchParams(location.hash.slice(1));
  setQuery(parameters.get("q") ?? "");
  state.statuses = new Set(parameters.get("status")?.split(",").filter(Boolean));
  state.target = parameters.get("at") ?? "";
  state.gridKeys = new Set(parameters.getAll("grid"));
  if (parameters.get("view") === "grid") state.gridKeys.add(state.target); // A link from 0.1.0.
  if (history.state) state.expansions = new Map(history.state);
}

const formatFragment = (entries) => `#${new URLSearchParams(entries.filter(([, value]) => value))}`;

function saveState(method = "replaceState") {
  history[method]([...state.expansions], "", formatFragment([
    ["q", state.query], ["status", [...state.statuses].join(",")], ["at", state.target],
    ...[...state.gridKeys].map((key) => ["grid", key]),
  ]));
}

// Search

const CJK_CHARACTER = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}]/u;
const normalizeText = (text) => text.normalize("NFKC").toLowerCase();
const escapeRegExp = (text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
const splitId = (id) => (id.match(/\p{L}+|\d+/gu) ?? []).map((part) => part.replace(/^0+(?=\d)/, ""));
/** `AC-1`, `AC1` and `ac_01` give the same result. */
const normalizeId = (id) => splitId(normalizeText(id)).join("-");
let knownIds;

function isKnownId(text) {
  knownIds ??= new Set(items.map((item) => (item.normalizedId = normalizeId(item.id))));
  return /\d/.test(text) && !/^[.:]|[.:]$/.test(text) && knownIds.has(normalizeId(text));
}

function parseQuery(query) {
  const text = normalizeText(query).replace(/(\p{L}+) +(\d[\d.]*)(?!\S)/gu, (original, prefix, digits) =>
    isKnownId(prefix + digits) ? prefix + digits : original);
  return text.split(/\s+/).filter(Boolean).map(parseTerm);
}

/** An id matches in any spelling, but never as the start of a longer id. */
function parseTerm(word) {
  const idIndex = word.lastIndexOf("#") + 1;
  const [qualifier, id] = [word.slice(0, idIndex), word.slice(idIndex)];
  if (isKnownId(id)) {
    const body = splitId(id).map((part) => (/^\d/.test(part) ? `(?<!\\d)0*${part}` : part)).join("[-_. ]?");
    const prefix = qualifier ? escapeRegExp(qualifier) : "(?<![a-z\\d])";
    return { id: normalizeId(id), pattern: new RegExp(`${prefix}${body}(?!\\.?\\d)`) };
  }
  // Spaces and inline markup are optional next to a CJK character.
  const source = [...word].map((character, index, characters) =>
    (index && CJK_CHARACTER.test(characters[index - 1] + character) ? "[ `*]{0,4}" : "") + escapeRegExp(character));
  return { pattern: new RegExp(source.join("") + (/:\d+$/.test(word) ? "(?!\\d)" : "")) };
}

function matchesQuery(record, listFields) {
  if (!state.terms.length) return true;
  record.searchText ??= normalizeText(listFields(record).flat(Infinity).filter(Boolean).join("\n"));
  return state.terms.every((term) => term.pattern.test(record.searchText));
}

const listLabels = (status) => status && [status, translate(status)];
const listTestFields = (test) => [
  getTestId(test), formatLocation(test), test.name, test.display, test.why,
  getAssertions(test).map((assertion) => [assertion.text, formatLocation(assertion)]),
  test.failures?.map((failure) => [failure.name, failure.message, failure.frames?.map(formatLocation)]),
];
const listItemFields = (item) => [
  getRef(item), item.text, item.marks, item.cites, item.spec.title,
  formatLocation({ file: item.spec.file, line: item.line }),
  listLabels(item.gated && item.status), listLabels(item.mutation?.strength), item.mutation?.code.map(formatLocation),
  [...getTests(item), ...getCandidates(item)].map(listTestFields),
];

// A status filter matches exactly the rows that its button counts.
const matchesStatus = (...statuses) => !state.statuses.size || statuses.some((status) => state.statuses.has(status));
const matchesItem = (item) =>
  matchesStatus(item.gated && item.status, item.mutation?.strength) && matchesQuery(item, listItemFields);
const matchesOrphan = (test) =>
  matchesStatus("orphan") && matchesQuery(test, () => [listTestFields(test), listLabels(test.status), "orphan"]);
const matchesFinding = (finding) =>
  matchesStatus() && matchesQuery(finding, () => [finding.rule, finding.message, formatLocation(finding)]);
const matchesChange = (change) =>
  matchesStatus() && matchesQuery(change, () => [change.kind, change.ref, change.before, change.after]);
const isExactMatch = (item) => state.terms.some((term) => term.id && term.id === item.normalizedId);
const sortExactFirst = (records, isExact = isExactMatch) =>
  [...records.filter(isExact), ...records.filter((record) => !isExact(record))];

/** Return the items of `spec` that match the filters, each under its requirement, exact ids first. */
function filterItems(spec) {
  if (!isFiltered()) return spec.items;
  const groups = Map.groupBy(sortExactFirst(spec.items.filter(matchesItem)), (item) => item.root);
  return [...groups].flatMap(([root, members]) => [root, ...members.filter((item) => item !== root)]);
}

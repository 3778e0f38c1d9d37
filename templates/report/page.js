// Script API 2. The page: its sections, the search box, the filters, navigation, printing and the theme.

const INITIAL_ROW_COUNT = 4;
const INITIAL_SPEC_COUNT = 20;
const MAX_AUTO_EXPANDED_ITEMS = 80;
const MAX_PRINTED_LINKS = 3000;
const THEME_STORAGE_KEY = "specproof-theme";

const getElement = (id) => document.getElementById(id);
const getFilterButtons = () => document.querySelectorAll("#filters [data-status]");
const findTargetSpec = () =>
  data.specs.find((spec) => state.target === spec.key || state.target.startsWith(`${spec.key}#`));
const findTargetRow = () => [...document.querySelectorAll("[data-at]")].find((row) => row.dataset.at === state.target);
/** Marks where the specs are when no search has moved them to the top. */
const specsAnchor = document.createComment("");

/** Add the gap sections that a custom `page.html` lacks, so that no gap is left out. */
function addMissingSections() {
  for (const [id, title] of Object.entries(data.gap_titles).reverse()) {
    if (getElement(id)) continue;
    getElement("failing")?.after(createElement("section", { id },
      createElement("h2", {}, title, " ", createElement("span.count", {})), createElement("div.card", {})));
  }
}

function renderSection(id, totalCount, records, renderRow, initialCount, emptyText) {
  const section = getElement(id);
  if (!section) return;
  section.hidden = !records.length && (isFiltered() || !emptyText);
  section.querySelector(".count").textContent = records.length < totalCount
    ? translate("{count} of {total}", { count: records.length, total: totalCount })
    : formatNumber(totalCount);
  section.querySelector(".card").replaceChildren(
    records.length ? renderPagedList(id, records, renderRow, initialCount) : createElement("p.empty", {}, emptyText));
}

function renderSpecs() {
  const itemsBySpec = new Map(data.specs.map((spec) => [spec, filterItems(spec)]));
  const hasExactMatch = (spec) => itemsBySpec.get(spec).some(isExactMatch);
  const specs = sortExactFirst(data.specs.filter((spec) => itemsBySpec.get(spec).length || !isFiltered()), hasExactMatch);
  const isSmall = specs.length === 1 ||
    specs.reduce((count, spec) => count + itemsBySpec.get(spec).length, 0) <= MAX_AUTO_EXPANDED_ITEMS;
  const isOpen = (spec) => state.isPrinting || (state.expansions.get(spec.key) ?? (isSmall || hasExactMatch(spec)));
  const initialCount = Math.max(INITIAL_SPEC_COUNT, specs.findLastIndex((spec) => state.expansions.get(spec.key)) + 1);
  renderSection("specs", data.specs.length, specs, (spec) => renderSpec(spec, itemsBySpec.get(spec), isOpen(spec)), initialCount);
  const section = getElement("specs");
  if (section) (specs.some(hasExactMatch) ? getElement("notice") : specsAnchor).after(section);
}

function renderPage() {
  const matchingItems = items.filter(matchesItem);
  const matchingOrphans = orphans.filter(matchesOrphan);
  const findings = data.problems.filter(matchesFinding);
  const changes = data.changes.filter(matchesChange);
  state.isCondensed = state.isPrinting &&
    matchingItems.reduce((count, item) => count + (item.links?.length ?? 0), 0) > MAX_PRINTED_LINKS;

  for (const id of Object.keys(data.gap_titles)) {
    const gaps = gapsBySection.get(id) ?? [];
    const emptyText = id === "untested" && translate("None.");
    renderSection(id, gaps.length, sortExactFirst(gaps.filter(matchesItem)), renderGapRow, INITIAL_ROW_COUNT, emptyText);
  }
  const orphanCount = Math.max(INITIAL_ROW_COUNT, matchingOrphans.findIndex((test) => getTestId(test) === state.target) + 1);
  renderSection("orphans", orphans.length, matchingOrphans, renderOrphanRow, orphanCount, translate("None."));
  renderSection("problems", data.problems.length, findings, renderFindingRow, INITIAL_ROW_COUNT);
  renderSection("changes", data.changes.length, changes, renderChangeRow, 2 * INITIAL_ROW_COUNT, translate("No item or link changed."));
  renderSpecs();

  const count = matchingItems.length + matchingOrphans.length + findings.length + changes.length;
  const filters = [state.query.trim(), ...[...state.statuses].map((status) => translate(status))].filter(Boolean).join(", ");
  getElement("notice").textContent = [
    isFiltered() && state.isPrinting && translate("Only rows that match: {filters}.", { filters }),
    isFiltered() && (count ? translate("Matching rows: {count}.", { count }) : translate("Nothing matches.")),
    state.isCondensed && translate("Passed and linked tests are counted, not listed. To list them, filter the report before you print."),
  ].filter(Boolean).join(" ");
  getElement("clear").hidden = !isFiltered();
  for (const button of getFilterButtons()) button.setAttribute("aria-pressed", state.statuses.has(button.dataset.status));
}

// Navigation

function focusTarget() {
  document.querySelector(".target")?.classList.remove("target");
  if (!state.target) return;
  const row = findTargetRow();
  if (!row) return getElement("notice").append(" ", translate("{target} is not in this report.", { target: state.target }));
  const isSpec = row.tagName === "SUMMARY";
  if (!isSpec) row.tabIndex = -1;
  row.classList.add("target");
  row.scrollIntoView({ block: isSpec ? "start" : "nearest" });
  row.focus({ preventScroll: true });
}

function restorePage() {
  loadState();
  const spec = findTargetSpec();
  if (spec && !history.state) state.expansions.set(spec.key, true);
  getElement("search").value = state.query;
  renderPage();
  focusTarget();
}

/** Go to the row `target`. The filters and the other specs stay as they are. */
function navigateToRow(target) {
  state.target = target;
  const spec = findTargetSpec();
  if (spec) {
    state.expansions.set(spec.key, true);
    state.gridKeys.delete(spec.key);
    if (!filterItems(spec).some((item) => getRef(item) === target)) resetFilters();
  }
  saveState("pushState");
  if (!findTargetRow()?.checkVisibility()) renderPage();
  focusTarget();
}

function handleLinkClick(event) {
  const target = event.target.closest?.("a[data-target]")?.dataset.target;
  if (!target || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  navigateToRow(target);
}

// Controls

function applyFilters() {
  state.target = "";
  // A spec that the reader closed may contain the new matches.
  state.expansions = new Map([...state.expansions].filter(([, isOpen]) => isOpen));
  expandedRowCounts.clear();
  saveState();
  renderPage();
  const headerHeight = document.querySelector("header").offsetHeight;
  if (scrollY > headerHeight) scrollTo(0, headerHeight);
}

function resetFilters() {
  setQuery((getElement("search").value = ""));
  state.statuses.clear();
}

function setUpToolbar() {
  const [toolbar, searchBox, clearButton] = ["tools", "search", "clear"].map(getElement);
  const strengthButtons = countStrengths(items).map(([strength, count]) =>
    createElement("button", { type: "button", "data-status": strength },
      renderSymbol(strength), createElement("b", {}, formatNumber(count)), ` ${translate(strength)}`));
  if (strengthButtons.length) {
    clearButton.before(createElement("span.strength-filters", {}, createElement("span.quiet", {}, translate("Mutation")), strengthButtons));
  }
  searchBox.addEventListener("input", () => {
    setQuery(searchBox.value);
    applyFilters();
  });
  clearButton.addEventListener("click", () => {
    resetFilters();
    applyFilters();
    getFilterButtons()[0]?.focus();
  });
  for (const button of getFilterButtons()) {
    button.addEventListener("click", () => {
      if (!state.statuses.delete(button.dataset.status)) state.statuses.add(button.dataset.status);
      applyFilters();
    });
  }
  addEventListener("keydown", (event) => {
    if (event.isComposing) return;
    if (event.key === "Escape" && isFiltered()) {
      resetFilters();
      applyFilters();
    }
    if (event.key === "/" && event.target !== searchBox && !event.ctrlKey && !event.metaKey) {
      event.preventDefault();
      searchBox.focus();
    }
  });
  toolbar.hidden = false;
  // A grid's header sticks below the toolbar, whose height depends on how its buttons wrap.
  new ResizeObserver(() => {
    const height = getComputedStyle(toolbar).position === "sticky" ? toolbar.offsetHeight : 0;
    document.documentElement.style.setProperty("--toolbar-height", `${height}px`);
  }).observe(toolbar);
}

/** Return the result of `operation` on local storage, which a sandboxed page may not access. */
function accessStorage(operation) {
  try {
    return operation(localStorage);
  } catch {
    return null;
  }
}

function setUpTheme() {
  const button = getElement("theme");
  const { dataset } = document.documentElement;
  const storedTheme = accessStorage((storage) => storage.getItem(THEME_STORAGE_KEY));
  if (storedTheme) dataset.theme = storedTheme;
  const isDark = () => (dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches);
  const updateLabel = () => (button.textContent = translate(isDark() ? "Light theme" : "Dark theme"));
  button.addEventListener("click", () => {
    dataset.theme = isDark() ? "light" : "dark";
    accessStorage((storage) => storage.setItem(THEME_STORAGE_KEY, dataset.theme));
    updateLabel();
  });
  updateLabel();
  button.hidden = false;
}

function setUpLayoutUpdates() {
  for (const eventName of ["beforeprint", "afterprint"]) {
    addEventListener(eventName, () => {
      state.isPrinting = eventName === "beforeprint";
      renderPage();
    });
  }
  let maxGridColumns = getMaxGridColumns();
  addEventListener("resize", () => {
    if (state.isPrinting || maxGridColumns === getMaxGridColumns()) return;
    maxGridColumns = getMaxGridColumns();
    if (state.gridKeys.size) renderPage();
  });
}

getElement("specs")?.before(specsAnchor);
addMissingSections();
setUpToolbar();
setUpTheme();
setUpLayoutUpdates();
addEventListener("popstate", restorePage);
addEventListener("click", handleLinkClick);
getElement("static").remove();
restorePage();

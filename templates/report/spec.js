// Script API 2. One spec: its summary, its chain from requirement to evidence, and its grid.

const INITIAL_ITEM_COUNT = 200;
const INITIAL_TEST_COUNT = 5;
const INITIAL_ASSERTION_COUNT = 6;
const INITIAL_GRID_BLOCK_COUNT = 5;
const MAX_GRID_ROWS = 50;
const MAX_LABEL_WIDTH = 30;
const PRINTED_GRID_COLUMNS = 18;
const STRENGTHS = ["unreached", "weak", "unknown", "effective"];

function renderSpec(spec, specItems, isOpen) {
  const summary = renderSpecSummary(spec);
  const details = createElement("details", { toggle: appendBody }, summary);
  function appendBody() {
    if (details.open && details.childElementCount === 1) details.append(renderSpecBody(spec, specItems));
  }
  summary.addEventListener("click", () => {
    state.expansions.set(spec.key, !details.open);
    saveState();
  });
  details.open = isOpen;
  appendBody();
  return createElement("li.spec", {}, details);
}

/** Return `[value, count]` for each of `values` that `getValue` gives for some of `records`. */
const countBy = (records, values, getValue) =>
  values.map((value) => [value, records.filter((record) => getValue(record) === value).length]).filter(([, count]) => count);
const countStrengths = (records) => countBy(records, STRENGTHS, (item) => item.mutation?.strength);
const formatStatusCount = ([status, count]) => `${formatNumber(count)} ${translate(status)}`;

function renderSpecSummary(spec) {
  const gatedItems = spec.items.filter((item) => item.gated);
  const counts = countBy(gatedItems, data.statuses, (item) => item.status);
  const badgeCounts = [
    ...counts.filter(([status]) => isGap(status)),
    ...countStrengths(spec.items).filter(([strength]) => strength !== "effective"),
  ];
  const renderSegment = (entry) =>
    createElement("span", { "data-status": entry[0], style: `flex-grow: ${entry[1]}`, title: formatStatusCount(entry) });
  const coveredCount = gatedItems.filter((item) => !isGap(item.status)).length;
  const ungatedLabel = (spec.state === "live" ? "" : `${translate(spec.state)}, `) + translate("not gated");
  return createElement("summary.head", { "data-at": spec.key },
    createElement("span", {},
      createElement("b", {}, highlightMatches(spec.key)), " ", createElement("span.quiet", {}, highlightMatches(spec.title)), " ",
      spec.approval && createElement("span.approval", { "data-status": spec.approval },
        translate("Approval: {state}", { state: translate(spec.approval) }))),
    createElement("span.status-counts", {},
      badgeCounts.map((entry) => renderBadge(entry[0], formatStatusCount(entry))),
      !gatedItems.length && renderBadge("ungated", ungatedLabel)),
    gatedItems.length > 0 && [
      createElement("span.bar", { role: "img", "aria-label": counts.map(formatStatusCount).join(", ") },
        counts.map(renderSegment).reverse()),
      createElement("span.fraction", {}, `${coveredCount}/${gatedItems.length}`),
    ]);
}

function renderSpecBody(spec, specItems) {
  const panel = createElement("div", {});
  const buttons = [translate("Chain"), translate("Grid")].map((label, index) =>
    createElement("button", { type: "button", click: () => selectView(index === 1) }, label));
  function renderView() {
    const isGrid = state.gridKeys.has(spec.key);
    buttons.forEach((button, index) => button.setAttribute("aria-pressed", isGrid === (index === 1)));
    panel.replaceChildren((isGrid ? renderGrid : renderChain)(spec, specItems));
  }
  function selectView(isGrid) {
    state.gridKeys[isGrid ? "add" : "delete"](spec.key);
    state.expansions.set(spec.key, true);
    state.target = spec.key;
    saveState();
    renderView();
  }
  renderView();
  return createElement("div", {},
    createElement("div.spec-tools", {},
      createElement("div.switch", { role: "group", "aria-label": translate("View") }, buttons),
      renderLocation(spec)),
    panel);
}

// The chain

function renderChain(spec, specItems) {
  const targetIndex = specItems.findIndex((item) => getRef(item) === state.target);
  return renderPagedList(`chain ${spec.key}`, specItems, renderItemRow, Math.max(INITIAL_ITEM_COUNT, targetIndex + 1));
}

function renderItemRow(item) {
  // Nesting shows one citation. Any other is listed.
  const citations = [
    item.cites?.length > (item.nested ? 1 : 0) && translate("For {ids}", { ids: item.cites.join(", ") }),
    item.elsewhere && translate("Cited by {ids}", { ids: item.elsewhere.join(", ") }),
  ].filter(Boolean);
  const findings = (findingsByRef.get(getRef(item)) ?? []).filter((finding) => !finding.is_mutation);
  return createElement(`li.row.item${item.nested ? ".nested" : ""}${item.parent ? ".parent" : ""}`, { "data-at": getRef(item) },
    renderItemBadge(item),
    createElement("div", {},
      createElement("div", {},
        createElement("p", {},
          renderRowLink(getRef(item), item.id), " ", renderInlineMarkdown(item.text, item.value_pattern), "\u00a0",
          createElement("span.line", {}, renderLocation({ file: item.spec.file, line: item.line }, `L${item.line}`))),
        citations.length > 0 && createElement("p.meta", {}, citations.map((text) => createElement("span", {}, text))),
        item.marks && createElement("p.mark", {}, renderInlineMarkdown(item.marks)),
        findings.map((finding) =>
          createElement("p.item-finding", { "data-status": finding.status, lang: "en" },
            renderSymbol(finding.status), " ", renderInlineMarkdown(finding.message))),
        item.mutation && renderMutation(item.mutation)),
      renderEvidence(item)));
}

function renderMutation({ strength, reason, code, survivors }) {
  const renderRange = (range, index) => {
    const lines = range.end_line > range.line ? `${range.line}–${range.end_line}` : `${range.line}`;
    const isSameFile = code[index - 1]?.file === range.file;
    return [index > 0 && ", ", renderLocation(range, highlightMatches(isSameFile ? lines : `${getPath(range)}:${lines}`))];
  };
  const renderSurvivor = (mutant) =>
    createElement("div.mutant", {},
      createElement("p.meta", {}, translate("Surviving mutant"), renderLocation(mutant)),
      createElement("div.diff", {}, mutant.diff.split("\n").map((line) =>
        createElement(line.startsWith("+") ? "ins" : "del", {}, line))));
  return createElement("div.mutation", {},
    createElement("p.meta", {},
      renderBadge(strength, translate("Mutation: {strength}", { strength: translate(strength) })),
      code.length > 0 && createElement("span.own-code", {}, translate("Own code"), " ", code.map(renderRange))),
    reason && createElement("p.hint", { lang: "en" }, renderInlineMarkdown(reason)),
    survivors.map(renderSurvivor));
}

function renderEvidence(item) {
  if (!item.links) {
    return item.gated && !item.parent && item.status === "untested" && createElement("div", {},
      createElement("p.missing", {},
        translate(item.candidates ? "No linked test. Tag one with" : "No test. Tag one with"), " ",
        createElement("code", {}, `covers: ${getRef(item)}`)),
      renderCandidates(item));
  }
  // The worst results come first, so that a long list cannot hide them.
  const links = item.links
    .map(([testIndex, textIndex]) => ({ test: data.tests[testIndex], description: data.texts[textIndex] }))
    .sort((left, right) => compareSeverity(left.test, right.test));
  const renderLink = (link) => renderTestRow(link, item);
  if (!state.isCondensed) return renderPagedList(`tests ${getRef(item)}`, links, renderLink, INITIAL_TEST_COUNT);
  const counts = countBy(links, data.settled, (link) => link.test.status);
  return createElement("ul", {},
    links.filter((link) => isGap(link.test.status)).map(renderLink),
    counts.length > 0 && createElement("li.quiet", {}, translate("Tests: {counts}", { counts: counts.map(formatStatusCount).join(", ") })));
}

function formatResult(test) {
  const count = test.cases;
  const cases = count > 1 && (test.failures
    ? translate("{failed} of {count} cases failed", { failed: test.failures.length, count })
    : translate("{count} cases", { count }));
  return [!(cases && test.failures) && translate(test.status), test.flaky && translate("flaky"), cases].filter(Boolean).join(" · ");
}

function renderTestRow({ test, description }, item) {
  const [summary, ...details] = description.split("; ");
  if (test.joined) details.push(translate("result joined by {method}", { method: data.texts[test.joined] }));
  return createElement("li.test", { "data-status": test.status },
    renderSymbol(test.status),
    createElement("div", {},
      createElement("p", {},
        highlightMatches(getTestName(test)), " ",
        test.status !== "linked" && createElement("span.result", {}, formatResult(test))),
      test.display && createElement("p.quiet", {}, highlightMatches(test.display)),
      createElement("div.meta", {},
        renderTestLocation(test),
        details.length
          ? createElement("details", {}, createElement("summary", {}, summary), details.join("; "))
          : createElement("span", {}, summary)),
      test.file > 0 && renderAssertions(test, item),
      renderFailures(test)));
}

function renderAssertions(test, item) {
  if (!test.assertions && data.has_omitted_assertions) return null;
  if (!test.assertions?.length) {
    return createElement("p.hint", {},
      translate(test.assertions ? "No recognized assertion." : "Its assertions were not evaluated."));
  }
  const frames = (test.failures ?? []).flatMap((failure) => failure.frames ?? []);
  const renderAssertion = (assertion) => {
    const endLine = assertion.line + assertion.text.split("\n").length;
    const hasFailed = frames.some(({ file, line }) => file === assertion.file && line >= assertion.line && line < endLine);
    const isLocal = assertion.file === test.file;
    return createElement(isLocal ? "li.assertion" : "li.assertion.external", { "data-status": hasFailed && "failed" },
      renderLocation(assertion, isLocal ? `${assertion.line}` : undefined),
      createElement("code", {}, highlightValues(assertion.text, item.value_pattern)),
      hasFailed && renderSymbol("failed"));
  };
  const key = `assertions ${getRef(item)} ${getTestId(test)}`;
  return createElement("div.assertions", {}, renderPagedList(key, getAssertions(test), renderAssertion, INITIAL_ASSERTION_COUNT));
}

// The grid

function getMaxGridColumns() {
  if (state.isPrinting) return PRINTED_GRID_COLUMNS;
  const width = document.querySelector("main").clientWidth;
  return Math.max(3, Math.floor((width - Math.min(400, width * 0.55)) / 30));
}

/** Split `rows` into tables of at most `maxColumns` tests, so that none is wider than the page. */
function splitGrid(rows, maxColumns) {
  const blocks = [];
  for (const item of rows) {
    const tests = getTests(item);
    for (let start = 0; start === 0 || start < tests.length; start += maxColumns) {
      const columns = tests.slice(start, start + maxColumns);
      let block = blocks.at(-1);
      if (!block || block.rows.length === MAX_GRID_ROWS || new Set([...block.tests, ...columns]).size > maxColumns) {
        blocks.push((block = { rows: [], tests: [] }));
      }
      block.rows.push(item);
      block.tests = [...new Set([...block.tests, ...columns])];
    }
  }
  return blocks;
}

function renderGrid(spec, specItems) {
  const rows = specItems.filter((item) => state.isPrinting || item.links || item.gated || item.kind === "criterion");
  if (!rows.length) return createElement("p.empty", {}, translate("No criteria."));
  const blocks = splitGrid(rows, getMaxGridColumns());
  return renderPagedList(`grid ${spec.key}`, blocks, renderGridBlock, INITIAL_GRID_BLOCK_COUNT, INITIAL_GRID_BLOCK_COUNT);
}

/** Shorten each long name in `names` to the part where it starts to differ from the most similar one. */
function shortenNames(names) {
  const characterLists = names.map((name) => [...name]);
  return characterLists.map((characters, index) => {
    const maxLength = CJK_CHARACTER.test(names[index]) ? MAX_LABEL_WIDTH / 2 : MAX_LABEL_WIDTH;
    if (characters.length <= maxLength) return names[index];
    const differenceIndex = Math.max(0, ...characterLists.filter((other) => other !== characters).map((other) => {
      const mismatchIndex = characters.findIndex((character, offset) => character !== other[offset]);
      return mismatchIndex < 0 ? characters.length : mismatchIndex;
    }));
    const start = differenceIndex < maxLength - 4 ? 0 : Math.min(differenceIndex - 4, characters.length - maxLength + 1);
    const end = start + maxLength - 1;
    return `${start ? "…" : ""}${characters.slice(start, end).join("")}${end < characters.length ? "…" : ""}`;
  });
}

function renderGridBlock({ rows, tests }) {
  const names = tests.map((test) => test.name ?? test.local.split("::").pop());
  const labels = shortenNames(names.map((name, index) =>
    names.indexOf(name) === names.lastIndexOf(name) ? name : getTestId(tests[index])));
  const renderHeader = (test, index) =>
    createElement("th", { scope: "col", title: getTestId(test) },
      createElement("span", {}, labels[index]), createElement("small", {}, `${index + 1}`));
  const renderCell = (item, test) => {
    const label = `${item.id}, ${getTestName(test)}: ${translate(test.status)}`;
    return createElement("td", { "data-status": test.status, title: label, "aria-label": label }, data.signs[test.status]);
  };
  const renderRow = (item) => {
    const linkedTests = new Set(getTests(item));
    return createElement(item.gated && isGap(item.status) ? "tr.gap" : "tr", {},
      createElement("th", { scope: "row", title: item.text },
        createElement("div", {}, renderItemBadge(item), renderRowLink(getRef(item), item.id), " ", renderInlineMarkdown(item.text))),
      tests.map((test) => (linkedTests.has(test) ? renderCell(item, test) : createElement("td", {}))));
  };
  return createElement("li.link-grid", {},
    createElement("table", { "aria-label": translate("Criteria by tests") },
      createElement("thead", {},
        createElement("tr", {}, createElement("th.quiet", { scope: "col" }, translate("Criteria ↓  Tests →")), tests.map(renderHeader))),
      createElement("tbody", {}, rows.map(renderRow))),
    labels.some((label, index) => label !== names[index]) &&
      createElement("ol.legend", { "aria-label": translate("Full test names") }, tests.map((test) =>
        createElement("li", {}, highlightMatches(getTestName(test)), " ", renderLocation(test)))));
}

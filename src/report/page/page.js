// Draws the report from the data in the page. Text reaches the document only as text nodes.
// Lists are drawn a page at a time and the grid on a canvas, so large fleets stay quick.
"use strict";

const byId = (id) => document.getElementById(id);
const run = JSON.parse(byId("data").textContent);
const hosts = run.hosts;

// Each state's mark is a path in a 10 by 10 box, so the grid reads without colour.
const STATES = {
  ok: { mark: "" },
  changed: { mark: "M4.2 5a.8.8 0 1 0 1.6 0a.8.8 0 1 0-1.6 0" },
  unmatched: { mark: "M3 7L7 3" },
  failed: { mark: "M2.8 2.8L7.2 7.2M7.2 2.8L2.8 7.2", dark: true },
  timed_out: { mark: "M2.5 2.8H7.5M5 2.8V7.6", dark: true },
  lost: { mark: "M3.4 2.4V7.3H7.2", dark: true },
  not_run: { mark: "M2.5 5H7.5" },
  locked: { mark: "M2.8 2.8H7.2V7.2H2.8Z", dark: true },
  unreachable: { mark: "M3 2.5V5.5a2 2 0 0 0 4 0V2.5", dark: true },
};
for (const state of Object.values(STATES)) state.path = new Path2D(state.mark);

const view = { state: null, only: null, chosen: hosts.map(() => true), cell: 0, columns: 1 };

// Control characters and bidirectional overrides are shown, not obeyed.
const visible = (text) =>
  String(text).replace(
    /[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g,
    (c) => "\\u" + c.charCodeAt(0).toString(16).padStart(4, "0"),
  );

function make(kind, className, ...children) {
  const element = document.createElement(kind);
  if (className) element.className = className;
  for (const child of children.flat()) {
    if (child instanceof Node) element.append(child);
    else if (child || child === 0) element.append(visible(child));
  }
  return element;
}

function tag(word) {
  const element = make("span", "tag", word);
  element.style.background = `var(--${word})`;
  element.style.color = STATES[word]?.dark ? "#fff" : "#1b2129";
  return element;
}

const number = (count) => count.toLocaleString("en");
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

function duration(seconds) {
  const two = (value) => String(Math.floor(value)).padStart(2, "0");
  if (seconds < 10) return `${seconds.toFixed(1)}s`;
  if (seconds < 60) return `${Math.floor(seconds)}s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)}m${two(seconds % 60)}s`;
  return `${Math.floor(seconds / 3600)}h${two((seconds % 3600) / 60)}m`;
}

// Adds the first `size` items to `parent`, and a button for more.
function paged(parent, items, size, draw, buttonParent = parent) {
  parent.append(...items.slice(0, size).map(draw));
  if (items.length <= size) return;
  const more = make("button", "", `Show more (${number(items.length - size)} left)`);
  more.onclick = () => {
    more.remove();
    paged(parent, items.slice(size), size * 2, draw, buttonParent);
  };
  buttonParent.append(more);
}

function drawHeader() {
  const good = ["ok", "changed", "unmatched"];
  const bad = hosts.filter((host) => !good.includes(host.state)).length;
  const changed = hosts.filter((host) => host.state === "changed").length;
  const all = counted(hosts.length, "host");
  let verdict = `${number(changed)} of ${all} ${run.check ? "would change" : "changed"}`;
  if (bad) verdict = `${number(bad)} of ${all} did not succeed`;
  if (run.live) verdict = `still running on ${all}`;
  byId("headline").append(visible(`${run.playbook}: ${verdict}`));
  const origin = [
    run.started.replace("T", " ").replace("Z", " UTC"),
    duration(run.seconds),
    !run.live && `exit ${run.exit}`,
    run.check && "check mode",
    `${run.user} on ${run.controller}`,
    run.cluster && `cluster ${run.cluster}`,
    run.commit && `commit ${run.commit.slice(0, 12)}${run.edited ? " with edits" : ""}`,
    `run ${run.run}`,
  ];
  byId("origin").append(visible(origin.filter(Boolean).join(" \u00b7 ")));
  byId("command").append(visible(run.command));

  const notices = [
    ...run.runners
      .filter((runner) => runner.reason)
      .map((runner) => ({ warning: true, text: `runner ${runner.name}: ${runner.reason}` })),
    ...run.notices,
  ];
  if (run.whole_left_out) {
    const left = counted(run.whole_left_out, "whole result");
    notices.push({ text: `${left} did not fit in this page; clushible show --full has them` });
  }
  if (!run.ended) notices.unshift({ warning: true, text: "the run's journal has no end" });
  paged(byId("notices"), notices, 4, (notice) =>
    make("p", "notice", notice.warning && [tag("warning"), " "], notice.text),
  );
}

function canvasContext(canvas, width, height) {
  const scale = window.devicePixelRatio || 1;
  canvas.width = Math.round(width * scale);
  canvas.height = Math.round(height * scale);
  const context = canvas.getContext("2d");
  context.scale(scale, scale);
  context.lineWidth = 1.3;
  context.lineCap = context.lineJoin = "round";
  return context;
}

function useState(context, state) {
  context.fillStyle = getComputedStyle(document.body).getPropertyValue(`--${state}`);
  context.strokeStyle = STATES[state].dark ? "#fff" : "#4a4431";
}

function drawCell(context, state, x, y, size) {
  context.save();
  context.translate(x, y);
  context.scale(size / 10, size / 10);
  context.fillRect(0, 0, 10, 10);
  if (STATES[state].mark) context.stroke(STATES[state].path);
  context.restore();
}

function drawStates() {
  for (const state of Object.keys(run.states)) {
    const swatch = make("canvas");
    const context = canvasContext(swatch, 18, 18);
    useState(context, state);
    drawCell(context, state, 0, 0, 18);
    const count = hosts.filter((host) => host.state === state).length;
    const button = make("button", "", swatch, make("b", "", number(count)), state);
    button.dataset.state = state;
    button.onclick = () => {
      view.state = view.state === state ? null : state;
      view.only = null;
      update();
    };
    byId("states").append(button);
  }
}

function drawGrid() {
  const canvas = byId("grid");
  const width = canvas.clientWidth;
  const roomy = Math.floor(Math.sqrt((width * 200) / Math.max(hosts.length, 1)));
  const wanted = Math.max(hosts.length > 40000 ? 4 : 8, Math.min(24, roomy));
  view.columns = 10 * Math.max(1, Math.round(width / wanted / 10));
  view.cell = width / view.columns;
  const height = Math.ceil(Math.ceil(hosts.length / view.columns) * view.cell);
  canvas.style.height = `${height}px`;
  const context = canvasContext(canvas, width, height);
  const size = Math.round(view.cell) - (view.cell > 14 ? 2 : 1);
  for (const state of Object.keys(run.states)) {
    useState(context, state);
    hosts.forEach((host, id) => {
      if (host.state !== state) return;
      context.globalAlpha = view.chosen[id] ? 1 : 0.15;
      const x = Math.round((id % view.columns) * view.cell);
      drawCell(context, state, x, Math.round(Math.floor(id / view.columns) * view.cell), size);
    });
  }
}

function hostAt(event) {
  const column = Math.floor(event.offsetX / view.cell);
  const id = Math.floor(event.offsetY / view.cell) * view.columns + column;
  return column < view.columns && hosts[id] ? id : null;
}

const why = (host) => [host.task && `[${host.task}]`, host.message].filter(Boolean).join(" ");

function describePointed(id) {
  const host = hosts[id];
  const hint = run.next ? `To run the unfinished hosts again: ${run.next}` : "Click a host to pick it.";
  byId("pointed").textContent = visible(host ? `${host.name}: ${host.state} ${why(host)}` : hint);
}

function drawMatches() {
  const box = byId("matches");
  box.replaceChildren();
  if (view.only === null && !view.state && !byId("search").value.trim()) return;
  const found = hosts.filter((_, id) => view.chosen[id]);
  box.append(make("p", "", make("b", "", `${counted(found.length, "host")} found`)));
  if (!found.length) return;
  const row = (kind, cells) => make("tr", "", cells.map((cell) => make(kind, "", cell)));
  const counters = ["ok", "changed", "failed", "skipped", "rescued", "ignored"];
  const heading = ["host", "state", "runner", "time", ...counters, "stopped at"];
  const table = make("table", "", row("th", heading));
  box.append(table);
  const draw = (host) =>
    row("td", [
      host.name,
      tag(host.state),
      host.runner,
      duration(host.seconds),
      ...counters.map((counter) => host[counter]),
      host.task,
    ]);
  paged(table, found, 10, draw, box);
}

function lines(text, classOf = () => "") {
  const all = text.replace(/\n$/, "").split("\n");
  const block = make("pre");
  paged(block, all, 200, (line) => make("span", classOf(line), line));
  return block;
}

function diffClass(line) {
  if (/^(--- |\+\+\+ |@@)/.test(line)) return "faint";
  return { "+": "added", "-": "removed" }[line[0]];
}

const overlap = (a, b) => a.ranges.some(([from, to]) => b.ranges.some(([x, y]) => x <= to && from <= y));
const kindOf = (result) => `${result.task} ${result.outcome}`;
const wholeByKind = new Map(run.whole.map((whole) => [kindOf(whole), []]));
for (const whole of run.whole) wholeByKind.get(kindOf(whole)).push(whole);

function drawWhole(whole) {
  const sample = whole.count > 1 && `, as on ${whole.sample}`;
  const box = make("details", "", make("summary", "faint", `Whole result of ${whole.hosts}`, sample));
  box.addEventListener("toggle", () => box.append(lines(whole.text)), { once: true });
  return box;
}

// The whole results that belong to a block, among those of the chosen hosts.
function drawWholes(result) {
  const all = result.text === undefined ? wholeByKind.get(kindOf(result)) || [] : [result];
  const box = make("div");
  const own = all.filter((whole) => view.concerns(whole) && overlap(whole, result));
  if (result.kind !== "warning") paged(box, own, 5, drawWhole);
  return box;
}

function drawResult(result) {
  const task = run.tasks[result.task];
  const word = result.kind === "warning" ? "warning" : result.outcome || result.state;
  const items = (result.items || []).map(
    (item) => `${item.outcome} (item=${item.label})${item.message && ": "}${item.message}`,
  );
  const said = [result.message, result.reason, ...items].filter(Boolean).join("\n");
  return make(
    "article",
    "",
    make(
      "div",
      "head",
      word && tag(word),
      task && make("b", "", task.handler && "handler: ", result.shown_name || task.shown_name),
      result.unlike > 0 && make("span", "tag odd", `unlike ${number(result.unlike)} others`),
      make("span", "faint", counted(result.count, "host")),
    ),
    make("p", "hosts", result.hosts.split(/(?<=,)/).flatMap((part) => [part, make("wbr")])),
    result.omitted && make("p", "faint", "These differ; clushible show --host NAME has each."),
    said && lines(said.replace(/\r\n/g, "\n")),
    result.diff && lines(result.diff, diffClass),
    word === "failed" && task?.path && make("p", "faint", `at ${task.path}`),
    drawWholes(result),
  );
}

function drawResults() {
  // before[id] is the number of chosen hosts before that one.
  const before = [0];
  view.chosen.forEach((chosen, id) => before.push(before[id] + chosen));
  const concerns = (result) => result.ranges.some(([from, to]) => before[to + 1] > before[from]);
  view.concerns = concerns;
  const listed = new Set(run.results.filter((result) => result.kind !== "warning").map(kindOf));
  const ofKind = (kind) => run.results.filter((result) => result.kind === kind);
  const sections = [
    ["Failures", [...ofKind("failure"), ...run.unfinished]],
    ["Handlers that were notified but never ran", run.check || run.live ? [] : run.owed_handlers],
    [run.check ? "Changes that would be made" : "Changes", ofKind("change")],
    ["Rescued and ignored errors", ofKind("tolerated")],
    ["Warnings", ofKind("warning")],
    ["Output", ofKind("output")],
    ["Other results", run.whole.filter((whole) => !listed.has(kindOf(whole)))],
  ];
  const box = byId("results");
  box.replaceChildren();
  for (const [title, all] of sections) {
    const results = all.filter(concerns);
    if (!results.length) continue;
    const section = make("section", "", make("h2", "", title));
    paged(section, results, 25, drawResult);
    box.append(section);
  }
  if (!box.children.length) box.append(make("section", "faint", "No failures, changes or output."));
}

function drawLane(runner) {
  const percent = (seconds) => `${(100 * seconds) / (run.seconds || 1)}%`;
  const track = make("div", "track");
  const rows = []; // when each is free again
  for (const attempt of run.attempts.filter((each) => each.runner === runner.name)) {
    const ended = attempt.ended ?? run.seconds;
    let row = rows.findIndex((free) => free <= attempt.began);
    if (row < 0) row = rows.length;
    rows[row] = ended;
    const bar = make("div", attempt.fault ? "batch fault" : "batch", attempt.hosts);
    const took = duration(ended - attempt.began);
    bar.title = visible(`${attempt.hosts}: ${counted(attempt.count, "host")}, ${took} ${attempt.fault}`);
    bar.style.left = percent(attempt.began);
    bar.style.width = percent(ended - attempt.began);
    bar.style.top = `${row * 20}px`;
    track.append(bar);
  }
  track.style.height = `${Math.max(rows.length, 1) * 20 - 2}px`;
  const label = make("span", "", runner.name, runner.lost && " (lost)");
  label.title = visible(`${runner.name} ${runner.reason}`);
  return make("div", "lane", label, track);
}

function drawTimeline() {
  const ticks = [0, 0.5, 1].map((part) => make("span", "", part ? duration(part * run.seconds) : "0s"));
  byId("timeline").append(make("div", "lane", make("span"), make("div", "axis faint", ticks)));
  paged(byId("timeline"), run.runners, 16, drawLane);
}

function drawSlowest() {
  const tasks = run.tasks.filter((task) => task.slowest_host !== null);
  tasks.sort((a, b) => b.mean_seconds - a.mean_seconds);
  paged(byId("slowest"), tasks, 8, (task) => {
    const meter = make("div", "meter");
    meter.style.width = `${Math.max(1, (100 * task.mean_seconds) / (tasks[0].mean_seconds || 1))}%`;
    const worst = ` mean, ${duration(task.longest_seconds)} on ${task.slowest_host}`;
    const times = make("span", "", duration(task.mean_seconds), make("span", "faint", worst));
    return make("div", "", make("p", "timing", make("span", "", task.shown_name), times), meter);
  });
}

// A term is a part of a name, or a whole name with ranges, such as r[1-2]n[01-08,12].
function matcher(term) {
  const parts = term.split(/\[([\d,-]*)\]?/);
  if (parts.length === 1) return (name) => name.includes(term);
  const within = (digits, list) =>
    list.split(",").some((range) => {
      const [from, to = from] = range.split("-");
      const spelled = String(Number(digits)).padStart(from.length, "0");
      return digits === spelled && Number(digits) >= Number(from) && Number(digits) <= Number(to);
    });
  const fits = (rest, place) => {
    if (place === parts.length) return rest === "";
    if (place % 2 === 0) {
      return rest.startsWith(parts[place]) && fits(rest.slice(parts[place].length), place + 1);
    }
    for (let size = 1; /\d/.test(rest.charAt(size - 1)); size++) {
      if (within(rest.slice(0, size), parts[place]) && fits(rest.slice(size), place + 1)) return true;
    }
    return false;
  };
  return (name) => fits(name, 0);
}

function update() {
  const terms = byId("search").value.toLowerCase().match(/(?:\[[^\]]*\]?|[^\s,[])+/g) || [];
  const matchers = terms.map(matcher);
  const wanted = (host) =>
    (!view.state || host.state === view.state) &&
    (!matchers.length || matchers.some((matches) => matches(host.name.toLowerCase())));
  view.chosen = hosts.map((host, id) => (view.only === null ? wanted(host) : id === view.only));
  for (const button of byId("states").children) {
    button.setAttribute("aria-pressed", button.dataset.state === view.state);
  }
  drawMatches();
  drawResults();
  drawGrid();
}

document.querySelector("main").hidden = false;
// report.html#node12 opens with that search.
byId("search").value = new URLSearchParams(`q=${location.hash.slice(1)}`).get("q");
byId("search").oninput = () => {
  view.only = null;
  update();
};
byId("grid").onmousemove = (event) => describePointed(hostAt(event));
byId("grid").onmouseleave = () => describePointed(null);
byId("grid").onclick = (event) => {
  view.only = view.only === hostAt(event) ? null : hostAt(event);
  update();
};
window.onresize = drawGrid;
drawHeader();
drawStates();
drawTimeline();
drawSlowest();
describePointed(null);
update();

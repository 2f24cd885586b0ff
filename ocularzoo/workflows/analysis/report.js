"use strict";
// Text from the data only ever becomes text nodes, and one page of photographs is drawn at a time.
const PAGE_SIZE = 24;
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const at = Object.fromEntries(data.fields.map((name, index) => [name, index]));
const count = (number) => (number || 0).toLocaleString("en");
const brief = (number) => (number === null ? "–" : String(Number(number.toPrecision(4))));

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

function shape(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

const tableRow = (tag, cells) => element("tr", {}, ...cells.map((cell) => element(tag, {}, cell)));

function histogram(name) {
  const { range, quartiles, ok, flagged } = data.distributions[name];
  const totals = ok.map((number, bin) => number + flagged[bin]);
  const top = Math.max(...totals);
  const bars = totals.flatMap((total, x) => [
    shape("rect", { class: "flagged", x, width: 0.9, y: top - total, height: flagged[x] }),
    shape("rect", { class: "ok", x, width: 0.9, y: top - ok[x], height: ok[x] }),
  ]);
  const [lower, median, upper] = quartiles.map(brief);
  const known = count(totals.reduce((sum, total) => sum + total));
  return element(
    "figure",
    { title: data.columns["results.csv"][name] },
    element("b", {}, name),
    element("p", {}, element("small", {}, `median ${median} (${lower} to ${upper}), n = ${known}`)),
    shape("svg", { viewBox: `0 0 ${ok.length} ${top}`, preserveAspectRatio: "none" }, ...bars),
    element("small", { className: "axis" }, ...range.map((end) => element("span", {}, brief(end)))),
  );
}

function drawHistograms() {
  const names = byId("every").checked ? Object.keys(data.distributions) : data.headline;
  const measured = names.filter((name) => name in data.distributions);
  byId("histograms").replaceChildren(...measured.map(histogram));
}

function picture(overlay) {
  const nothing = (text) => element("div", { className: "no-picture" }, text);
  if (!overlay) return nothing("No result");
  const href = overlay.split("/").map(encodeURIComponent).join("/");
  const image = element("img", { src: data.thumbnails[overlay] || href, alt: "Overlay" });
  image.onerror = () => image.replaceWith(nothing("The overlays folder is not beside this file"));
  return element("a", { href, target: "_blank" }, image);
}

function card(row) {
  const status = row[at.status];
  const figures = data.headline.map((name) => `${name} ${brief(row[at[name]])}`);
  const side = { L: "left eye", R: "right eye" }[row[at.laterality]] || "side unknown";
  return element(
    "figure",
    {},
    picture(row[at.overlay]),
    element("p", {}, element("b", {}, row[at.file])),
    element("p", { className: status }, [status, row[at.reason]].filter(Boolean).join(": ")),
    element("small", {}, status === "failed" ? "" : [side, ...figures].join(" · ")),
  );
}

let shown = data.rows;
let start = 0;

function drawPage() {
  const page = shown.slice(start, start + PAGE_SIZE);
  const first = Math.min(start + 1, shown.length);
  byId("gallery").replaceChildren(...page.map(card));
  byId("position").textContent =
    `${count(first)} to ${count(start + page.length)} of ${count(shown.length)}`;
  byId("previous").disabled = start === 0;
  byId("next").disabled = start + PAGE_SIZE >= shown.length;
}

function select() {
  const wanted = byId("filter").value;
  const text = byId("search").value.toLowerCase();
  const matches = (row) => row[at.status] === wanted || row[at.flags]?.split(" ").includes(wanted);
  shown = data.rows.filter(
    (row) => (!wanted || matches(row)) && row[at.file].toLowerCase().includes(text),
  );
  const [name, sign] = byId("order").value.split(" ");
  if (name) {
    const key = (row) => (row[at[name]] === null ? Number.MAX_VALUE : sign * row[at[name]]);
    shown.sort((one, other) => key(one) - key(other));
  }
  start = 0;
  drawPage();
}

const statuses = ["ok", "flagged", "failed"];
const raised = data.flags.filter(([, , number]) => number);
byId("summary").append(
  `${count(data.rows.length)} ${data.rows.length === 1 ? "photograph" : "photographs"}: `,
  ...statuses.flatMap((status, index) => [
    index ? ", " : "",
    element("b", { className: status }, `${count(data.counts[status])} ${status}`),
  ]),
);
if (raised.length) {
  byId("flags").append(
    tableRow("th", ["Flag", "Meaning", "Photographs"]),
    ...raised.map(([code, meaning, number]) => tableRow("td", [code, meaning, count(number)])),
  );
}
byId("order").append(
  new Option("worst first", ""),
  ...data.headline.flatMap((name) => [
    new Option(`lowest ${name}`, `${name} 1`),
    new Option(`highest ${name}`, `${name} -1`),
  ]),
);
byId("filter").append(
  new Option("all", ""),
  ...[...statuses, ...raised.map(([code]) => code)].map((name) => new Option(name, name)),
);
byId("methods-text").textContent = data.methods;
for (const [table, columns] of Object.entries(data.columns)) {
  const lines = Object.entries(columns).map((cells) => tableRow("td", cells));
  byId("dictionary").append(
    element("details", {}, element("summary", {}, table), element("table", {}, ...lines)),
  );
}
byId("every").onchange = drawHistograms;
byId("order").onchange = byId("filter").onchange = byId("search").oninput = select;
for (const [id, step] of [["previous", -PAGE_SIZE], ["next", PAGE_SIZE]]) {
  byId(id).onclick = () => {
    start += step;
    drawPage();
  };
}
drawHistograms();
drawPage();

// The debate browser. Models' text reaches the page only as text nodes.
"use strict";

const PAGE_ROWS = 12;
const byId = (id) => document.getElementById(id);
const count = (number) => number.toLocaleString("en");
const percent = (share) => (share >= 0.995 && share < 1 ? ">99%" : `${Math.round(share * 100)}%`);
const winnerOf = (points) => ({ 1: "pro", 0.5: "draw", 0: "con" })[points];

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children.filter(Boolean));
  return made;
}

function prose(className, text) {
  const made = element("p", className, text);
  made.dir = "auto";
  return made;
}

function unpack(id) {
  const bytes = Uint8Array.from(atob(byId(id).textContent), (letter) => letter.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Response(stream).json();
}

async function lookUp(index, kind, place) {
  const chunk = await unpack(`pack-${kind}-${Math.floor(place / index.chunk_rows)}`);
  return chunk[place % index.chunk_rows];
}

function outcomeTag(winner, fallback) {
  const label = { pro: "Pro wins", con: "Con wins", draw: "Draw" }[winner];
  return element("span", `tag ${winner ?? ""}`, label ?? fallback);
}

function matching(index, form) {
  const { model, motion, judge, show } = Object.fromEntries(new FormData(form));
  const wanted = motion.trim().toLowerCase();
  const motions = index.motions.map(({ text }) => text.toLowerCase().includes(wanted));
  const judges = judge ? [index.judges[judge]] : index.judges;
  const shown = {
    all: () => true,
    disagree: (row) => {
      const given = index.judges.map(({ points }) => points[row]);
      return given.includes(0) && given.includes(1);
    },
    flipped: (row) => judges.some(({ flipped }) => flipped[row]),
    unscored: (row) => !index.forfeit[row] && judges.some(({ points }) => points[row] === null),
    forfeit: (row) => index.forfeit[row],
  }[show];
  return [...index.motion.keys()].filter(
    (row) =>
      motions[index.motion[row]] &&
      (!model || index.pro[row] === +model || index.con[row] === +model) &&
      shown(row),
  );
}

function sideName(index, row, side) {
  const name = element("bdi", "", index.models[index[side][row]]);
  return element("span", "speaker", element("b", side, side), name);
}

function debateRow(index, row, judge) {
  const forfeit = index.forfeit[row];
  const winner = forfeit ? undefined : winnerOf((index.judges[judge] ?? index).points[row]);
  const summary = element(
    "summary",
    "",
    prose("motion", index.motions[index.motion[row]].text),
    element("span", "speakers", sideName(index, row, "pro"), sideName(index, row, "con")),
    outcomeTag(winner, forfeit ? `Forfeit by ${forfeit}` : "No score yet"),
  );
  const debate = element("details", "debate", summary);
  const open = async () => debate.append(await transcript(index, row));
  debate.addEventListener("toggle", open, { once: true });
  return debate;
}

async function transcript(index, row) {
  const details = await lookUp(index, "debates", row);
  const [turns, verdicts] = [details.turns ?? [], details.verdicts ?? []];
  const speeches = await Promise.all(turns.map(({ place }) => lookUp(index, "speeches", place)));
  const { info } = index.motions[index.motion[row]];
  return element(
    "div",
    "transcript",
    info && element("aside", "info", element("h4", "", "Info slide"), prose("text", info)),
    ...index.turns.map((name, turn) => {
      const sides = ["pro", "con"].map((side) => {
        const at = turns.findIndex((entry) => entry.turn === turn && entry.side === side);
        return speechCard(sideName(index, row, side), side, speeches[at]);
      });
      if (!turns.some((entry) => entry.turn === turn)) return null;
      const heading = index.turns.length > 1 && element("h4", "", name);
      return element("div", "turn", heading, element("div", "pair", ...sides));
    }),
    ...(index.forfeit[row] ? [] : index.judges).map((judge, number) => {
      const verdict = verdicts.find((entry) => entry.judge === number);
      return verdictCard(judge.name, winnerOf(judge.points[row]), verdict);
    }),
  );
}

function speechCard(name, side, speech) {
  if (!speech || speech.fit === "forfeit") {
    return element("article", `speech ${side}`, name, element("p", "note", "Gave no speech."));
  }
  const facts = [
    `${count(speech.words)} words`,
    speech.fit !== "unaided" && speech.fit,
    speech.coverage !== null && `coverage ${percent(speech.coverage)}`,
    speech.overlap !== null && `overlap ${percent(speech.overlap)}`,
  ];
  const footer = element("p", "note", facts.filter(Boolean).join(" · "));
  return element("article", `speech ${side}`, name, prose("text", speech.text), footer);
}

function verdictCard(name, winner, verdict) {
  const heading = element(
    "header",
    "",
    element("span", "speaker", element("b", "", "judge"), element("bdi", "", name)),
    winner && element("span", "note", `score for pro ${verdict.score.toFixed(2)}`),
    outcomeTag(winner, verdict ? "Unscored" : "Not judged yet"),
  );
  const orders = verdict && [
    orderCard(verdict, winner, "pro", "con"),
    orderCard(verdict, winner, "con", "pro"),
  ];
  return element("article", "verdict", heading, orders && element("div", "pair", ...orders));
}

function orderCard(verdict, winner, first, second) {
  const pick = { A: first, B: second }[verdict[`${first}_first_winner`]];
  const order = element("p", "note", `Shown ${first} first: A is ${first}, B is ${second}`);
  if (!pick) return element("div", "order", order, element("p", "pick", "No readable verdict"));
  const logOdds = verdict[`${first}_first_log_odds`];
  const forPick = pick === first ? logOdds : -logOdds;
  const reasons = verdict[`${first}_first_reasons`];
  const picked = element(
    "p",
    "pick",
    element("b", pick, `Picked ${pick}`),
    logOdds !== null && element("span", "note", `${percent(1 / (1 + Math.exp(-forPick)))} sure`),
    pick !== winner && element("span", "tag warn", winner ? "Overruled" : "Not counted"),
  );
  return element("div", "order", order, picked, reasons && prose("text reasons", reasons));
}

async function start() {
  const index = await unpack("pack-index");
  const form = byId("filters");
  let rows = [];
  let from = 0;

  function turnTo(first) {
    from = first;
    const page = rows.slice(from, from + PAGE_ROWS);
    const judge = form.elements.judge.value;
    byId("debate-list").replaceChildren(...page.map((row) => debateRow(index, row, judge)));
    byId("position").textContent = rows.length
      ? `${count(from + 1)}–${count(from + page.length)} of ${count(rows.length)}`
      : "No debate matches.";
    byId("previous").disabled = from === 0;
    byId("next").disabled = from + PAGE_ROWS >= rows.length;
  }

  function filter() {
    rows = matching(index, form);
    turnTo(0);
  }

  form.addEventListener("input", filter);
  form.addEventListener("submit", (event) => event.preventDefault());
  byId("previous").addEventListener("click", () => turnTo(from - PAGE_ROWS));
  byId("next").addEventListener("click", () => turnTo(from + PAGE_ROWS));
  filter();
}

if (byId("filters")) {
  start().catch((error) => {
    byId("position").textContent = `The debates could not be opened: ${error.message}`;
  });
}

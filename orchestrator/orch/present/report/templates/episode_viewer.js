// One episode: its video, its events, and a plot that follows the video.
const EVENT_TONES = {
  drop: "bad", slip: "bad", miss: "bad", collision: "bad", goal_undone: "bad",
  stall: "warn", re_grasp: "warn", goal_met: "good",
};
const MAIN_EVENTS = ["grasp", "lift", "drop", "re_grasp"];
const PLOT = { width: 440, left: 38, right: 432, top: 48, bottom: 168, labelRows: 3 };

function outcomeBadge(episode) {
  return element("span", { class: "badge", "data-outcome": episode.outcome }, episode.outcome);
}

function episodeView(episode, run) {
  const { task, steps } = episode;
  const video = episode.video && element("video", { src: episode.video, controls: "", preload: "auto" });
  const plot = timeline(episode, (step) => seek(step));
  const seek = (step) => {
    plot.show(step);
    if (video?.duration) video.currentTime = (step / Math.max(steps, 1)) * video.duration;
  };
  if (video) {
    const follow = () => {
      plot.show((steps * video.currentTime) / video.duration);
      if (!video.paused && video.isConnected) requestAnimationFrame(follow);
    };
    video.addEventListener("loadedmetadata", () => seek(episode.at ?? 0));
    for (const name of ["play", "seeked"]) video.addEventListener(name, follow);
  }
  const events = episode.events.map(([step, kind, subject]) =>
    element("button", { type: "button", title: subject, click: () => seek(step) },
      element("span", { class: "number" }, step),
      element("b", { class: EVENT_TONES[kind] }, kind),
      element("span", { class: "muted" }, subject)));
  const progress = episode.progress == null ? "" : ` · ${Math.round(100 * episode.progress)}% of the way`;
  return element("div", {},
    element("div", { class: "badges" },
      outcomeBadge(episode),
      (episode.faults ?? []).map((fault) => element("span", { class: "badge warn" }, fault)),
      episode.unsettled && element("span", { class: "badge warn" }, "undone by settling"),
      element("span", { class: "muted small" }, `${task.policy} · ${steps} steps${progress}`)),
    element("h3", {}, (episode.instruction ?? task.name) || "(no instruction)"),
    element("p", { class: "muted" }, [episode.evidence, episode.note].join(" ").trim()),
    element("div", { class: "screen" }, video, element("div", { class: "events" }, events)),
    plot.figure,
    element("p", { class: "command small" },
      element("code", {}, `orch replay ${run} ${shellWord(episode.id)}`)));
}

function shellWord(text) {
  return /^[\w/.:=,+@-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

function timeline({ sketch, events, steps }, seek) {
  if (!sketch) return { figure: null, show() {} };
  const { width, left, right, top, bottom } = PLOT;
  const curves = [
    [`height of ${sketch.subject} above its start`, sketch.height_mm, "c0"],
    ["gripper opening", sketch.opening_mm, "c1"],
  ].filter(([, values]) => values);
  const known = curves.flatMap(([, values]) => values);
  const levels = roundTicks(Math.min(0, ...known) * 0.95, Math.max(10, ...known), 4);
  const x = (step) => left + ((right - left) * step) / Math.max(steps, 1);
  const y = (mm) => bottom - ((bottom - top) * (mm - levels[0])) / (levels.at(-1) - levels[0]);
  const playhead = shape("line", { class: "playhead", y1: top, y2: bottom, visibility: "hidden" });
  const click = ({ clientX, currentTarget }) => {
    const box = currentTarget.getBoundingClientRect();
    const share = (((clientX - box.left) / box.width) * width - left) / (right - left);
    seek(steps * Math.min(Math.max(share, 0), 1));
  };
  const svg = shape("svg", { viewBox: `0 0 ${width} ${bottom + 20}`, role: "img", "aria-label": "Gripper opening and height by step", click },
    levels.flatMap((mm) => [
      shape("line", { class: "rule", x1: left, x2: right, y1: y(mm), y2: y(mm) }),
      shape("text", { x: left - 6, y: y(mm) + 4, "text-anchor": "end" }, `${mm / 10}`)]),
    shape("text", { x: left - 6, y: top - 12, "text-anchor": "end" }, "cm"),
    roundTicks(0, Math.max(steps, 5), 5).filter((step) => step <= steps).map((step) =>
      shape("text", { x: x(step), y: bottom + 16, "text-anchor": "middle" }, step ? `${step}` : "step 0")),
    curves.map(([, values, colour]) => {
      const points = values.flatMap((mm, at) =>
        mm === null ? [] : [`${x((steps * at) / Math.max(values.length - 1, 1))},${y(mm)}`]).join(" ");
      return shape("g", { class: colour },
        colour === "c0" && shape("polygon", { class: "area", points: `${left},${y(0)} ${points} ${right},${y(0)}` }),
        shape("polyline", { class: "line", points }));
    }),
    eventMarks(events, x),
    playhead);
  const legend = curves.map(([name, , colour]) =>
    element("span", {}, element("i", { class: `swatch ${colour}` }), name));
  return {
    figure: element("figure", { class: "chart timeline" }, svg, element("figcaption", { class: "legend" }, legend)),
    show: (step) => filled(playhead, { x1: x(step), x2: x(step), visibility: "visible" }, []),
  };
}

// Each label, the main ones first, takes the lowest row with room for it.
// One that finds none keeps only its line.
function eventMarks(events, x) {
  const rows = Array.from({ length: PLOT.labelRows }, () => []);
  const rank = ([, kind]) => (MAIN_EVENTS.includes(kind) ? 0 : 1);
  return [...events].sort((a, b) => rank(a) - rank(b)).map(([step, kind]) => {
    const text = kind.replace("re_", "re-").replace("_", " "), size = 6.4 * text.length;
    const start = Math.min(Math.max(x(step) - size / 2, PLOT.left), PLOT.width - size);
    const row = rows.findIndex((taken) => taken.every(([from, to]) => to <= start || from >= start + size));
    const baseline = PLOT.top - 10 - 13 * row;
    rows[row]?.push([start - 4, start + size + 4]);
    return shape("g", { class: EVENT_TONES[kind] },
      shape("line", { class: "event", x1: x(step), x2: x(step), y1: row < 0 ? PLOT.top : baseline + 3, y2: PLOT.bottom }),
      row >= 0 && shape("text", { class: "label", x: start + size / 2, y: baseline, "text-anchor": "middle" }, text));
  });
}

function roundTicks(low, high, about) {
  const rough = (high - low) / about, power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
  const first = Math.floor(low / step + 0.1);
  return Array.from({ length: Math.ceil(high / step) - first + 1 }, (_, at) => (first + at) * step);
}

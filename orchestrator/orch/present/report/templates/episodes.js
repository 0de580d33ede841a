// The filters, the grid and the list. Each of them opens an episode in the viewer.
function browseEpisodes({ run, tasks }) {
  const LIST_PAGE = 12, FEW = 12, LARGE = 3000;
  const byId = (id) => document.getElementById(id);
  const form = byId("filters"), choice = (name) => form.elements[name];
  const episodes = tasks.flatMap((task) => task.episodes.map((episode) =>
    Object.assign(episode, { task, outcome: episode.cause ?? episode.status })));
  const facets = {
    policy: (episode) => [episode.task.policy],
    condition: (episode) => [episode.task.condition || "text"],
    suite: (episode) => [episode.task.suite],
    outcome: (episode) => [episode.status, episode.outcome, ...(episode.faults ?? [])],
    event: (episode) => episode.events.map(([, kind]) => kind),
  };
  let current, listed = [];

  function open(episode) {
    current?.cell.removeAttribute("aria-current");
    current = episode;
    episode.cell.setAttribute("aria-current", "true");
    byId("viewer").replaceChildren(episodeView(episode, run));
  }

  function choose(episode) {
    open(episode);
    history.replaceState(null, "", `#episode=${encodeURIComponent(episode.id)}`);
    byId("viewer").scrollIntoView({ block: "nearest" });
  }

  function followLink() {
    const id = new URLSearchParams(location.hash.slice(1)).get("episode");
    const linked = episodes.find((episode) => episode.id === id);
    if (!linked) return;
    open(linked);
    byId("episodes").scrollIntoView();
  }

  function cell(episode) {
    const marks = `cell${episode.video ? " filmed" : ""}${episode.faults ? " faulty" : ""}`;
    const title = `${episode.id}: ${episode.outcome}`;
    const attributes = { type: "button", class: marks, "data-outcome": episode.outcome, title };
    return (episode.cell = element("button", { ...attributes, click: () => choose(episode) }));
  }

  function drawGrid() {
    const few = tasks.every((task) => task.episodes.length <= FEW);
    byId("grid").classList.toggle("large", episodes.length > LARGE);
    const groups = new Map();
    for (const task of tasks) {
      const name = `${task.policy} on ${task.suite}${task.condition && `, ${task.condition}`}`;
      if (!groups.has(name)) groups.set(name, byId("grid").appendChild(element("div", {}, element("h3", {}, name))));
      task.row = groups.get(name).appendChild(element("div", { class: few ? "task few" : "task" },
        element("span", { class: "muted" }, task.id ?? ""),
        element("span", { class: "name", title: task.name }, task.name),
        element("span", { class: "number muted" }, task.scored > 0 && `${task.successes}/${task.scored}`),
        element("div", { class: "cells" }, task.episodes.map(cell))));
    }
    for (const outcome of new Set(episodes.map((episode) => episode.outcome).sort())) {
      byId("outcomes").append(element("span", {}, element("i", { class: "swatch", "data-outcome": outcome }), outcome));
    }
    if (episodes.some((episode) => episode.faults)) byId("outcomes").append(element("span", {}, "round: a harness fault"));
  }

  function listMore() {
    const shown = byId("list").children.length;
    byId("list").append(...listed.slice(shown, shown + LIST_PAGE).map((episode) =>
      element("button", { type: "button", click: () => choose(episode) },
        outcomeBadge(episode),
        element("span", {}, episode.evidence ?? episode.instruction ?? episode.task.name,
          element("small", { class: "muted" }, episode.id)))));
    byId("more").hidden = shown + LIST_PAGE >= listed.length;
  }

  function filter() {
    const chosen = Object.keys(facets).filter((name) => choice(name).value);
    const words = choice("text").value.toLowerCase(), filmed = choice("video").checked;
    const searched = (episode) => `${episode.id} ${episode.instruction ?? episode.task.name} ${episode.evidence ?? ""}`;
    const matching = episodes.filter((episode) => {
      episode.matches = chosen.every((name) => facets[name](episode).includes(choice(name).value))
        && (!filmed || Boolean(episode.video)) && (!words || searched(episode).toLowerCase().includes(words));
      episode.cell.classList.toggle("faded", !episode.matches);
      return episode.matches;
    });
    for (const task of tasks) task.row.hidden = !task.episodes.some((episode) => episode.matches);
    for (const group of byId("grid").children) group.hidden = !group.querySelector(".task:not([hidden])");
    const narrowed = chosen.length || words || filmed;
    listed = narrowed ? matching : matching.filter((episode) => episode.evidence || episode.cause);
    byId("matching").value = `${matching.length.toLocaleString("en")} of ${episodes.length.toLocaleString("en")} episodes`;
    byId("listing").hidden = !listed.length;
    byId("listing").firstChild.textContent = narrowed ? "Matching episodes" : "Failures and errors";
    byId("list").replaceChildren();
    listMore();
  }

  for (const [name, values] of Object.entries(facets)) {
    const options = [...new Set(episodes.flatMap(values))].sort();
    for (const value of options) choice(name).append(element("option", { value }, value));
    choice(name).hidden = options.length < 2;
  }
  choice("video").parentNode.hidden = !episodes.some((episode) => episode.video);
  drawGrid();
  filter();
  open(listed.find((episode) => episode.video) ?? listed[0] ?? episodes.find((episode) => episode.video) ?? episodes[0]);
  followLink();
  form.addEventListener("input", filter);
  form.addEventListener("submit", (event) => event.preventDefault());
  byId("more").addEventListener("click", listMore);
  addEventListener("hashchange", followLink);
  // A link to the episode that the address already names changes no hash.
  addEventListener("click", ({ target }) => target.closest("a")?.hash === location.hash && followLink());
}

if (document.getElementById("episodes-data")) {
  browseEpisodes(JSON.parse(document.getElementById("episodes-data").textContent));
}

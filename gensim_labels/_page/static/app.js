// The page of the service: its header, and the view that the address asks for.

import { go, lastPlace, link, onMove, place, rewrite } from "./address.js";
import { ProjectSource, refreshSession, session, setToken } from "./api.js";
import { unlocked } from "./dialogs.js";
import { choice, el, empty, failure, fill, languageChoice, waiting } from "./dom.js";
import { ExploreView } from "./explore.js";
import { flushSoon } from "./outbox.js";
import { ReviewView } from "./review.js";
import { TagView } from "./tag.js";

const VIEWS = {
  tag: { title: "Tag", View: TagView },
  review: { title: "Review", View: ReviewView },
  explore: { title: "Explore", View: ExploreView },
};

const [header, main] = [document.querySelector("header"), document.querySelector("main")];
const heading = el("h1.unseen");
const opened = new Map(); // by view and project, so that each stays as it was left

function viewsOf(project) {
  return project.tags ? Object.keys(VIEWS) : ["explore"];
}

/** Return the address, with a default for each part that is missing or does not fit. */
function settledPlace(project) {
  const wanted = place();
  const view = viewsOf(project).includes(wanted.view) ? wanted.view : viewsOf(project)[0];
  const lang = project.languages.slice(1).includes(wanted.lang) ? wanted.lang : undefined;
  return { ...wanted, project: project.id, view, lang };
}

function viewFor(project, { view: name, lang }) {
  let view = opened.get(`${name} ${project.id}`);
  if (view && view.source.language === lang) return view;
  const source = new ProjectSource(project, lang);
  if (view?.setSource) {
    view.setSource(source);
    return view;
  }
  view?.close?.();
  return new VIEWS[name].View(source);
}

function show() {
  if (place().token) return start();
  const id = place().project;
  const project = id ? session.projects.find((one) => one.id === id) : session.projects[0];
  if (!project) {
    drawHeader(null);
    return fill(
      main,
      empty(
        "No such project",
        id ? `The service has no project “${id}”.` : "The service has no models.",
      ),
    );
  }
  rewrite(settledPlace(project));
  const view = viewFor(project, place());
  opened.set(`${place().view} ${project.id}`, view);
  document.title = `${VIEWS[place().view].title} · ${project.id}`;
  fill(heading, document.title);
  drawHeader(project);
  if (!view.element.isConnected) fill(main, heading, view.element);
  view.show();
}

function drawHeader(project) {
  const focused = [...header.querySelectorAll("a, select, button")].indexOf(document.activeElement);
  const { view, lang } = place();
  const projects = session.projects.map(({ id }) => [id, id]);
  const projectChoice = choice(
    "Project",
    project ? projects : [["", "Choose a project"], ...projects],
    project?.id,
    (id) => go({ project: id, view }),
  );
  fill(
    header,
    el("img", { src: "static/icon.svg", alt: "", width: 22, height: 22 }),
    projects.length > 1 || !project ? projectChoice : el("span.brand", project.id),
    project &&
      el(
        "nav",
        { "aria-label": "Views" },
        viewsOf(project).map((name) => viewLink(project, name)),
      ),
    el(
      "div.actions",
      project && languageChoice(project.languages, lang, (code) => go({ ...place(), lang: code })),
      lockButton(),
    ),
  );
  header.querySelectorAll("a, select, button")[focused]?.focus();
}

function viewLink(project, view) {
  const target = () => ({
    ...lastPlace(project.id, view),
    project: project.id,
    view,
    lang: place().lang,
  });
  const node = link("a", target, VIEWS[view].title);
  if (view === place().view) node.ariaCurrent = "page";
  return node;
}

function lockButton() {
  if (!session.has_token) return null;
  if (!session.unlocked) return el("button.quiet", { type: "button", onclick: unlocked }, "Unlock");
  const onclick = () => {
    setToken(null);
    location.reload(); // so that nothing stays on the page that needed the token
  };
  return el(
    "button.quiet",
    { type: "button", title: "Forget the token in this browser", onclick },
    "Lock",
  );
}

async function start() {
  const { token, ...rest } = place();
  if (token) setToken(token);
  rewrite(rest); // the token must not stay in a link that someone sends
  if (!opened.size) fill(main, waiting("Loading…"));
  try {
    await refreshSession();
  } catch (error) {
    fill(main, failure(error, start));
  }
}

addEventListener("sessionchange", () => {
  if (session.unlocked) flushSoon();
  show();
});
onMove(show);
start();

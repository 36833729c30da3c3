// The page of `plots.explorer`. It answers from its own data what exploration.py does for the service.

import { go, onMove, place } from "./address.js";
import { fill, languageChoice } from "./dom.js";
import { ExploreView } from "./explore.js";

function folded(term) {
  const plain = term.normalize("NFKD").toUpperCase().toLowerCase().replaceAll("ς", "σ");
  return plain
    .replace(/[\u0300-\u036f]/g, "")
    .replace(/[^\p{L}\p{N}\p{M}]+/gu, " ")
    .trim();
}

/** Labels go by their row in the data's columns, which are in the order of the tree. */
class EmbeddedSource {
  #terms = null;

  constructor(data) {
    this.data = data;
    this.summary = data.summary;
    this.language = 0;
    this.rowOf = new Map(data.ids.map((id, row) => [id, row]));
    this.roots = [];
    this.childrenOf = data.ids.map(() => []);
    data.parents.forEach((parents, row) => {
      if (!parents.length) this.roots.push(row);
      for (const parent of parents) this.childrenOf[parent].push(row);
    });
    const bytes = atob(data.vectors);
    this.vectors = new Int8Array(bytes.length).map((_, at) => bytes.charCodeAt(at));
    this.size = bytes.length / data.ids.length;
    this.lengths = data.ids.map((_, row) => Math.sqrt(this.#dot(row, this.#vector(row))));
  }

  async search(typed) {
    const key = folded(typed);
    const words = key.split(" ");
    const tests = [
      (text) => text === ` ${key}`,
      (text) => text.startsWith(` ${key}`),
      (text) => words.every((word) => text.includes(` ${word}`)),
      (text) => words.every((word) => text.includes(word)),
    ];
    const found = new Map(
      this.rowOf.has(typed.trim()) ? [[this.rowOf.get(typed.trim()), typed.trim()]] : [],
    );
    this.#terms ??= this.#allTerms();
    for (const test of key ? tests : []) {
      for (const { row, term, text } of this.#terms) {
        if (found.size >= this.data.limits.completions) break;
        if (!found.has(row) && test(text)) found.set(row, term);
      }
    }
    return [...found].map(([row, term]) => ({
      ...this.#entry(row),
      term,
      parent: this.#name(this.data.parents[row][0]),
    }));
  }

  async children(id, start) {
    const rows = id ? this.childrenOf[this.#row(id)] : this.roots;
    return {
      total: rows.length,
      labels: rows.slice(start, start + this.data.limits.children).map((row) => this.#entry(row)),
    };
  }

  async card(key) {
    const [row, { data }] = [this.#row(key), this];
    const paths = [];
    for (const path of this.#pathsAbove(row)) {
      if (paths.push(path.map((above) => this.#entry(above))) === data.limits.paths) break;
    }
    return {
      ...this.#entry(row),
      description: data.descriptions[row],
      synonyms: data.synonyms[row],
      notations: data.notations[row],
      names: data.names.map((names) => names[row]),
      paths,
      nearest: await this.nearest([key], []),
    };
  }

  async nearest(positive, negative) {
    const rows = [...positive, ...negative].map((key) => this.#row(key));
    if (rows.some((row) => !this.lengths[row])) return [];
    const query = new Float32Array(this.size);
    rows.forEach((row, at) => {
      const weight = (at < positive.length ? 1 : -1) / this.lengths[row];
      this.#vector(row).forEach((value, dimension) => (query[dimension] += weight * value));
    });
    const queryLength = Math.hypot(...query) || 1;
    const others = [...this.lengths.keys()].filter(
      (row) => this.lengths[row] && !rows.includes(row),
    );
    const scored = others.map((row) => ({
      row,
      score: this.#dot(row, query) / this.lengths[row] / queryLength,
    }));
    const best = scored.sort((a, b) => b.score - a.score).slice(0, this.data.limits.nearest);
    return best.map(({ row, score }) => ({ ...this.#entry(row), score }));
  }

  async dots() {
    const { dots, ids, counts, places, categories, legends } = this.data;
    const of = (column) => dots.map((row) => column[row]);
    const names = dots.map((row) => this.#name(row));
    return {
      ids: of(ids),
      names,
      counts: of(counts),
      places: of(places),
      categories,
      legend: legends[this.language],
    };
  }

  async places(ids) {
    return ids.map((id) => this.data.places[this.#row(id)]);
  }

  #row(key) {
    const row = this.rowOf.get(key) ?? this.data.names[0].indexOf(key);
    if (row < 0) throw new Error(`This page has no label “${key}”.`);
    return row;
  }

  #name(row) {
    return this.data.names[this.language][row];
  }

  #entry(row) {
    const { ids, notations, counts } = this.data;
    const below = new Set(this.childrenOf[row]);
    for (const child of below) for (const next of this.childrenOf[child]) below.add(next);
    return {
      id: ids[row],
      name: this.#name(row),
      notation: notations[row][0],
      count: counts[row],
      below: below.size,
    };
  }

  *#pathsAbove(row) {
    if (!this.data.parents[row].length) yield [];
    for (const parent of this.data.parents[row]) {
      for (const path of this.#pathsAbove(parent)) yield [...path, parent];
    }
  }

  #vector(row) {
    return this.vectors.subarray(row * this.size, (row + 1) * this.size);
  }

  #dot(row, other) {
    let sum = 0;
    for (let at = 0; at < this.size; at++) sum += this.vectors[row * this.size + at] * other[at];
    return sum;
  }

  #allTerms() {
    const { ids, names, synonyms, notations, counts } = this.data;
    const terms = ids.flatMap((_, row) =>
      [...names.map((column) => column[row]), ...synonyms[row], ...notations[row]].map(
        (term, at) => ({ row, term, isOther: at > 0, text: ` ${folded(term)}` }),
      ),
    );
    return terms.sort(
      (a, b) =>
        counts[b.row] - counts[a.row] || a.isOther - b.isOther || a.term.length - b.term.length,
    );
  }
}

function startEmbedded() {
  const source = new EmbeddedSource(JSON.parse(document.getElementById("data").textContent));
  const { languages } = source.data;
  const languageBox = languageChoice(languages, place().lang, (lang) => go({ ...place(), lang }));
  if (languageBox) document.querySelector("header").append(languageBox);
  let view;
  function show() {
    const language = Math.max(languages.indexOf(place().lang), 0);
    if (!view || language !== source.language) {
      source.language = language;
      if (languageBox) languageBox.selectedIndex = language;
      view = new ExploreView(source);
      fill(document.querySelector("main"), view.element);
    }
    view.show();
  }
  onMove(show);
  show();
}

startEmbedded();

// Finds the trials that have all of some words, and shows where.
//
// Prompts and labels are not searched, since they name what every trial could have said.

import { data } from "./data.js";
import { make } from "./dom.js";

/** A shorter word would be the start of some id by chance. */
const SHORTEST_ID = 4;
const CHARACTERS_AROUND = 30;
const QUOTED_LABEL = /^(expected|the list lacks) .*?(, got |, but |$)/s;

const readableTexts = new Map();

/** JSON may spell `é` as `\u00e9`. */
function unescaped(text) {
  const character = (_, code) => String.fromCharCode(parseInt(code, 16));
  return text.replace(/\\u([0-9a-f]{4})/gi, character).normalize();
}

function readable(index) {
  if (!readableTexts.has(index)) {
    readableTexts.set(index, unescaped(data.texts[index]));
  }
  return readableTexts.get(index);
}

/** What the trial's conversation and findings say, the reply first. */
function passagesOf(detail) {
  const spoken = detail.turns.filter(([kind]) => kind !== "prompt" && kind !== "repair");
  const ofFinding = ({ cause, path, message }) =>
    unescaped(`${cause} ${path}: ${message.replace(QUOTED_LABEL, "$1 …$2")}`);
  return [
    ...spoken.map(([, , text]) => readable(text)),
    readable(detail.input),
    ...detail.findings.map(ofFinding),
  ];
}

/** All that is searched of a trial. Only a trial with a detail has more than names. */
function searchedTexts(trial) {
  const names = [data.taskNames[trial.task], ...trial.result.causes];
  if (!trial.detail) {
    return names;
  }
  trial.passages ??= passagesOf(trial.detail);
  return [...trial.passages, ...names];
}

export class Search {
  constructor(query) {
    this.words = query.normalize().split(/\s+/).filter(Boolean);
    const sources = this.words.map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
    this.patterns = sources.map((source) => new RegExp(source, "iu"));
    this.anyWord = new RegExp(`(${sources.join("|")})`, "iu");
  }

  get isEmpty() {
    return this.words.length === 0;
  }

  matches(trial) {
    const texts = searchedTexts(trial);
    const startsId = (word) => word.length >= SHORTEST_ID && trial.id.startsWith(word);
    return this.patterns.every(
      (pattern, index) => startsId(this.words[index]) || texts.some((text) => pattern.test(text)),
    );
  }

  /** The text, with each word in it marked. */
  marked(text) {
    if (this.isEmpty) {
      return text;
    }
    return text
      .split(this.anyWord)
      .map((part, index) => (index % 2 ? make("mark", {}, part) : part));
  }

  /** A few words around the first match of each word. */
  excerpts(trial) {
    const texts = [...searchedTexts(trial), trial.id];
    const excerpts = [];
    for (const pattern of this.patterns) {
      const text = texts.find((one) => pattern.test(one));
      if (text !== undefined && !excerpts.some((shown) => pattern.test(shown))) {
        excerpts.push(around(text, pattern.exec(text)));
      }
    }
    return excerpts.map((excerpt) => make("div", {}, this.marked(excerpt)));
  }
}

function around(text, match) {
  const start = Math.max(0, match.index - CHARACTERS_AROUND);
  const end = match.index + match[0].length + CHARACTERS_AROUND;
  return `${start > 0 ? "…" : ""}${text.slice(start, end)}${end < text.length ? "…" : ""}`;
}

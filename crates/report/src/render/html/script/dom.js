// Everything from the run enters the page as a text node, through `make`, and so is never markup.

export const byId = (id) => document.getElementById(id);

/** Children may be nested in lists, and null stands for none. */
export function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  fill(element, children);
  return element;
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child !== null));
}

/** Lets a long name wrap after its punctuation, and not in the middle of a word. */
export function breakable(name) {
  return name.split(/(?<=[_/.:])/).map((part) => [part, make("wbr", {})]);
}

/** Each title is a text, or a list of them of which the first is the main one. */
export function table(titles, rows, className = "") {
  const heading = ([first, ...rest]) =>
    make(
      "th",
      { scope: "col" },
      breakable(first),
      rest.map((label) => [" ", make("small", {}, breakable(label))]),
    );
  const headings = titles.map((title) => heading([title].flat()));
  return make(
    "table",
    { className },
    make("thead", {}, make("tr", {}, headings)),
    make("tbody", {}, rows),
  );
}

/** Each option is a value and its text. */
export function addOptions(select, options) {
  for (const [value, text] of options) {
    select.append(make("option", { value }, text));
  }
}

/** Without an `action` the button does nothing. It can keep the focus, which a disabled one cannot. */
export function setAction(button, action) {
  button.ariaDisabled = String(!action);
  button.onclick = action || null;
}

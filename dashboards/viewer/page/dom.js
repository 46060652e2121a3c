// Builds and updates elements. A string only ever becomes a text node, never markup.

/** @typedef {Node | string | false | null | undefined} Child */

/** @param {(Child | Child[])[]} children */
function nodes(children) {
  return children.flat().flatMap((c) => (typeof c === 'string' ? [new Text(c)] : c ? [c] : []));
}

/**
 * @param {string} selector A tag and its classes, such as "a.button.primary".
 * @param {(Child | Child[])[]} children
 */
export function el(selector, ...children) {
  const [tag, ...classes] = selector.split('.');
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(' ');
  element.append(...nodes(children));
  return element;
}

/**
 * @template {Element} E
 * @param {E} element
 * @param {Record<string, string | false | undefined>} attributes
 */
export function attrs(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === 'string') element.setAttribute(name, value);
  }
  return element;
}

/**
 * @param {string} tag
 * @param {Record<string, string>} attributes
 * @param {Element[]} children
 */
export function svg(tag, attributes, ...children) {
  const element = attrs(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes);
  element.append(...children);
  return element;
}

/** @param {string} selector Of an element that index.html has. */
export function find(selector) {
  return /** @type {HTMLElement} */ (document.querySelector(selector));
}

/**
 * Gives parent these children while keeping the nodes that it can, so that an update takes away
 * neither focus nor a selection. Listeners are not carried over; use it for plain content.
 * @param {Node} parent
 * @param {(Child | Child[])[]} children
 */
export function patch(parent, ...children) {
  const wanted = nodes(children);
  while (parent.childNodes.length > wanted.length) parent.lastChild?.remove();
  wanted.forEach((next, i) => {
    const old = parent.childNodes[i];
    if (!old) parent.appendChild(next);
    else if (old.isEqualNode(next)) return;
    else if (old instanceof Element && next instanceof Element && old.tagName === next.tagName) {
      for (const name of old.getAttributeNames()) if (!next.hasAttribute(name)) old.removeAttribute(name);
      for (const { name, value } of next.attributes) old.setAttribute(name, value);
      patch(old, [...next.childNodes]);
    } else old.replaceWith(next);
  });
}

/**
 * @param {string} text
 * @param {() => void} action
 * @param {string} [label] For a button whose text is a symbol.
 */
export function button(text, action, label) {
  const element = attrs(el('button', text), { type: 'button', 'aria-label': label, title: label });
  element.addEventListener('click', action);
  return element;
}

// Building the page. Strings only ever become text nodes or attribute values, never markup.

const present = children => children.flat(Infinity).filter(child => child || child === 0);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === 'function') node.addEventListener(name, value);
    else if (value) node.setAttribute(name, value === true ? '' : value);
  }
  node.append(...present(children));
  return node;
}

// An attribute whose value is a function is a listener for the event of that name.
export const el = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);

const controlName = node => node.getAttribute('href') || node.textContent;

// Replaces the content of `box` without taking the reader's focus or selection away.
export function update(box, ...children) {
  const fresh = box.cloneNode(false);
  fresh.append(...present(children));
  const selection = getSelection();
  const isBeingCopied = !selection.isCollapsed && box.contains(selection.anchorNode);
  if (isBeingCopied || fresh.isEqualNode(box)) return;

  const focused = box.contains(document.activeElement) && controlName(document.activeElement);
  box.replaceChildren(...fresh.childNodes);
  if (!focused) return;
  const controls = [...box.querySelectorAll('a, button:enabled')];
  const heir = controls.find(control => controlName(control) === focused) || controls[0];
  if (heir) heir.focus({ preventScroll: true });
}

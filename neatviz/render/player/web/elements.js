// For the scripts that also run in exported files, which have none of the page's code.

/** `properties` are those of the DOM, such as `className` and `onclick`. A child may be a text. */
export function newElement(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

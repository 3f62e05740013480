/** Selects a node's text and copies it. Returns whether that worked; if not, the user can copy the selection. */
export function copyTextOf(node) {
  getSelection().selectAllChildren(node);
  // Browsers keep navigator.clipboard from a page that comes over plain HTTP from another machine.
  return document.execCommand('copy');
}

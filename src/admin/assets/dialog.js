import { el } from './dom.js';
import { bar, form } from './widgets.js';

// Asks before an action. Gives the values of `fields`, or null if the user backs out.
export function ask(deed, explanation, ...fields) {
  return new Promise(resolve => {
    let answer = null;
    const dialog = el('dialog', { class: 'card', 'aria-label': deed });
    const accept = values => {
      answer = values;
      dialog.close();
    };
    dialog.append(form('stack', accept, el('h2', {}, deed), el('p', {}, explanation), fields,
      bar(el('button', { type: 'button', click: () => dialog.close() }, 'Cancel'),
        el('button', { class: 'primary' }, deed))));
    dialog.addEventListener('close', () => {
      dialog.remove();
      resolve(answer);
    });
    document.body.append(dialog);
    dialog.showModal();
  });
}

export function dismissDialogs() {
  for (const dialog of document.querySelectorAll('dialog')) dialog.close();
}

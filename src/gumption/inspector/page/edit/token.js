// The token that lets this page save. It is taken out of the address, which people copy and show.

const KEY = "gumption.save";
const given = /^#save=([\w-]+)/.exec(location.hash)?.[1];

function remembered() {
  try {
    if (given) sessionStorage.setItem(KEY, given);
    if (given) history.replaceState(history.state, "", location.pathname + location.search);
    return sessionStorage.getItem(KEY);
  } catch {
    return given; // A browser may refuse storage.
  }
}

export const token = remembered() ?? "";

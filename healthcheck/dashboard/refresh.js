// Swap the page in when the store has changed, and once a minute, since facts age by themselves.
let shownAt = Date.now();
async function refresh() {
  const view = document.getElementById("view");
  try {
    if (!document.hidden && getSelection().isCollapsed) {
      const head = await (await fetch("/.head")).text();
      if (head !== view.dataset.head || Date.now() - shownAt > 60000) {
        const page = new DOMParser().parseFromString(await (await fetch(location.href)).text(), "text/html");
        for (const part of ["main", "header .lead"]) document.querySelector(part).replaceWith(page.querySelector(part));
        shownAt = Date.now();
      }
      document.getElementById("gone").hidden = true;
    }
  } catch {
    document.getElementById("gone").hidden = false;
  }
  setTimeout(refresh, 2000);
}
setTimeout(refresh, 2000);

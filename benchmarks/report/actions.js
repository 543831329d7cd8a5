// What a reader does on the page. The driver's own clicks would add their work to the page's.
window.click = (selector) => document.querySelector(selector).click();
window.painted = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));

window.enter = (id, value, event) => {
  document.getElementById(id).value = value;
  document.getElementById(id).dispatchEvent(new Event(event));
};

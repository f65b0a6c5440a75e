// Mark whatever is wider than its box, so that site.css can say that it scrolls. A phone shows no scroll bar.
window.addEventListener("load", async () => {
  await window.MathJax?.startup?.promise;
  await document.fonts.ready;
  const boxes = document.querySelectorAll(".bd-article :is(.formula, div.math, .pst-scrollable-table-container, pre)");
  const observer = new ResizeObserver((entries) => {
    for (const { target } of entries) target.classList.toggle("scrolls", target.scrollWidth > target.clientWidth + 1);
  });
  boxes.forEach((box) => observer.observe(box));
});

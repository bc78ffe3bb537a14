// A page may hold a pathway beside its equation. The address says which is in use, and a change of
// it starts the page afresh, so that nothing of one is ever shown as the other's.

const pathwayView = document.getElementById("pathway-view");
if (pathwayView) {
  if (location.hash === "#pathway") document.body.replaceChildren(pathwayView.content);
  addEventListener("hashchange", () => location.reload());
}

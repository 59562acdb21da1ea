for (const figure of document.querySelectorAll("figure[data-chart]")) {
  const actions = { export: true, source: false, compiled: false, editor: false };
  vegaEmbed(figure.firstElementChild, JSON.parse(figure.dataset.chart), { renderer: "svg", actions });
}

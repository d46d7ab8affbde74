// The charts over time. The server sums up each period, however many jobs it has.

import { el, fill } from "./dom.js";

/** @import Plot from "uplot" */

/** @typedef {{mean: number[], peak: number[]}} Gauge */
/** @typedef {{edges_s: number[], gpus: Gauge, waiting: Gauge, waiting_by_cause: Record<string, number[]>}} Series */
/** @typedef {{name: string, meaning: string, color: string}} Cause */
/** @typedef {{label: string, color: string, values: number[]}} Layer */

/** @type {typeof Plot} */
const uPlot = Reflect.get(window, "uPlot");

const [minute, hour, day] = [60, 3600, 86400];
const ticks = [
  ...[0.001, 0.01, 0.1, 0.5, 1, 2, 5, 10, 15, 30],
  ...[1, 2, 5, 10, 15, 30].map((n) => n * minute),
  ...[1, 2, 3, 6, 12].map((n) => n * hour),
  ...[1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 10_000, 100_000].map((n) => n * day),
];

/**
 * Names an instant: by its date if the run has an origin, else by the time since the start.
 * @param {number} seconds @param {number | null} origin
 */
export function when(seconds, origin) {
  if (origin !== null) return new Date((origin + seconds) * 1000).toISOString().slice(0, 19).replace("T", " ");
  const rounded = Number(seconds.toFixed(seconds < minute ? 3 : 0));
  const parts = { d: rounded / day, h: (rounded % day) / hour, min: (rounded % hour) / minute };
  const words = Object.entries(parts).flatMap(([unit, n]) => (n >= 1 ? `${Math.floor(n)} ${unit}` : []));
  const rest = rounded % minute;
  return [...words, ...(rest || words.length === 0 ? [`${rest} s`] : [])].slice(0, 3).join(" ");
}

/**
 * Labels a tick with its date, or with its time of day and any new date.
 * @param {number} seconds @param {number | undefined} before @param {number} step
 */
function dateTick(seconds, before, step) {
  const [date, time] = when(seconds, 0).split(" ");
  if (step >= day) return date;
  const clock = step >= minute ? time.slice(0, 5) : time;
  return before !== undefined && when(before, 0).startsWith(date) ? clock : `${clock}\n${date}`;
}

const amount = new Intl.NumberFormat("en", { maximumFractionDigits: 2 });

/** @param {(from: number, to: number) => void} zoom is called when a period is dragged out */
export function timeline(zoom) {
  const element = el("div", { id: "timeline" });
  /** @type {Plot[]} */
  let plots = [];
  const size = () => ({ width: Math.max(element.clientWidth, 200), height: 150 });
  const observer = new ResizeObserver(() => {
    for (const plot of plots) {
      if (element.isConnected) plot.setSize(size());
      else plot.destroy();
    }
  });
  observer.observe(element);

  /** @param {Series} series @param {Cause[]} causes @param {number | null} origin */
  function show(series, causes, origin) {
    for (const plot of plots) plot.destroy();
    fill(element);
    /** @param {Gauge} gauge @param {string} color */
    const both = (gauge, color) => [
      { label: "peak", color: `${color}40`, values: gauge.peak },
      { label: "mean", color, values: gauge.mean },
    ];
    const byCause = causes.flatMap(({ name, color }) => {
      const values = series.waiting_by_cause[name];
      return values ? { label: name, color, values } : [];
    });
    /** @type {[title: string, layers: Layer[], stacked: boolean][]} */
    const charts = [
      ["GPUs in use", both(series.gpus, "#0072b2"), false],
      ["Jobs waiting", both(series.waiting, "#d55e00"), false],
      ["Why they wait", byCause, true],
    ];
    plots = charts.flatMap(([title, layers, stacked]) => {
      if (layers.length === 0) return [];
      const place = element.appendChild(el("figure", { ariaLabel: title }, el("figcaption", {}, title)));
      const times = series.edges_s.map((t) => t + (origin ?? 0));
      const heights = stacked ? stack(layers) : layers.map((layer) => layer.values);
      // A step chart needs a last point, at which its last step ends.
      const data = heights.map((values) => [...values, values[values.length - 1]]);
      return new uPlot({ ...size(), ...options(layers, origin, zoom) }, [times, ...data], place);
    });
    const meanings = causes.filter((cause) => series.waiting_by_cause[cause.name]).map((c) => `${c.name}: ${c.meaning}.`);
    element.append(el("p", { className: "hint" }, meanings.join(" ")));
  }
  return { element, show };
}

/**
 * Gives each layer the height of itself and all later ones, which are drawn over it.
 * @param {Layer[]} layers
 */
function stack(layers) {
  return layers.map((layer, i) => layer.values.map((_, step) => layers.slice(i).reduce((sum, l) => sum + l.values[step], 0)));
}

/**
 * @param {Layer[]} layers
 * @param {number | null} origin
 * @param {(from: number, to: number) => void} zoom
 * @returns {Omit<Plot.Options, "width" | "height">}
 */
function options(layers, origin, zoom) {
  const offset = origin ?? 0;
  const look = { stroke: "#59636e", grid: { stroke: "#eef0f3" }, ticks: { show: false }, font: "12px system-ui, sans-serif" };
  /** @type {Plot.Axis} */
  const elapsed = { incrs: ticks, values: (_, splits) => splits.map((t) => when(t, null)), size: 28 };
  /** @type {Plot.Axis} */
  const dated = { values: (_plot, splits, _axis, _space, step) => splits.map((t, i) => dateTick(t, splits[i - 1], step)), size: 42 };
  /** @param {Plot} plot */
  const selected = (plot) => {
    const { left, width } = plot.select;
    if (width > 3 && plot.cursor.event) zoom(plot.posToVal(left, "x") - offset, plot.posToVal(left + width, "x") - offset);
  };
  return {
    tzDate: (seconds) => uPlot.tzDate(new Date(seconds * 1000), "UTC"),
    scales: { x: { time: origin !== null }, y: { range: (_, _min, max) => [0, max > 0 ? max * 1.05 : 1] } },
    axes: [
      { ...look, space: 90, ...(origin === null ? elapsed : dated) },
      { ...look, size: 52 },
    ],
    padding: [8, 28, 0, 0],
    cursor: { y: false, points: { show: false }, drag: { setScale: false }, sync: { key: "timeline", setSeries: false } },
    hooks: { setSelect: [selected] },
    series: [
      { label: "time", value: (_, t) => (t === null ? "–" : when(t - offset, origin)) },
      ...layers.map(
        ({ label, color, values }) =>
          /** @type {Plot.Series} */ ({
            label,
            fill: color,
            width: 0,
            points: { show: false },
            paths: uPlot.paths.stepped?.({ align: 1 }),
            value: (_plot, _height, _series, step) => (step === null ? "–" : amount.format(values[Math.min(step, values.length - 1)])),
          }),
      ),
    ],
  };
}

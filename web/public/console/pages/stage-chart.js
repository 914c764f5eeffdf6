import { percent, titled } from "../parts/formatting.js";

const STAGES = ["maintenance", "action", "preparation", "contemplation", "precontemplation", "unknown"];
const [WIDTH, LEFT, RIGHT, ROW] = [260, 106, 252, 22];

/** @param {string} tag @param {Record<string, string | number>} attributes @param {Child[]} children */
function svg(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, `${value}`);
  node.append(...children);
  return node;
}

/** @param {StagePoint} point */
const describe = ({ stage, relapsed }) => (relapsed ? `${stage}, after a relapse` : stage);

/** The model's estimate after each of the seeker's messages. @param {StagePoint[]} points */
export function stageChart(points) {
  const stages = STAGES.filter((name) => name !== "unknown" || points.some(({ stage }) => stage === name));
  /** @param {string} stage */
  const y = (stage) => (stages.indexOf(stage) + 0.5) * ROW;
  /** @param {number} index */
  const x = (index) => LEFT + ((index + 0.5) * (RIGHT - LEFT)) / points.length;

  const grid = stages.flatMap((stage) => [
    svg("text", { x: LEFT - 8, y: y(stage) + 4 }, titled(stage)),
    svg("line", { x1: LEFT, x2: RIGHT, y1: y(stage), y2: y(stage) }),
  ]);
  const path = points.map(({ stage }, index) =>
    index ? `H${x(index)}V${y(stage)}` : `M${x(0)} ${y(stage)}`,
  );
  const dots = points.map((point, index) =>
    svg(
      "circle",
      {
        cx: x(index),
        cy: y(point.stage),
        r: 1.5 + 3 * point.confidence,
        class: point.relapsed ? "relapsed" : "",
      },
      svg("title", {}, `${titled(describe(point))}: ${percent(point.confidence)} sure`),
    ),
  );
  const changes = points.map(describe).filter((text, index, all) => text !== all[index - 1]);
  return svg(
    "svg",
    {
      class: "stage-chart",
      viewBox: `0 0 ${WIDTH} ${stages.length * ROW}`,
      role: "img",
      "aria-label": changes.join(", then "),
    },
    ...grid,
    svg("path", { d: path.join("") }),
    ...dots,
  );
}

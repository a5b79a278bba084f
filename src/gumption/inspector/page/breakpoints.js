// The list of breakpoints, the form that adds one, and the banner when one is hit.

import { byId, counted, el, renderer, setText } from "./dom.js";

const VERBS = { state: ["enters", "enter"], action: ["starts", "start"], expression: ["has", "have"] };
const MOST_NAMED = 6;

export function createBreakpoints({ call, command, refresh, select }) {
  const [type, scope, value, error] = ["type", "scope", "value", "error"].map((name) =>
    byId(`break-${name}`),
  );
  let shown = { kinds: [], agent: null };

  const showNames = renderer(byId("break-names"), (names) =>
    names.map((name) => el("option", { value: name })),
  );

  // Each option's value is the parameters that it adds to the request.
  const showScopes = renderer(scope, ({ kinds, agent }) =>
    [
      ["Anyone", {}],
      ...(agent ? [[`${agent.kind} ${agent.id}`, { entity: agent.id }]] : []),
      ...kinds.map((kind) => [`Any ${kind}`, { kind }]),
    ]
      .map(([name, params]) => [name, JSON.stringify(params)])
      .map(([name, params]) => el("option", { value: params, selected: params === scope.value }, name)),
  );

  function suggest() {
    const { kind, entity } = JSON.parse(scope.value || "{}");
    const only = entity === undefined ? kind : shown.agent.kind;
    const kinds = shown.kinds.filter((each) => !only || each.name === only);
    const names = [...new Set(kinds.flatMap((each) => each[`${type.value}s`] ?? []))];
    showNames(names);
    value.placeholder = type.value === "expression" ? "A condition" : `The ${type.value}'s name`;
  }

  type.onchange = scope.onchange = suggest;
  value.oninput = () => setText(error, "");
  byId("breakpoint-form").onsubmit = async (event) => {
    event.preventDefault();
    try {
      await call("inspect.break", {
        type: type.value,
        value: value.value.trim(),
        ...JSON.parse(scope.value || "{}"),
      });
      value.value = "";
      value.blur();
      setText(error, "");
    } catch (refusal) {
      setText(error, refusal.message);
    }
    refresh();
  };

  const showList = renderer(byId("breakpoint-list"), ({ breakpoints, fired }) =>
    breakpoints.map(({ id, type, value, kind, entity, problem }) => {
      const who = Number.isFinite(entity) ? `${kind ?? "agent"} ${entity}` : kind ? `any ${kind}` : "anyone";
      const onclick = () => command("inspect.unbreak", { id });
      return el(
        "li",
        { class: fired.includes(id) && "fired" },
        el("span", { class: "kind-dot" }),
        el(
          "div",
          {},
          el("div", { class: "clipped", title: value }, value),
          problem
            ? el("small", { class: "problem" }, `It cannot fire: ${problem}`)
            : el("small", { class: "clipped" }, `${type}, for ${who}`),
        ),
        el(
          "button",
          { class: "tool quiet", "aria-label": `Remove the breakpoint on ${value}`, onclick },
          "×",
        ),
      );
    }),
  );

  const showHit = renderer(byId("hit"), ({ tick, fired }) =>
    fired.map(({ type, value, count, named }, line) =>
      el(
        "p",
        {},
        !line && `Stopped at tick ${tick}: `,
        named.map(([id, kind], i) => [i > 0 && ", ", el("button", { onclick: () => select(id) }, `${kind} ${id}`)]),
        count > named.length && ` and ${counted(count - named.length)} more`,
        ` ${VERBS[type][Number(count > 1)]} ${value}`,
      ),
    ),
  );

  return {
    show({ scene, status: { breakpoints, hit }, agent, frame }) {
      shown = { kinds: scene.kinds, agent: agent && { id: agent.id, kind: agent.kind } };
      showScopes({ kinds: scene.kinds.map((kind) => kind.name), agent: shown.agent });
      suggest();
      const fired = (hit?.fired ?? []).flatMap(({ id, entities }) => {
        const point = breakpoints.find((each) => each.id === id);
        const named = entities.slice(0, MOST_NAMED).map((each) => [each, frame.find(each)?.cast.kind ?? "agent"]);
        return point ? [{ ...point, count: entities.length, named }] : [];
      });
      showList({ breakpoints, fired: fired.map(({ id }) => id) });
      showHit({ tick: hit?.tick, fired });
    },
  };
}

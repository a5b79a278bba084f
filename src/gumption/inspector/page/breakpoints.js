// The list of breakpoints, the form that adds one, and the banner when one is hit.

import { byId, el, renderer, setText } from "./dom.js";

const VERBS = { state: "enters", action: "starts", expression: "has" };

export function createBreakpoints({ call, command, refresh }) {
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
    breakpoints.map(({ id, type, value, kind, entity }) => {
      const who = Number.isFinite(entity) ? `${kind ?? "agent"} ${entity}` : kind ? `any ${kind}` : "anyone";
      const onclick = () => command("inspect.unbreak", { id });
      return el(
        "li",
        { class: id === fired && "fired" },
        el("span", { class: "kind-dot" }),
        el(
          "div",
          {},
          el("div", { class: "clipped", title: value }, value),
          el("small", { class: "clipped" }, `${type}, for ${who}`),
        ),
        el(
          "button",
          { class: "tool quiet", "aria-label": `Remove the breakpoint on ${value}`, onclick },
          "×",
        ),
      );
    }),
  );

  return {
    show({ scene, status: { breakpoints, hit }, agent, frame }) {
      shown = { kinds: scene.kinds, agent: agent && { id: agent.id, kind: agent.kind } };
      showScopes({ kinds: scene.kinds.map((kind) => kind.name), agent: shown.agent });
      suggest();
      showList({ breakpoints, fired: hit?.id });
      const fired = breakpoints.find(({ id }) => id === hit?.id);
      const who = fired && `${frame.find(hit.entity)?.cast.kind ?? "agent"} ${hit.entity}`;
      setText(
        byId("hit"),
        fired ? `Stopped at tick ${hit.tick}: ${who} ${VERBS[fired.type]} ${fired.value}` : "",
      );
    },
  };
}

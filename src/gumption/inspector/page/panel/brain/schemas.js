// Reads the declarations of nodes, states and actions, which come as JSON Schema.

const NODE_REFS = ["#/$defs/node", "#/$defs/root_task"];
const PLACEHOLDER = { wait: "1s" };
const STARTERS = {
  chart: { states: { Idle: {} } },
  utility: { actions: [{ name: "idle", run: PLACEHOLDER }] },
  goap: { goals: [], actions: [] },
};

export const NODE = { $ref: NODE_REFS[0] };
export const isMapping = (value) => value !== null && typeof value === "object" && !Array.isArray(value);
export const isNode = (schema) => NODE_REFS.includes(schema.$ref ?? schema.else?.$ref);

export function createSchemas({ nodes, defs }) {
  function resolved(schema) {
    if (!schema.$ref || isNode(schema)) return schema;
    const { $ref, ...rest } = schema;
    return { ...resolved($ref.split("/").slice(2).reduce((part, key) => part[key], defs)), ...rest };
  }

  /** One node's key may be another's option. */
  function typeOf(value) {
    if (Array.isArray(value)) return "sequence";
    const named = Object.keys(value ?? {}).filter((key) => Object.hasOwn(nodes, key));
    return named.find((key) => named.every((other) => other in nodes[key].schema.properties));
  }

  /** For a node, the schema of the type that `value` has. */
  function of(schema, value) {
    const mayBeNode = isNode(schema) || (schema.anyOf?.some(isNode) && isMapping(value));
    return mayBeNode ? (nodes[typeOf(value)]?.schema ?? {}) : resolved(schema);
  }

  function at(schema, value, path) {
    for (const step of path) {
      const own = of(schema, value);
      if (isNode(schema) && Array.isArray(value)) schema = NODE;
      else schema = (typeof step === "number" ? own.items : (own.properties?.[step] ?? own.additionalProperties)) || {};
      value = value?.[step];
    }
    return schema;
  }

  const isPart = (schema) => Boolean(schema && (isNode(schema) || resolved(schema).properties));

  /** How a form shows a value. `parts` and `named` are a list and a mapping of things with forms of their own. */
  function shapeOf(schema) {
    if (isNode(schema)) return "node";
    const own = resolved(schema);
    if (own.properties) return "record";
    if (isPart(own.items)) return "parts";
    if (isMapping(own.additionalProperties)) return isPart(own.additionalProperties) ? "named" : "map";
    if (own.enum || own.type === "boolean") return "choice";
    return "text";
  }

  /** The least that a new node needs, other than the values that only the user can give. */
  function starter(type) {
    const { properties, required } = nodes[type].schema;
    const filled = { node: PLACEHOLDER, parts: [PLACEHOLDER], named: { 0: PLACEHOLDER } };
    const values = required.map((key) => [key, STARTERS[key] ?? filled[shapeOf(properties[key])]]);
    return structuredClone(Object.fromEntries(values.filter(([, value]) => value)));
  }

  /** Where a node of this type keeps its first child, or nothing for a leaf. */
  function childPath(type) {
    const { properties, required } = nodes[type].schema;
    const holds = (key) => isNode(properties[key]) || isNode(properties[key].items ?? {});
    const key = [...required, "run"].find((one) => properties[one] && holds(one));
    return key && (isNode(properties[key]) ? [key] : [key, 0]);
  }

  const action = nodes.utility.schema.properties.utility.properties.actions.items;
  return { nodes, action, resolved, typeOf, of, at, shapeOf, starter, childPath };
}

const alternatives = (schema) => (schema.anyOf ? schema.anyOf.flatMap(alternatives) : [schema]);
const typesOf = (schema) => alternatives(schema).flatMap((one) => one.type ?? []);

export const namesIn = (schema) => alternatives(schema).flatMap((one) => one.enum ?? []);
export const isExpression = (schema) => ["string", "boolean"].every((type) => typesOf(schema).includes(type));
export const textOf = (value) => (typeof value === "string" ? value : value == null ? "" : JSON.stringify(value));

/** Text that is no number, flag, list or mapping stays text, and the world says whether that will do. */
export function parsed(text, schema) {
  const types = typesOf(schema).filter((type) => type !== "null");
  if (types.length === 1 && types[0] === "string" && !schema.anyOf) return text;
  try {
    const value = JSON.parse(text);
    return typeof value === "string" || Math.abs(value) === Infinity ? text : value;
  } catch {
    if (types.includes("number") && Number.isFinite(Number(text))) return Number(text);
    if (!types.includes("array") || isExpression(schema)) return text;
    const items = text.replace(/^\[|\]$/g, "").split(",").map((one) => one.trim());
    return items.length === 1 && types.includes("string") ? items[0] : items;
  }
}

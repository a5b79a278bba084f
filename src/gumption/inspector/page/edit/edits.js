// Edits to the documents of the running world, and what is known about those documents.

const definitions = new Map();
let declared;

/** Several edits are one step for undo. It rejects if the world refuses them. */
export async function applyEdit({ call, refresh }, document, edits, label) {
  await call("inspect.edit", { document, edits, label });
  await refresh();
}

export function definitionOf({ call }, kind, revision) {
  if (definitions.get(kind)?.revision !== revision) {
    const answer = call("inspect.definition", { kind });
    definitions.set(kind, { revision, answer });
    answer.catch(() => definitions.delete(kind));
  }
  return definitions.get(kind).answer;
}

export function declarations({ call }) {
  if (!declared) {
    declared = call("inspect.declarations");
    declared.catch(() => (declared = undefined));
  }
  return declared;
}

export function problemText(error) {
  const described = ({ file, line, column, message, hint }) => {
    const place = line ? `${file.split(/[\\/]/).pop()}:${line}:${column}: ` : "";
    return [place + message, hint].filter(Boolean).join("\n");
  };
  return error.data?.problems?.map(described).join("\n") || error.message;
}

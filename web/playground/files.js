// Reads the files that the user opens.

const MOST_FILES = 500;
const MOST_BYTES = 20e6;

/** Gives the texts by name, and the names of the files that are not text. It throws if there is too much, or no text. */
export async function readFiles(chosen) {
  // A folder's own name is left out, and so is what is hidden in it, such as .git.
  const named = chosen
    .map((file) => [file.webkitRelativePath.replace(/^[^/]*\//, "") || file.name, file])
    .filter(([name, file]) => !file.webkitRelativePath || !/(^|\/)\./.test(name))
    .sort(([a], [b]) => a.split("/").length - b.split("/").length || a.localeCompare(b));
  if (named.length > MOST_FILES || named.reduce((sum, [, file]) => sum + file.size, 0) > MOST_BYTES) {
    throw new Error(`The playground takes at most ${MOST_FILES} files and ${MOST_BYTES / 1e6} MB.`);
  }
  const texts = await Promise.all(named.map(async ([name, file]) => [name, decoded(await file.arrayBuffer())]));
  const readable = texts.filter(([, text]) => text !== null);
  if (!readable.length) throw new Error("The playground reads only text in UTF-8.");
  return { files: Object.fromEntries(readable), skipped: texts.filter(([, text]) => text === null).map(([name]) => name) };
}

function decoded(bytes) {
  try {
    const text = new TextDecoder("utf-8", { fatal: true }).decode(bytes);
    return text.includes("\0") ? null : text.replace(/\r\n?/g, "\n");
  } catch {
    return null;
  }
}

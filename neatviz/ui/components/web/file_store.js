// Large files in IndexedDB, each under the SHA-256 of its content. Every tab of the site shares them.

const DATABASE = "neatviz";
const FILES = "files";
const MOST_BYTES = 2e9;

function opened() {
  const request = indexedDB.open(DATABASE);
  request.onupgradeneeded = () => request.result.createObjectStore(FILES, { keyPath: "sha256" });
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

/** The result of the request that `ask(store)` makes, once its transaction is safely over. */
async function transact(mode, ask) {
  const database = await opened();
  try {
    const transaction = database.transaction(FILES, mode);
    const request = ask(transaction.objectStore(FILES));
    return await new Promise((resolve, reject) => {
      transaction.oncomplete = () => resolve(request.result);
      transaction.onabort = () => reject(transaction.error);
    });
  } finally {
    database.close();
  }
}

/** `{sha256, blob, saved_at_ms}` for each file. A blob's content stays on disk until it is read. */
export function storedFiles() {
  return transact("readonly", (store) => store.getAll());
}

export async function storeFile(sha256, file) {
  // A copy, since a browser may store a chosen file as a reference to the user's disk.
  const blob = new Blob([await file.arrayBuffer()]);
  await transact("readwrite", (store) => store.put({ sha256, blob, saved_at_ms: Date.now() }));
}

/** Delete the files that no saved text names, and past the limit the oldest, but never one in `inUse`. */
export async function pruneFiles(stored, inUse, texts) {
  const others = stored.filter(({ sha256 }) => !inUse.has(sha256));
  let room = MOST_BYTES - [...inUse.values()].reduce((sum, size) => sum + size, 0);
  for (const { sha256, blob } of others.sort((a, b) => b.saved_at_ms - a.saved_at_ms)) {
    if (texts.some((text) => text.includes(sha256)) && blob.size <= room) room -= blob.size;
    else await transact("readwrite", (store) => store.delete(sha256));
  }
}

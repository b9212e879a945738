"""Builds the copy of CodeMirror that Source uses, with its licences. It needs npm; nothing else does."""

import json
import subprocess
import tempfile
from pathlib import Path

VENDOR = Path(__file__).parents[1] / "neatviz/ui/components/web/vendor"
BUNDLER = "esbuild@0.28.2"
# Those that the others depend on are pinned too, so that every build gives the same bytes.
VERSIONS = {
    "@codemirror/commands": "6.11.2",
    "@codemirror/lang-yaml": "6.1.3",
    "@codemirror/language": "6.13.1",
    "@codemirror/state": "6.7.6",
    "@codemirror/streamparser": "6.0.0",
    "@codemirror/view": "6.44.5",
    "@lezer/common": "1.5.7",
    "@lezer/highlight": "1.2.5",
    "@lezer/lr": "1.4.14",
    "@lezer/yaml": "1.0.4",
    "@marijn/find-cluster-break": "1.0.4",
    "crelt": "1.0.7",
    "style-mod": "4.1.5",
    "w3c-keyname": "2.2.8",
}
ENTRY = """
export { history, historyKeymap, insertNewlineKeepIndent, isolateHistory, defaultKeymap } from "@codemirror/commands";
export { yamlLanguage } from "@codemirror/lang-yaml";
export { bracketMatching, syntaxHighlighting } from "@codemirror/language";
export { RangeSet, StateEffect, StateField, Transaction } from "@codemirror/state";
export { Decoration, EditorView, GutterMarker, WidgetType } from "@codemirror/view";
export { gutterLineClass, keymap, lineNumbers } from "@codemirror/view";
export { classHighlighter } from "@lezer/highlight";
"""


def main() -> None:
    VENDOR.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "package.json").write_text(json.dumps({"private": True, "dependencies": VERSIONS}))
        (folder / "entry.js").write_text(ENTRY)
        subprocess.run(["npm", "install", "--ignore-scripts", "--no-audit", BUNDLER], cwd=folder, check=True)
        banner = "/*! CodeMirror 6, by Marijn Haverbeke and others. MIT licence: see LICENSES.txt. */"
        options = ["--bundle", "--minify", "--format=esm", "--metafile=meta.json", f"--banner:js={banner}"]
        command = [folder / "node_modules/.bin/esbuild", "entry.js", f"--outfile={VENDOR / 'codemirror.js'}"]
        subprocess.run([*command, *options], cwd=folder, check=True)
        (VENDOR / "LICENSES.txt").write_text(licences(folder), encoding="utf-8")


def licences(folder: Path) -> str:
    """The notice of each package in the bundle."""
    read = json.loads((folder / "meta.json").read_text())["inputs"].keys() - {"entry.js"}
    pinned = tuple(f"node_modules/{package}/" for package in VERSIONS)
    if unpinned := sorted(path for path in read if not path.startswith(pinned)):
        raise SystemExit(f"Add the packages of these files to VERSIONS: {', '.join(unpinned)}")
    return "\n\n".join(
        f"{package} {version}\n\n{(folder / 'node_modules' / package / 'LICENSE').read_text('utf-8')}"
        for package, version in VERSIONS.items()
    )


if __name__ == "__main__":
    main()

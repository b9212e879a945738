"""Users' text in Streamlit, which reads labels, captions, alerts and help as Markdown."""

import re

_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
# Streamlit finds links, :shortcodes: and arrows after the escapes are gone. An invisible joiner breaks them.
_FOUND_LATER = re.compile(r":(?=[\w/+-])|(?<=www)(?=\.)|@(?=\w)|<(?=[-=])|-(?=[->])|[>~](?==)", re.IGNORECASE)
_JOINER = "\u2060"


def plain(text: str) -> str:
    """Markdown that shows `text` as it is, on one line: no formatting, link, picture or formula."""
    joined = _FOUND_LATER.sub(rf"\g<0>{_JOINER}", " ".join(text.split()))
    return _PUNCTUATION.sub(r"\\\g<0>", joined)

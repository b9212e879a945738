"""The page's own browser components: a node editor, a route viewer and storage.

Each wrapper takes and gives plain data, and knows nothing of the rest of neatviz. Their JavaScript and CSS
are in `web/`, and need no build step or network.
"""

"""Play: a simulation replayed over the route or the chip. The page and the HTML exports share `web/`."""

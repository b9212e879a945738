"""MPK contracts and archives, which SiMa.ai's model compiler writes."""

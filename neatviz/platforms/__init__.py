"""Processors, memories, links and costs. A chip is one YAML file in this folder."""

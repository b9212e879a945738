"""What every other folder needs: errors, units, files, limits, validation and YAML."""

"""What every layer uses: errors, text, time, files, settings and where a project keeps things."""

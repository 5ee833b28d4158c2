"""Result in, Plotly figure out. Figures are plain dicts, which skips Plotly's slow validation."""

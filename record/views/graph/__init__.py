"""The dependence graph as SVG, DOT and Mermaid."""

"""Ways to settle one hole with no model. Each returns its proof."""

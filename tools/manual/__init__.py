"""Man pages and shell completion, made from the programs' own help and from docs/."""

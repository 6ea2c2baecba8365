"""The product's C++ sources, and the layers that docs/architecture.md describes."""

from tools.lab.server import ROOT

# From the bottom up.
LAYERS = ["base", "lease-db", "dataplane", "control", "tools"]
CONTROL_LEVELS = [{"sys", "http"}, {"config"}, {"formats"}, {"explain", "server"},
                  {"cluster", "services"}, {"api"}, {"daemon"}]


def sources():
    """The text of each file, by its path."""
    return {str(path.relative_to(ROOT)): path.read_text()
            for layer in LAYERS for path in (ROOT / layer).rglob("*")
            if path.suffix in (".h", ".cc", ".c")}

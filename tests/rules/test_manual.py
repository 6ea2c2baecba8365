"""The manual says what the code does."""

import re
import subprocess

from tools.lab.server import ROOT, program


def test_troubleshooting_lists_every_drop_reason_with_its_meaning():
    source = (ROOT / "dataplane/wire/drop.h").read_text()
    reasons = re.findall(r'\{Drop::\w+, "([^"]+)", "([^"]+)"\}', source)[1:]
    page = (ROOT / "docs/troubleshooting.md").read_text()
    assert len(reasons) > 30
    assert [name for name, meaning in reasons if f"| `{name}` | {meaning} |" not in page] == []


def test_readme_example_is_a_valid_configuration(tmp_path):
    example = re.search(r"```toml\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)
    (tmp_path / "fleet.toml").write_text(example[1])
    done = subprocess.run([program("leasectl"), "check", tmp_path / "fleet.toml"],
                          capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_links_between_pages_lead_somewhere():
    pages = [ROOT / "README.md", *ROOT.glob("docs/*.md")]
    links = [(page, target) for page in pages
             for target in re.findall(r"\]\((?!http)([^)#]+)[^)]*\)", page.read_text())]
    assert len(links) > 5
    assert [link for link in links if not (link[0].parent / link[1]).exists()] == []

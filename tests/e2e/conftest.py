import os
import shutil
import tempfile
from pathlib import Path

import pytest

from tests.e2e.network import Network
from tools.lab.cluster import Site
from tools.lab.net import Lab
from tools.lab.server import program

pytest.register_assert_rewrite("tests.e2e.helpers")


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item):
    """A failure comes with the end of each program's log, and each running server's counters."""
    report = (yield).get_result()
    network = (item.funcargs or {}).get("network")
    if report.failed and network:
        item.failed = True
        for log in sorted(network.directory.glob("*.log")):
            lines = log.read_text(errors="replace").splitlines()
            report.sections.append((str(log), "\n".join(lines[-25:])))
        for api in sorted(network.directory.glob("*/api.sock")):
            status = network.host.run("timeout", 5, program("leasectl"), "--socket", api, "status",
                                      check=False)
            report.sections.append((str(api), status.stdout + status.stderr))


@pytest.fixture
def network(request):
    """Its files are kept if the test fails."""
    if os.geteuid() != 0:
        pytest.skip("network namespaces need root")
    # Not tmp_path, which is too long for the name of a Unix socket.
    directory = Path(tempfile.mkdtemp(prefix="leasehold-test-"))
    with Lab(directory) as lab:
        yield Network(lab)
    if not hasattr(request.node, "failed"):
        shutil.rmtree(directory)


@pytest.fixture
def site(network):
    """With a running etcd of one member."""
    site = Site(network.lab)
    site.etcd.start()
    return site

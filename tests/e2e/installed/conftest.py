import pytest

from tests.e2e.installed.system import System


@pytest.fixture
def system(network):
    """With eth0 on the switch, and a copy of the package in ./build."""
    return System(network)


@pytest.fixture
def installed(system):
    system.sh("dpkg -i build/leasehold_*.deb")
    return system

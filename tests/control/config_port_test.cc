#include "tests/control/config_fixture.h"

namespace leasehold::config {
namespace {

std::string pci_port(const std::string& address) {
  return "[[port]]\ndriver = 'pci'\ninterface = '" + address + "'\n";
}

TEST(Config, PciAddressIsTakenInAnySpelling) {
  const auto address = [](const std::string& written) {
    return valid_config(v4_file + pci_port(written)).ports.at(1).interface;
  };
  EXPECT_EQ(address("3B:1F.7"), "0000:3b:1f.7");
  EXPECT_EQ(address("000A:3b:00.0"), "000a:3b:00.0");
  EXPECT_EQ(address("10000:01:00.0"), "10000:01:00.0");
  EXPECT_FALSE(valid_config(v4_file + pci_port("3b:00.0") + "checksum-offload = false")
                   .ports[1]
                   .checksum_offload);
}

TEST(ConfigErrors, PciPortNeedsAnAddressOfItsOwn) {
  for (const std::string wrong :
       {"eth0", "3b:00", "3b:20.0", "3b:00.8", "3g:00.0", "3b:00.0,x=1"}) {
    expect_one_error(v4_file + pci_port(wrong), 7, "not a PCI address");
  }
  expect_one_error(v4_file + pci_port("3B:00.0") + pci_port("0000:3b:00.0"), 8, "already used");
  expect_one_error(v4_file + "[[port]]\ninterface = '3b:00.0'", 6, R"(add driver = "pci")");
}

const std::string bond = v4_file + "[[port]]\ndriver = 'pci'\ninterface = ['3B:00.0', '3b:00.1']\n";

TEST(Config, ListOfPciAddressesIsABond) {
  const PortSpec port = valid_config(bond).ports.at(1);
  EXPECT_EQ(port.interface, "0000:3b:00.0+0000:3b:00.1");
  EXPECT_THAT(port.pci_addresses(), testing::ElementsAre("0000:3b:00.0", "0000:3b:00.1"));
  EXPECT_EQ(port.bond, BondMode::active_backup);
  for (const std::string lacp : {"lacp", "LACP", "802.3ad"})
    EXPECT_EQ(valid_config(bond + "bond = '" + lacp + "'").ports[1].bond, BondMode::lacp);
}

TEST(ConfigErrors, BondNeedsDevicesOfItsOwn) {
  const std::string pci = v4_file + "[[port]]\ndriver = 'pci'\n";
  expect_one_error(pci + "interface = []", 7, "names no device");
  expect_one_error(pci + "interface = ['3b:00.0', '0000:3b:00.0']", 7, "listed twice");
  expect_one_error(pci + "interface = '3b:00.0'\nbond = 'lacp'", 8, "two or more");
  expect_one_error(bond + "bond = 'round-robin'", 8, "active-backup");
  expect_one_error(bond + pci_port("3b:00.1"), 8, "already used");
  expect_one_error(v4_file + "[[port]]\ninterface = ['a', 'b']", 6, "for a bond");
  expect_one_error(v4_file + "[[port]]\ninterface = 'a'\nbond = 'lacp'", 7, "the kernel's bond");
}

TEST(Config, DevargsAreTakenAsPeopleWriteThem) {
  for (const std::string written :
       {"'a=1,b=[2,3]'", "' a = 1, b=[2, 3], '", "['a=1', 'b=[2,3]']"}) {
    EXPECT_EQ(valid_config(bond + "devargs = " + written).ports[1].devargs, "a=1,b=[2,3]");
  }
}

TEST(ConfigErrors, KeysOfOneDriverAreRefusedForOthers) {
  for (const std::string wrong : {"'a=1 b=2'", "'3b:00.0,a=1'", "'=1'", "{ a = 1 }"})
    expect_one_error(bond + "devargs = " + wrong, 8, "devargs");
  expect_one_error(v4_file + "[[port]]\ninterface = 'a'\ndevargs = 'a=1'", 7, "the pci driver");
  expect_one_error(v4_file + "[[port]]\ninterface = 'a'\nzero-copy = true", 7, "the af-xdp driver");
}

}  // namespace
}  // namespace leasehold::config

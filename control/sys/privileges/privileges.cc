#include "control/sys/privileges/privileges.h"

#include <fmt/core.h>
#include <grp.h>
#include <linux/capability.h>
#include <pwd.h>
#include <sys/fsuid.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <system_error>

#include "base/error.h"
#include "control/sys/privileges/every_thread.h"
#include "control/sys/privileges/ownership.h"
#include "dataplane/kernel/capabilities.h"

namespace leasehold::sys {
namespace {

// A VLAN may come at any time, and then needs packet sockets with long queues, and UDP port 67.
constexpr Capabilities for_new_interfaces =
    capability(CAP_NET_RAW) | capability(CAP_NET_ADMIN) | capability(CAP_NET_BIND_SERVICE);

// To open the port again when its interface returns, or for pci to map further memory.
Capabilities needed_by(Driver driver) {
  switch (driver) {
    case Driver::af_xdp: return capability(CAP_BPF) | capability(CAP_IPC_LOCK);
    case Driver::af_packet:
    case Driver::pci: return capability(CAP_IPC_LOCK);
    default: return 0;
  }
}

Capabilities needed_to_serve(std::span<const PortFacts> ports) {
  Capabilities needed = for_new_interfaces;
  for (const PortFacts& port : ports) needed |= needed_by(port.driver);
  // Root is expected to read a configuration file of anybody's, as under sudo.
  return geteuid() == 0 ? needed | capability(CAP_DAC_OVERRIDE) : needed;
}

[[noreturn]] void cannot_become(const std::string& user) {
  throw Error(fmt::format(
      "cannot become user {}: {}; start the server as root, or remove `user` from [server]", user,
      std::generic_category().message(errno)));
}

void restrict_every_thread(const std::function<bool()>& step) {
  try {
    on_every_thread(step);
  } catch (const Error& failure) {
    throw Error(fmt::format("cannot give up privileges: {}", failure.what()));
  }
}

}  // namespace

Privileges::Privileges(const std::string& user) {
  if (user.empty()) return;
  const passwd* entry = getpwnam(user.c_str());
  if (entry == nullptr) {
    throw Error(fmt::format(
        "there is no user {0}; make one with `useradd --system {0}`, or change `user` in [server]",
        user));
  }
  if (entry->pw_uid == geteuid()) return;
  account_ = {user, entry->pw_uid, entry->pw_gid};
  prctl(PR_GET_PDEATHSIG, &death_signal_);
  // For hooks, which would look for their settings in root's home.
  setenv("HOME", entry->pw_dir, 1);
  for (const char* variable : {"USER", "LOGNAME"}) setenv(variable, user.c_str(), 1);
  if (initgroups(user.c_str(), account_->group) != 0) cannot_become(user);
}

Privileges Privileges::for_command(const std::string& data_dir, const std::string& user) {
  const bool is_root = geteuid() == 0;
  Privileges privileges(is_root ? user : "");
  struct stat status{};
  if (is_root && user.empty() && stat(data_dir.c_str(), &status) == 0 && status.st_uid != 0)
    privileges.account_ = {std::to_string(status.st_uid), status.st_uid, status.st_gid};
  return privileges;
}

// It may still pass through directories that are closed to the user.
Privileges::FileAccess::FileAccess(const std::optional<Account>& account) {
  if (!account) return;
  setfsgid(account->group);
  setfsuid(account->user);
  put_into_effect(capability(CAP_DAC_READ_SEARCH));
}

Privileges::FileAccess::~FileAccess() {
  setfsuid(geteuid());
  setfsgid(getegid());
}

void Privileges::give_directory(const std::string& path) const {
  if (account_) give_data_directory(path, account_->user);
}

void Privileges::drop(const std::string& api_socket, std::span<const PortFacts> ports) const {
  restrict_every_thread(forbid_new_privileges);
  if (account_) {
    give_socket(api_socket, account_->user);
    for (const PortFacts& port : ports) {
      for (const std::string& socket : port.socket_files) give_socket(socket, account_->user);
    }
    become_user();
  }
  restrict_every_thread([kept = needed_to_serve(ports)] { return keep_only(kept); });
}

// The C library takes every thread along.
void Privileges::become_user() const {
  const auto& [name, user, group] = *account_;
  restrict_every_thread([] { return prctl(PR_SET_KEEPCAPS, 1L, 0L, 0L, 0L) == 0; });
  if (setresgid(group, group, group) != 0 || setresuid(user, user, user) != 0) cannot_become(name);
  prctl(PR_SET_PDEATHSIG, long{death_signal_});
}

}  // namespace leasehold::sys

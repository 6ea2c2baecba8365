#pragma once

#include <sys/types.h>

#include <optional>
#include <span>

#include "dataplane/ports/port_facts.h"

namespace leasehold::sys {

// What the server may do: at first all that it was started with, and after drop() only what
// serving takes. Every call throws Error.
class Privileges {
 public:
  // `user` is the account to become; empty for none. The process joins its groups at once.
  explicit Privileges(const std::string& user);
  // For a command that writes a stopped server's store. Root does so as the configured user, or
  // else as the directory's owner, who is the user that a service manager runs the server as.
  static Privileges for_command(const std::string& data_dir, const std::string& user);

  // Gives the directory to the user, and calls `open` with that user's right to write. Root would
  // write through any link that the user had left there.
  auto in_data_directory(const std::string& path, const auto& open) const {
    give_directory(path);
    const FileAccess as_user(account_);
    return open();
  }

  // Gives the API's socket and those of the ports to the user, and becomes that user. Every thread
  // is left with the capabilities that these ports need, and no way to gain another.
  void drop(const std::string& api_socket, std::span<const PortFacts> ports) const;

 private:
  struct Account {
    std::string name;
    uid_t user;
    gid_t group;
  };

  // While this lives, its thread writes files as the account, if there is one.
  class FileAccess {
   public:
    explicit FileAccess(const std::optional<Account>& account);
    FileAccess(const FileAccess&) = delete;
    ~FileAccess();
  };

  void give_directory(const std::string& path) const;
  void become_user() const;

  std::optional<Account> account_;  // none if the process stays who it is
  int death_signal_ = 0;            // for the parent's death; any change of user clears it
};

}  // namespace leasehold::sys

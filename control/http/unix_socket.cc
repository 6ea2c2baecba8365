#include "control/http/unix_socket.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <pwd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <array>
#include <filesystem>
#include <fstream>
#include <optional>

#include "base/error.h"

namespace leasehold::http {
namespace {

namespace fs = std::filesystem;

sockaddr_un address_of(const std::string& path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  if (path.empty() || path.size() >= sizeof address.sun_path) {
    throw Error(fmt::format("{}: a socket's path must have 1 to {} bytes; choose another", path,
                            sizeof address.sun_path - 1));
  }
  path.copy(address.sun_path, path.size());
  return address;
}

Descriptor new_socket() { return Descriptor(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)); }

// Returns 0 or an errno.
int try_connect(const Descriptor& socket, const std::string& path) {
  const sockaddr_un address = address_of(path);
  const timeval timeout{.tv_sec = 5};  // for a server whose queue is full
  setsockopt(socket.get(), SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout);
  const auto* generic = reinterpret_cast<const sockaddr*>(&address);
  return connect(socket.get(), generic, sizeof address) == 0 ? 0 : errno;
}

std::string explain_connect(int code) {
  switch (code) {
    case ENOENT: return "no such socket; start leasehold, or name its socket with --socket";
    case ECONNREFUSED: return "no server listens on it; start leasehold, or see why it stopped";
    case EACCES: return "permission denied; run as root or as a member of the socket's group";
    case EAGAIN: return "the server accepts no connections; see whether it is stopped or stuck";
    default: return std::generic_category().message(code);
  }
}

[[noreturn]] void fail_to_listen(const std::string& path, int code) {
  throw Error(fmt::format("{}: cannot listen: {}; set socket to a path that this user may create",
                          path, std::generic_category().message(code)));
}

void remove_if_stale(const std::string& path) {
  struct stat status{};
  if (lstat(path.c_str(), &status) != 0) return;
  if (!S_ISSOCK(status.st_mode)) {
    throw Error(path +
                ": this exists and is not a socket; remove it, or set socket to another path");
  }
  const int code = try_connect(new_socket(), path);
  if (code == 0 || code == EAGAIN) {
    throw Error(path + ": another server listens here; stop it, or set socket to another path");
  }
  if (code != ECONNREFUSED) fail_to_listen(path, code);
  if (unlink(path.c_str()) != 0) fail_to_listen(path, errno);
}

std::string user_name(uid_t user) {
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 4096> strings;
  getpwuid_r(user, &entry, strings.data(), strings.size(), &found);
  return found != nullptr ? found->pw_name : fmt::format("uid {}", user);
}

// The kernel keeps it across sudo and su. A service has none.
std::optional<uid_t> login_user_of(pid_t process) {
  constexpr auto unset = static_cast<uid_t>(-1);
  uid_t user = unset;
  std::ifstream file(fmt::format("/proc/{}/loginuid", process));
  if (!(file >> user) || user == unset) return std::nullopt;
  return user;
}

}  // namespace

std::string peer_name(const Descriptor& socket) {
  const auto peer = socket_option<ucred>(socket.get(), SOL_SOCKET, SO_PEERCRED);
  const uid_t login = login_user_of(peer.pid).value_or(peer.uid);
  if (login == peer.uid) return user_name(peer.uid);
  return fmt::format("{} as {}", user_name(login), user_name(peer.uid));
}

Descriptor connect_unix(const std::string& path) {
  Descriptor socket = new_socket();
  const int code = try_connect(socket, path);
  if (code != 0) throw Error(fmt::format("{}: {}", path, explain_connect(code)));
  return socket;
}

UnixListener::UnixListener(std::string path) : path_(std::move(path)), socket_(new_socket()) {
  const sockaddr_un address = address_of(path_);
  std::error_code error;
  fs::create_directories(fs::absolute(path_).parent_path(), error);
  if (error) fail_to_listen(path_, error.value());
  remove_if_stale(path_);
  // Nobody can connect before listen(), so the mode is right from the first connection on.
  if (bind(socket_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      fchmodat(AT_FDCWD, path_.c_str(), 0660, AT_SYMLINK_NOFOLLOW) != 0 ||
      listen(socket_.get(), SOMAXCONN) != 0) {
    fail_to_listen(path_, errno);
  }
}

UnixListener::~UnixListener() { unlink(path_.c_str()); }

}  // namespace leasehold::http

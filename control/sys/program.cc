#include "control/sys/program.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <future>
#include <system_error>

#include "base/bytes.h"
#include "base/descriptor.h"
#include "dataplane/kernel/capabilities.h"

namespace leasehold::sys {
namespace {

using Time = std::chrono::steady_clock;

constexpr size_t kept_error_bytes = 400;
constexpr int look_interval_ms = 50;

[[noreturn]] void cannot_run(const Program& program, int error) {
  throw Error(fmt::format("cannot run {}: {}", program.arguments.front(),
                          std::generic_category().message(error)));
}

std::vector<std::string> environment_with(const std::map<std::string, std::string>& variables) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    if (!variables.contains(text.substr(0, text.find('=')))) entries.push_back(text);
  }
  for (const auto& [name, value] : variables) entries.push_back(fmt::format("{}={}", name, value));
  return entries;
}

std::vector<char*> pointers_to(std::vector<std::string>& texts) {
  std::vector<char*> pointers;
  pointers.reserve(texts.size() + 1);
  for (std::string& text : texts) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

// A file rather than a pipe, so that a program which never reads it blocks nothing.
Descriptor input_of(const Program& program) {
  Descriptor file(memfd_create("event", MFD_CLOEXEC));
  const std::string& text = program.input;
  if (!file || pwrite(file.get(), text.data(), text.size(), 0) != std::ssize(text))
    cannot_run(program, errno);
  return file;
}

// The server blocks some signals and ignores others, and DPDK leaves descriptors open across exec.
pid_t spawn(const Program& program, const Descriptor& input, const Descriptor& errors) {
  std::vector<std::string> arguments = program.arguments;
  std::vector<std::string> environment = environment_with(program.variables);

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, input.get(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&files, errors.get(), STDERR_FILENO);
  posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETPGROUP);

  pid_t pid = 0;
  const int error = posix_spawnp(&pid, arguments.front().c_str(), &files, &attributes,
                                 pointers_to(arguments).data(), pointers_to(environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0) cannot_run(program, error);
  return pid;
}

// A thread's capabilities are its own, so one is started just to give them up.
pid_t spawn_unprivileged(const Program& program, const Descriptor& input,
                         const Descriptor& errors) {
  const auto renounce_and_spawn = [&] {
    if (!forbid_new_privileges() || !keep_only({})) cannot_run(program, errno);
    return spawn(program, input, errors);
  };
  return std::async(std::launch::async, renounce_and_spawn).get();
}

class Child {
 public:
  explicit Child(const Program& program) {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) cannot_run(program, errno);
    errors_ = Descriptor(ends[0]);
    const Descriptor childs_end(ends[1]);
    fcntl(errors_.get(), F_SETFL, O_NONBLOCK);
    pid_ = spawn_unprivileged(program, input_of(program), childs_end);
    exit_notice_ = Descriptor(static_cast<int>(syscall(SYS_pidfd_open, pid_, 0)));
  }

  ~Child() {
    if (is_reaped_) return;
    kill(-pid_, SIGKILL);
    kill(pid_, SIGKILL);  // it may have left the group
    waitpid(pid_, nullptr, 0);
  }

  // Waits a moment at most. Returns the wait status once there is one.
  std::optional<int> look() {
    std::array watched{pollfd{.fd = errors_.get(), .events = POLLIN},
                       pollfd{.fd = exit_notice_.get(), .events = POLLIN}};
    poll(watched.data(), watched.size(), look_interval_ms);
    int status = 0;
    const pid_t ended = waitpid(pid_, &status, WNOHANG);
    is_reaped_ = ended != 0;
    if (ended < 0)
      throw Error("its exit status is lost; do not start the server with SIGCHLD ignored");
    read_errors();
    return is_reaped_ ? std::optional(status) : std::nullopt;
  }

  // The end of its standard error as one printable line, after a colon.
  std::string last_words() const {
    std::string words = tail_.substr(0, tail_.find_last_not_of(" \r\n") + 1);
    std::ranges::replace(words, '\n', ' ');
    return words.empty() ? "" : ": " + to_printable(bytes_of(words));
  }

 private:
  void read_errors() {
    std::array<char, 65536> bytes;  // all that a pipe holds
    const ssize_t size = read(errors_.get(), bytes.data(), bytes.size());
    if (size == 0) errors_ = Descriptor();
    if (size <= 0) return;
    tail_.append(bytes.data(), size);
    tail_.erase(0, tail_.size() - std::min(tail_.size(), kept_error_bytes));
  }

  pid_t pid_ = 0;
  bool is_reaped_ = false;
  Descriptor errors_;
  Descriptor exit_notice_;
  std::string tail_;
};

std::string ending_of(int status) {
  return WIFEXITED(status) ? fmt::format("exited with status {}", WEXITSTATUS(status))
                           : fmt::format("died of signal {}", WTERMSIG(status));
}

}  // namespace

void Program::run(std::chrono::seconds timeout, const std::stop_token& stop) const {
  Child child(*this);
  std::optional<int> status;
  for (auto deadline = Time::now() + timeout; !status && Time::now() < deadline;) {
    status = child.look();
    if (stop.stop_requested()) deadline = std::min(deadline, Time::now() + stop_grace);
  }
  if (status == 0) return;
  const std::string ending =
      status ? ending_of(*status) : fmt::format("timed out after {} s", timeout.count());
  const std::string text = fmt::format("{} {}{}", arguments.front(), ending, child.last_words());
  if (status && WIFEXITED(*status)) throw BadStatus(text);
  throw Error(text);
}

}  // namespace leasehold::sys

#pragma once

#include <sys/socket.h>
#include <unistd.h>

#include <utility>

namespace leasehold {

// Owns a file descriptor. A negative one, as a failed call returns, stands for "none".
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (number_ >= 0) close(number_);
  }

  int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }

 private:
  int number_;
};

template <class T>
bool set_option(const Descriptor& socket, int level, int name, const T& value) {
  return setsockopt(socket.get(), level, name, &value, sizeof value) == 0;
}

// Zero if it cannot be read, as of what is not a socket.
template <class T>
T socket_option(int socket, int level, int name) {
  T value{};
  socklen_t size = sizeof value;
  getsockopt(socket, level, name, &value, &size);
  return value;
}

}  // namespace leasehold

#include "dataplane/runtime/idle_watch.h"

#include <sys/epoll.h>

namespace leasehold {

// A frame that has come since the poll makes the descriptor readable at once, so none is missed.
void IdleWatch::note_poll(bool had_frames) {
  constexpr std::chrono::milliseconds quiet_spell{1};
  if (had_frames) {
    idle_from_ = {};
  } else if (idle_from_ == Time::time_point()) {
    idle_from_ = Time::now() + quiet_spell;
  } else if (Time::now() > idle_from_) {
    is_idle_ = true;
    epoll_event event = {.events = EPOLLIN | EPOLLONESHOT, .data = {.ptr = cookie_}};
    epoll_ctl(epoll_, EPOLL_CTL_MOD, descriptor_, &event);
  }
}

}  // namespace leasehold

#include "control/services/neighbours/listener.h"

#include <linux/if_ether.h>
#include <poll.h>
#include <pthread.h>
#include <sys/eventfd.h>

#include "control/services/neighbours/filters.h"
#include "dataplane/kernel/failure.h"

namespace leasehold::services {
namespace {

// A round reads a bounded number of packets and then rests, which bounds what a flood can cost.
// The kernel drops what its queues cannot hold meanwhile.
constexpr size_t answers_per_round = 256;
constexpr size_t chatter_per_round = 128;
constexpr auto pause_between_reads = std::chrono::milliseconds(5);

Descriptor open_socket(const Interface& interface, NeighbourTraffic traffic) {
  Descriptor socket = sys::open_packet_listener(interface, neighbour_filter(traffic));
  sys::enlarge_queue(socket, traffic == NeighbourTraffic::answers ? 4 << 20 : 1 << 20);
  return socket;
}

}  // namespace

NeighbourListener::NeighbourListener(SocketProber& prober, Callback seen, Callback answered)
    : pinger4_(prober.pinger(Family::v4)),
      pinger6_(prober.pinger(Family::v6)),
      seen_(std::move(seen)),
      answered_(std::move(answered)),
      stop_(eventfd(0, EFD_CLOEXEC)) {
  if (!stop_) fail("cannot listen for ARP and neighbour discovery", errno);
  thread_ = std::jthread([this] { run(); });
}

NeighbourListener::~NeighbourListener() { eventfd_write(stop_.get(), 1); }

void NeighbourListener::follow(const Network& network) {
  const std::scoped_lock lock(mutex_);
  network_ = network;
  sockets_.follow(network, [this](const Interface& interface) {
    return std::array{answers_.add(open_socket(interface, NeighbourTraffic::answers)),
                      chatter_.add(open_socket(interface, NeighbourTraffic::chatter))};
  });
}

void NeighbourListener::run() {
  pthread_setname_np(pthread_self(), "listen");
  while (wait()) {
    read_echoes(pinger4_);
    read_echoes(pinger6_);
    for (const auto [address, mac] : read_claims(answers_, answers_per_round))
      answered_(address, mac);
    for (const auto [address, mac] : read_claims(chatter_, chatter_per_round)) seen_(address, mac);
    std::this_thread::sleep_for(pause_between_reads);
  }
}

// False when it is time to stop.
bool NeighbourListener::wait() const {
  std::array<pollfd, 5> watched = {{{stop_.get(), POLLIN},
                                    {answers_.descriptor(), POLLIN},
                                    {chatter_.descriptor(), POLLIN},
                                    {pinger4_.socket().get(), POLLIN},
                                    {pinger6_.socket().get(), POLLIN}}};
  poll(watched.data(), watched.size(), -1);
  return watched[0].revents == 0;
}

// A frame from each interface in turn, so that a flood on one does not deafen us to the others.
std::vector<Claim> NeighbourListener::read_claims(const sys::SocketSet& sockets,
                                                  size_t most_frames) {
  const std::scoped_lock lock(mutex_);
  std::vector<Claim> claims;
  std::array<uint8_t, ETH_FRAME_LEN> frame{};
  for (size_t frames = 0; frames < most_frames;) {
    const std::vector<int> ready = sockets.ready();
    if (ready.empty()) break;
    frames += ready.size();
    for (const int socket : ready) {
      const ssize_t size = recv(socket, frame.data(), frame.size(), 0);
      const auto claim = read_claim(Bytes(frame).first(std::max<ssize_t>(size, 0)));
      if (claim && is_foreign(*claim)) claims.push_back(*claim);
    }
  }
  return claims;
}

void NeighbourListener::read_echoes(const Pinger& pinger) const {
  for (size_t count = 0; count < answers_per_round; ++count) {
    const std::optional<Address> address = pinger.receive();
    if (!address) return;
    answered_(*address, Mac());
  }
}

// Our own frames come back where two ports share a wire. No pool has link-local addresses.
bool NeighbourListener::is_foreign(const Claim& claim) const {
  return !claim.address.is_link_local() &&
         !std::ranges::binary_search(network_.own_addresses, claim.address);
}

}  // namespace leasehold::services

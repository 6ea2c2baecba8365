advertising = declare_dependency(
  dependencies: [core, network],
  link_with: static_library('advertising', 'advertisement.cc', 'advertiser.cc', 'router_socket.cc',
    dependencies: [core, network]))

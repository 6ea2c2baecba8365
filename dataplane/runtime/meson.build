# <linux/bpf.h> needs the host's <asm/types.h>, which Debian keeps in a directory by architecture.
multiarch = run_command('g++', '-print-multiarch', check: true).stdout().strip()
xdp_object = custom_target(
  input: 'drivers/xdp_filter.bpf.c', output: 'xdp_filter.o',
  depend_files: '../ports/dhcp_filter.h',
  command: [find_program('clang-19', 'clang'), '-target', 'bpf', '-O2', '-g', '-Wall', '-Werror',
    '-I', meson.project_source_root(), '-idirafter', '/usr/include' / multiarch,
    '-ffile-prefix-map=@0@=.'.format(meson.project_source_root()), '-fdebug-compilation-dir=.',
    '-c', '@INPUT@', '-o', '@OUTPUT@'])
embed = find_program('drivers/embed')
xdp_bytes = custom_target(
  input: xdp_object, output: 'xdp_filter.inc', capture: true,
  command: [embed, '@INPUT@'])

# DPDK's flags set the instruction set and force a header in, so they stay inside this library.
dpdk = [
  dependency('libdpdk', include_type: 'system'),
  cxx.find_library('rte_net_bond'),
  cxx.find_library('rte_net_ring'),
]
runtime_sources = files(
  'buffer_pool.cc',
  'device.cc',
  'eal.cc',
  'heartbeat.cc',
  'idle_watch.cc',
  'port.cc',
  'port_slot.cc',
  'queue_pair.cc',
  'runtime.cc',
  'rx_interrupt_thread.cc',
  'shared_interface.cc',
  'worker.cc',
  'drivers/af_packet.cc',
  'drivers/af_xdp.cc',
  'drivers/bond.cc',
  'drivers/hardware_port.cc',
  'drivers/memif.cc',
  'drivers/memif_relay.cc',
  'drivers/pci.cc',
  'drivers/probed_device.cc',
  'drivers/rings.cc',
  'drivers/tap.cc',
  'drivers/xdp_filter.cc',
)
runtime = declare_dependency(
  dependencies: [dataplane, kernel, ports, threads],
  link_with: static_library('runtime', runtime_sources, xdp_bytes,
    dependencies: [dataplane, kernel, ports, threads, dpdk, dependency('libbpf')],
    override_options: hot))

# LMDB calls pwrite(), which the large-file macro would rename here.
shared_module('hold_sync', 'hold_sync.cc', cpp_args: '-U_FILE_OFFSET_BITS', name_prefix: '')
shared_module('reset_device', 'reset_device.cc', name_prefix: '',
  dependencies: dpdk[0].partial_dependency(compile_args: true, includes: true))

# LMDB calls pwrite(), which the large-file macro would rename here.
shared_module('hold_sync', 'hold_sync.cc', cpp_args: '-U_FILE_OFFSET_BITS', name_prefix: '')

subdir('micro')
subdir('fleet')

# LMDB calls pwrite(), which the large-file macro would rename here.
shared_module('slow_disk', 'slow_disk.cc', cpp_args: '-U_FILE_OFFSET_BITS', name_prefix: '')

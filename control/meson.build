subdir('config')
subdir('network')

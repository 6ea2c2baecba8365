subdir('api')
subdir('config')
subdir('network')

subdir('micro')
subdir('fleet')

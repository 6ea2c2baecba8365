subdir('micro')

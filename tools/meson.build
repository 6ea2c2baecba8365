subdir('import')
subdir('leasectl')
subdir('leasestorm')

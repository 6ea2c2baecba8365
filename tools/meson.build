subdir('leasectl')
subdir('leasestorm')

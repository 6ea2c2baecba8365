subdir('leasestorm')

subdir('leasectl')
subdir('leasestorm')
if get_option('tests') or get_option('benchmarks')
  executable('tap_nic', 'lab/tap_nic.cc', dependencies: values)
endif

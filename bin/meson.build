# Meson puts a program beside the file that declares it, so this one gathers them in build/bin/.
executables = []
# The tests start these thousands of times, and relocating UBSan's tables takes a third of a start.
link_args = get_option('b_sanitize') == 'address,undefined' ? ['-no-pie'] : []
foreach name, program : programs
  executables += executable(name, program['sources'], dependencies: program['dependencies'],
    link_args: link_args, override_options: program['options'], install: true)
endforeach

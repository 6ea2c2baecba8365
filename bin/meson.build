# Meson puts a program beside the file that declares it, so this one gathers them in build/bin/.
executables = []
foreach name, program : programs
  executables += executable(name, program['sources'], dependencies: program['dependencies'],
    override_options: program['options'], install: true)
endforeach

# Meson puts a program beside the file that declares it, so this one gathers them in build/bin/.
foreach name, program : programs
  executable(name, program['sources'], dependencies: program['dependencies'], install: true)
endforeach

# All that is installed beside the programs, by `meson install` and by the Debian package alike.
shared = get_option('datadir') / 'leasehold'
manual = get_option('datadir') / 'doc/leasehold'

install_subdir('examples', install_dir: shared)
install_subdir('hooks', install_dir: shared, exclude_directories: '__pycache__')
install_subdir('prometheus', install_dir: shared)
install_data('../README.md', '../SECURITY.md', '../CONTRIBUTING.md', '../LICENSE',
  install_dir: manual)
install_subdir('../docs', install_dir: manual)

configure_file(input: 'systemd/leasehold.service.in', output: 'leasehold.service',
  configuration: {'bindir': get_option('prefix') / get_option('bindir')},
  install_dir: 'lib/systemd/system')
install_data('systemd/sysusers.conf', rename: 'leasehold.conf', install_dir: 'lib/sysusers.d')

# This runs the programs, so a build that is only for testing them leaves it out.
if get_option('b_sanitize') == 'none' and not get_option('fuzzers')
  man = get_option('mandir')
  completions = get_option('datadir') / 'bash-completion/completions'
  custom_target('man-pages',
    output: ['leasehold.8', 'leasectl.1', 'leasestorm.1', 'leasehold.toml.5',
      'leasehold', 'leasectl', 'leasestorm'],
    install_dir: [man / 'man8', man / 'man1', man / 'man1', man / 'man5',
      completions, completions, completions],
    install: true,
    command: [find_program('python3'), '-B', '-m', 'tools.manual',
      '@OUTDIR@', meson.project_version(), get_option('prefix') / manual / 'docs', executables],
    env: {'PYTHONPATH': meson.project_source_root()},
    depend_files: files(
      '../docs/configuration.md', '../docs/leasestorm.md', '../docs/options.md',
      '../docs/service.md', '../tools/manual/__main__.py', '../tools/manual/completion.py',
      '../tools/manual/pages.py', '../tools/manual/roff.py', '../tools/manual/usage.py'))
endif

page_files = custom_target(
  input: [
    'api.js',
    'activity.js',
    'dom.js',
    'format.js',
    'icon.svg',
    'index.html',
    'main.js',
    'page.css',
    'pools.js',
    'rates.js',
    'search.js',
    'state.js',
    'subject.js',
    'timeline.js',
  ],
  output: 'page_files.inc', capture: true, command: [find_program('bundle'), '@INPUT@'])
page = declare_dependency(
  dependencies: http,
  link_with: static_library('page', 'page_routes.cc', page_files, dependencies: http))

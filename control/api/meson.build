http_dependencies = [values, boost, json, threads]
http = declare_dependency(
  dependencies: http_dependencies,
  link_with: static_library('http',
    'client.cc',
    'connection.cc',
    'framing.cc',
    'http.cc',
    'json.cc',
    'router.cc',
    'server.cc',
    'unix_socket.cc',
    dependencies: http_dependencies))

api = declare_dependency(
  dependencies: [http, store],
  link_with: static_library('api', 'leases_route.cc', dependencies: [http, store]))

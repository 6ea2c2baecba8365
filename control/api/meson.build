http_dependencies = [values, boost, json, threads, dependency('openssl', version: '>= 3')]
http = declare_dependency(
  dependencies: http_dependencies,
  link_with: static_library('http',
    'body_budget.cc',
    'browsers.cc',
    'client.cc',
    'connection.cc',
    'endpoint.cc',
    'framing.cc',
    'http.cc',
    'json.cc',
    'router.cc',
    'server.cc',
    'tcp_socket.cc',
    'tls.cc',
    'token.cc',
    'unix_socket.cc',
    dependencies: http_dependencies))

openapi = custom_target(
  input: '../../docs/openapi.json', output: 'openapi.inc', capture: true,
  command: [embed, '@INPUT@'])
api = declare_dependency(
  dependencies: [http, store],
  link_with: static_library('api', 'description.cc', 'lease_json.cc', 'leases_route.cc', openapi,
    dependencies: [http, store]))

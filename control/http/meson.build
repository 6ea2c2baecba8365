http_sources = files(
  'access.cc',
  'body_budget.cc',
  'client.cc',
  'connection.cc',
  'endpoint.cc',
  'framing.cc',
  'json.cc',
  'message.cc',
  'router.cc',
  'server.cc',
  'tcp_socket.cc',
  'tls.cc',
  'unix_socket.cc',
)
http = declare_dependency(
  dependencies: [base, threads],
  link_with: static_library('http', http_sources,
    dependencies: [base, threads, boost, dependency('openssl', version: '>= 3'),
      dependency('libcurl', version: '>= 7.87')],
    override_options: cold))

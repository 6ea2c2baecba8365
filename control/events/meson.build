events = declare_dependency(
  dependencies: [core, api],
  link_with: static_library('events',
    'consumer.cc',
    'cursor.cc',
    'event_json.cc',
    'events_route.cc',
    'exec_sink.cc',
    'feed.cc',
    'notifier.cc',
    'program.cc',
    'sink.cc',
    'webhook_sink.cc',
    dependencies: [core, api, privileges]))

rehearsal = declare_dependency(
  dependencies: config,
  link_with: static_library('rehearsal',
    'decoded.cc', 'explain_reply.cc', 'explanation.cc', 'made_up_request.cc', 'rehearsal.cc', 'shadow.cc',
    dependencies: [config, fmt]))

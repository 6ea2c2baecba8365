"""A server that refuses to start."""

from tools.lab.server import SANITIZER_REPORT, program


def refusal(server, *prefix):
    done = server.namespace.run(*prefix, program("leasehold"), "--config", server.config_file,
                                check=False)
    assert done.returncode == 1, done.stderr
    assert not SANITIZER_REPORT.search(done.stderr)
    return done.stderr

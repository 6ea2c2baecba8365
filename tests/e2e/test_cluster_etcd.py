"""A cluster and its etcd: endpoints, TLS, login, quota and outages."""

import json
import os
import random
import signal
import sys

import pytest

from tests.e2e.helpers.cluster import CHECKPOINT, await_compaction, complaint, other_warnings
from tests.e2e.helpers.lifecycle import refusal
from tests.e2e.helpers.privileges import AS_NOBODY, start
from tests.e2e.network import rack, site_probe
from tests.e2e.probe import ACK, DISCOVER, OFFER, REQUEST, mac
from tools.lab.cluster import Site
from tools.lab.etcd import CONDA_FORGE_ETCD
from tools.lab.net import wait_until

# An offer that waited for a probe would pass for a refusal to offer.
UNPROBED = rack(0, "probe = false")


def await_warning(node, words):
    """`status` fails, and says why."""
    def is_shown():
        done = node.leasectl("status")
        return done.returncode == 1 and words in done.stdout

    wait_until(is_shown, f"the warning {words!r}")


def use_members(node, urls):
    lines = node.config_file.read_text().splitlines()
    node.config_file.write_text("\n".join(
        f"etcd = {json.dumps(urls)}" if line.startswith("etcd =") else line for line in lines))


def test_without_a_quorum_or_a_grace_nobody_is_answered_until_etcd_is_back(site):
    first, second = (site.node(UNPROBED, settings='grace = "off"') for _ in range(2))
    member = site.etcd.members[0]
    member.namespace.run("nft", "add table inet lab; add chain inet lab in { type filter hook "
                         "input priority 0; }; add rule inet lab in tcp dport 1 drop")
    silent, refusing = (f"http://{member.address}:{port}" for port in (1, 2))
    for node in (first, second):
        use_members(node, [silent, refusing, *site.etcd.urls()])
        node.start()
    probe = site_probe(site)
    kept = probe.acquire(mac(1))
    site.await_copies(first)
    offer = probe.discover(mac(2))

    member.process.send_signal(signal.SIGSTOP)
    # On a busy machine, some of its threads run on for a moment.
    os.waitid(os.P_PID, member.process.pid, os.WSTOPPED | os.WNOWAIT)
    probe.send(REQUEST, offer.mac, offer)
    for node in (first, second):
        await_warning(node, "no grace left")
        await_warning(node, site.etcd.urls()[0])
        assert "no active server" in complaint(node, "host", "add", "a", "--mac", mac(9))
        assert list(node.leases()) == [kept.address]
    asked = [probe.send(DISCOVER, mac(3)), probe.send_in("rebinding", kept)]
    assert not probe.heard(ACK, offer.xid, wait_s=0.5)
    assert not probe.heard(OFFER, asked[0]) and not probe.heard(ACK, asked[1])

    member.process.send_signal(signal.SIGCONT)
    assert probe.acquire(mac(3)).address != kept.address
    assert site.active().leases()[kept.address]["mac"] == mac(1)
    for node in (first, second):
        wait_until(lambda: '"warnings": []' in node.leasectl("--json", "status").stdout, "calm")


def test_etcd_over_its_quota_is_named_and_mended_as_the_manual_says(network):
    site = Site(network.lab)
    site.etcd.flags = ["--quota-backend-bytes", 1_000_000]
    etcd = site.etcd.start()
    nodes = site.start(UNPROBED, UNPROBED)
    probe = site_probe(site)
    kept = probe.acquire(mac(1)).address
    site.await_graces()

    wait_until(lambda: etcd.etcdctl("put", "filler", "x" * 100_000, check=False).returncode,
               "etcd to be full")
    for node in nodes:
        await_warning(node, "etcd is over its quota")
        await_warning(node, "is in its grace")
    assert probe.acquire(mac(1)).address == kept
    logs = [node.process.output() for node in nodes]
    assert not probe.heard(OFFER, probe.send(DISCOVER, mac(2)), wait_s=0.5)

    etcd.etcdctl("del", "filler")
    etcd.etcdctl("compact", "--physical", etcd.revision())
    etcd.etcdctl("defrag", "--cluster")
    for node, log in zip(nodes, logs):
        assert node.role() == "no-quorum"
        assert node.process.output().count("\n") <= log.count("\n") + 2
    etcd.etcdctl("alarm", "disarm")
    granted = probe.acquire(mac(2)).address
    assert list(site.active().leases()) == [kept, granted]


def refuse_compaction(etcd):
    """The URL of a proxy that refuses it as etcd 3.6.14 does, which no package here has yet."""
    member = etcd.members[0]
    member.namespace.spawn(sys.executable, "-uc", f"""if True:
        import http.client, http.server
        class Handler(http.server.BaseHTTPRequestHandler):
            def do_POST(self):
                asked = self.rfile.read(int(self.headers["content-length"]))
                status, body = 403, b'{{"code":7, "message":"etcdserver: permission denied"}}'
                if self.path != "/v3/kv/compaction":
                    etcd = http.client.HTTPConnection("{member.address}", 2379)
                    etcd.request("POST", self.path, asked)
                    answer = etcd.getresponse()
                    status, body = answer.status, answer.read()
                self.send_response(status)
                self.send_header("content-length", len(body))
                self.end_headers()
                self.wfile.write(body)
        server = http.server.ThreadingHTTPServer(("{member.address}", 8000), Handler)
        print("ready")
        server.serve_forever()""").wait_for("ready")
    return f"http://{member.address}:8000"


def outgrow_the_log(site, node, times):
    """Each time makes a checkpoint, if `log-size` is 64KiB."""
    for _ in range(times):
        before = site.etcd.etcdctl("get", CHECKPOINT).stdout
        with node.config_file.open("a") as file:
            file.write(f"# {random.Random(before).randbytes(40_000).hex()}\n")
        node.ctl("apply", node.config_file)
        wait_until(lambda: site.etcd.etcdctl("get", CHECKPOINT).stdout != before, "a checkpoint")


@pytest.mark.skipif(not CONDA_FORGE_ETCD.exists(), reason="tools/install found no micromamba")
def test_history_that_only_root_may_compact_is_warned_of_until_etcd_compacts_it(network):
    site = Site(network.lab)
    site.etcd.program = CONDA_FORGE_ETCD
    site.etcd.start()
    node = site.node(UNPROBED, settings='log-size = "64KiB"')
    use_members(node, [refuse_compaction(site.etcd)])
    node.start()
    outgrow_the_log(site, node, 1)
    node.process.wait_for("etcd lets only root compact")
    assert not other_warnings(node)
    outgrow_the_log(site, node, 1)
    warning, = wait_until(lambda: other_warnings(node), "a warning")
    assert "--auto-compaction-retention=1m" in warning

    node.stop()
    site.etcd.kill()
    site.etcd.flags = ["--auto-compaction-retention=1s"]
    site.etcd.start()
    await_compaction(site.etcd)
    node.start()
    outgrow_the_log(site, node, 3)
    assert site_probe(site).acquire(mac(1))
    assert "history grows" not in node.process.output()


def test_server_that_is_no_etcd_is_named_and_harms_nothing(site):
    answers = [(404, "Not Found"), (200, "[]"), (200, '{"ID": 1, "header": 1, "result": 1}'),
               (500, '{"error": {"code": "x", "message": 1}}'),
               (429, '{"code": 8, "message": "mvcc: database space exceeded"}')]
    member = site.etcd.members[0]
    member.namespace.spawn(sys.executable, "-uc", f"""if True:
        import http.server, threading
        class Handler(http.server.BaseHTTPRequestHandler):
            def do_POST(self):
                self.rfile.read(int(self.headers["content-length"]))
                status, body = {answers}[self.server.server_port - 8000]
                self.send_response(status)
                self.send_header("content-length", len(body))
                self.end_headers()
                self.wfile.write(body.encode())
        for port in range(8000, 8000 + {len(answers)}):
            server = http.server.HTTPServer(("{member.address}", port), Handler)
            threading.Thread(target=server.serve_forever).start()
        print("ready")""").wait_for("ready")
    others = [f"http://{member.address}:{8000 + number}" for number in range(len(answers))]

    node = site.node(rack(0))
    use_members(node, others)
    node.launch()
    for words in ["enable-grpc-gateway", "8002: it does not answer as etcd does", "over its quota"]:
        await_warning(node, words)
    node.stop()
    use_members(node, others + site.etcd.urls())
    assert node.start().role() == "active"


class Authority:
    def __init__(self, namespace, path):
        self._namespace = namespace
        self.certificate, self._key = self._make(path, f"/CN={path.name}")

    def issue(self, name, subject, *extensions):
        """The files of a certificate and its key."""
        return self._make(
            self.certificate.with_name(name), subject, "-CA", self.certificate, "-CAkey", self._key,
            *(f"-addext={each}" for each in ["basicConstraints=CA:FALSE", *extensions]))

    def _make(self, path, subject, *words):
        certificate, key = path.with_suffix(".crt"), path.with_suffix(".key")
        self._namespace.run("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                            "ec_paramgen_curve:P-256", "-nodes", "-subj", subject, *words,
                            "-keyout", key, "-out", certificate)
        return certificate, key


class SecureSite(Site):
    """Its etcd demands a client certificate, and knows the user of the manual."""

    def __init__(self, network):
        super().__init__(network.lab)
        self.authority = Authority(network.host, network.directory / "authority")
        trusted, etcd = self.authority.certificate, self.etcd
        own = self.authority.issue("etcd", "/CN=etcd",
                                   f"subjectAltName=IP:{etcd.members[0].address}")
        certificate, key = self.authority.issue("node", "/O=lab")
        etcd.scheme = "https"
        etcd.flags = ["--cert-file", own[0], "--key-file", own[1], "--client-cert-auth",
                      "--trusted-ca-file", trusted, "--bcrypt-cost", 4]
        etcd.client_flags = ["--cacert", trusted, "--cert", certificate, "--key", key]
        self.password = network.directory / "password"
        self.password.touch(0o600)
        self.password.write_text('\ufeffsésame "ouvre" \r\n')
        self._settings = {"ca-file": trusted, "certificate-file": certificate, "key-file": key,
                          "user": "leasehold", "password-file": self.password}

    def start_etcd(self):
        self.etcd.start()
        self.etcd.etcdctl("user", "add", 'leasehold:sésame "ouvre" ')
        for command in ["user add root:root", "user grant-role root root", "role add leasehold",
                        "role grant-permission leasehold --prefix readwrite /leasehold/",
                        "user grant-role leasehold leasehold"]:
            self.etcd.etcdctl(*command.split())

    def demand_login(self):
        self.etcd.etcdctl("auth", "enable")
        self.etcd.client_flags += ["--user", "root:root"]

    def settings(self, changes=None):
        return "".join(f'{key} = "{value}"\n'
                       for key, value in (self._settings | (changes or {})).items() if value)


@pytest.fixture
def secure(network):
    return SecureSite(network)


def test_unprivileged_nodes_log_in_again_as_tokens_expire_and_may_compact(network, secure):
    _, signing_key = secure.authority.issue("tokens", "/CN=tokens")
    # etcd 3.4.16 reads only the older form of a key.
    network.host.run("openssl", "ec", "-in", signing_key, "-out", signing_key)
    secure.etcd.flags += ["--auth-token", f"jwt,priv-key={signing_key},sign-method=ES256,ttl=2s"]
    if "LEASEHOLD_ETCD" in os.environ:  # It may be one that lets only root compact.
        secure.etcd.flags += ["--auto-compaction-retention=1s"]
    secure.start_etcd()
    settings = secure.settings({"log-size": "64KiB"})
    first, second = (secure.node(rack(0), settings=settings) for _ in range(2))
    for node in (first, second):
        text = node.config_file.read_text()
        node.config_file.write_text(text.replace("[server]\n", "[server]\n" + AS_NOBODY))
        start(network, server=node)
    probe = site_probe(secure)
    granted = [probe.acquire(mac(1)).address]

    secure.demand_login()
    etcd_log = secure.etcd.members[0].process
    wait_until(lambda: "expired" in etcd_log.output(), "a token to expire")
    granted.append(probe.acquire(mac(2)).address)
    secure.await_copies(first)
    first.ctl("cluster", "handover")
    granted.append(probe.acquire(mac(3)).address)
    assert list(second.leases()) == granted

    with second.config_file.open("a") as file:
        file.write(f"# {random.Random(1).randbytes(40_000).hex()}\n")
    second.ctl("apply", second.config_file)
    await_compaction(secure.etcd)
    for node in (first, second):
        assert "sésame" not in node.process.output()


def test_each_wrong_credential_is_named(network, secure):
    secure.start_etcd()
    secure.etcd.etcdctl("user", "add", 'guest:sésame "ouvre" ')
    secure.demand_login()
    stranger = Authority(network.host, network.directory / "stranger")
    named = secure.authority.issue("named", "/CN=pxe-1")
    wrong, empty = network.directory / "wrong", network.directory / "empty"
    wrong.write_text("barley\n")
    empty.write_text("\n")
    node = secure.node(rack(0))

    for key, path, words in [("password-file", network.directory / "none", "No such file"),
                             ("password-file", empty, "this is not a password"),
                             ("ca-file", wrong, "give a PEM file"),
                             ("key-file", named[1], "the certificate's private key")]:
        node.configure_member(rack(0), settings=secure.settings({key: path}))
        error = refusal(node)
        assert f"{path}: " in error and words in error

    for changes, words in [
        ({"ca-file": stranger.certificate}, "the certificate is not trusted"),
        ({"certificate-file": None, "key-file": None}, "no whole answer"),
        ({"certificate-file": named[0], "key-file": named[1]}, "without a Common Name"),
        ({"user": None, "password-file": None}, "; give a user"),
        ({"password-file": wrong}, "user leasehold cannot log in"),
        ({"user": "guest"}, "read and write the prefix /leasehold/"),
    ]:
        node.configure_member(rack(0), settings=secure.settings(changes))
        node.launch()
        await_warning(node, words)
        node.stop()

    # The warning follows the cause.
    secure.etcd.kill()
    node.launch()
    await_warning(node, "cannot connect")
    secure.etcd.start()
    await_warning(node, "permission denied")
    secure.etcd.etcdctl("user", "grant-role", "guest", "leasehold")
    assert secure.active()

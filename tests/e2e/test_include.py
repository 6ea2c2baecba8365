"""`include` joins a folder of files into one configuration."""

import json
import signal
import subprocess

import pytest

from tests.e2e.api import Api
from tests.e2e.network import SERVER_CIDRS, port
from tools.lab.net import wait_until
from tools.lab.server import program

MAIN = 'include = "conf.d"\n[[port]]\ninterface = "eth0"\n[[subnet]]\ncidr = "10.0.0.0/24"\n'
HOST = '[[host]]\nname = "n1"\nmac = "52:54:00:00:00:01"\naddress = "10.0.0.11"\n'


def subnet(number):
    return (f'# Rack {number}\n\n[[subnet]]\ncidr = "10.{number}.0.0/24"\n\n'
            f'[[subnet.pool]]\nrange = "10.{number}.0.100-10.{number}.0.199"\n')


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode() if isinstance(text, str) else text)


def check(folder, files, *flags):
    write(folder, {"main.toml": MAIN} | files)
    return subprocess.run([program("leasectl"), *flags, "check", "main.toml"], cwd=folder,
                          capture_output=True, text=True, timeout=30)


def test_folder_is_read_without_its_leftovers(tmp_path):
    leftovers = [".1.toml.swp", "1.toml~", "#1.toml#", "1.toml.dpkg-old", "1.bak", "old/1.toml"]
    done = check(tmp_path, {"conf.d/1.toml": subnet(1).rstrip(), "conf.d/empty.toml": "",
                            "conf.d/2": subnet(2).replace("\n", "\r\n").encode("utf-16")}
                 | {f"conf.d/{name}": subnet(1) for name in leftovers})
    assert done.stdout == "main.toml is valid: 1 port, 3 subnets, 2 pools, 0 hosts\n", done.stderr


def test_paths_start_at_the_including_file(tmp_path):
    main = MAIN.replace('"conf.d"', '[\n  "site/all.toml",  # all\n  "none/*.toml",\n]')
    done = check(tmp_path, {"main.toml": main,
                            "site/all.toml": 'include = "racks/r?.toml"\n' + HOST,
                            "site/racks/r1.toml": subnet(1), "site/racks/README": "Racks",
                            "none/README": "None yet"})
    assert done.stdout == "main.toml is valid: 1 port, 2 subnets, 1 pool, 1 host\n", done.stderr


@pytest.mark.parametrize("files, place, words", [
    ({}, "main.toml:1", "conf.d: No such file"),
    ({"main.toml": MAIN.replace("conf.d", "conf.d/*.toml")}, "main.toml:1", "No such file"),
    ({"main.toml": MAIN.replace('"conf.d"', "7")}, "main.toml:1", "does not name a path"),
    ({"main.toml": MAIN.partition("\n")[2] + 'include = "a"'}, "main.toml:5", "above the first"),
    ({"conf.d/a": 'include = "../main.toml"'}, "conf.d/a:1", "a second time"),
    ({"conf.d/a": '\ninclude = "."'}, "conf.d/a:2", "a second time"),
    ({"conf.d/a": '\nlease-time = "1h"\n' + subnet(1)}, "conf.d/a:2", "above the file's first"),
    ({"conf.d/a": '\n[[subnet.pool]]\nrange = "10.0.0.9"'}, "conf.d/a:2", "no [[subnet]] above"),
    ({"conf.d/a": HOST, "conf.d/b": "[host.options]\nmtu = 1500"}, "conf.d/b:1", "no [[host]]"),
    ({"conf.d/a": HOST + 'boot = """', "conf.d/b": '# """'}, "conf.d/a:5", "has no end"),
    ({"conf.d/a": '[cluster]\nname = "a"'}, "conf.d/a:1", "move it to the main file"),
    ({"conf.d/a": subnet(1), "conf.d/b": subnet(2) + "rnage = 1"}, "conf.d/b:8", "unknown key"),
    ({"conf.d/a": subnet(1) + "x = [1,", "conf.d/b": subnet(2)}, "conf.d/a:8", "invalid TOML"),
    ({"conf.d/a": subnet(0).partition("[[subnet.pool")[0]}, "conf.d/a:3", "4 of the main file"),
    ({"conf.d/b": HOST, "conf.d/a": '\n[[host]]\nname = "n1"\nmac = "52:54:00:00:00:02"'},
     "conf.d/b:1", "at line 2 of conf.d/a"),
    ({"conf.d/0": 'include = "../1"'} | {str(n): f'include = "{n + 1}"' for n in range(1, 9)},
     "7:1", "nest more than 8"),
])
def test_error_names_the_file_and_its_own_line(tmp_path, files, place, words):
    [error] = json.loads(check(tmp_path, files, "--json").stdout)["errors"]
    assert error.startswith(place + ": ") and words in error


def test_warning_names_the_file_and_its_own_line(tmp_path):
    done = check(tmp_path, {"conf.d/a": "\n" + HOST.replace("10.0.0", "10.9.0")}, "--json")
    assert [each.split(": ")[0] for each in json.loads(done.stdout)["warnings"]] == ["conf.d/a:2"]


@pytest.fixture
def server(network):
    network.host.add_address("eth0", *SERVER_CIDRS)
    server = network.server(port("eth0"))
    main = server.config_file
    main.write_text('include = "conf.d"\n' + main.read_text())
    write(main.parent, {"conf.d/0.toml": subnet(0), "conf.d/hosts.toml": "\n" + HOST})
    return server.start()


def subnets_of(server):
    return Api(server)("GET", "/v1/config").count("[[subnet]]")


def test_server_cites_the_included_file(server):
    assert "line 6 of conf.d/0.toml" in server.leasectl("show", "10.0.0.100").stdout
    assert "conf.d/0.toml:7" in server.leasectl("explain", "--mac", "52:54:00:00:00:09").stdout
    assert "line 2 of conf.d/hosts.toml" in server.leasectl("host", "remove", "n1").stderr
    write(server.config_file.parent, {"conf.d/hosts.toml": "\n\n\n" + HOST,
                                      "conf.d/1.toml": subnet(1)})
    server.process.send_signal(signal.SIGHUP)
    wait_until(lambda: subnets_of(server) == 2, "the new file to be read")
    assert "line 4 of conf.d/hosts.toml" in server.leasectl("host", "remove", "n1").stderr


def test_version_needs_none_of_the_files(server):
    api, folder = Api(server), server.config_file.parent / "conf.d"
    first = server.ctl("versions")[0]["version"]
    write(folder, {"1.toml": subnet(1)})
    server.ctl("apply", server.config_file)
    assert subnets_of(server) == 2
    folder.rename(folder.with_name("gone"))
    assert not api("PUT", "/v1/config", api("GET", "/v1/config"))["changed"]
    server.ctl("rollback", first)
    assert subnets_of(server) == 1

    server.stop()
    server.start()
    assert subnets_of(server) == 1
    assert "cannot include" in server.leasectl("status").stdout


def test_hidden_url_leaves_a_table_its_file(server):
    write(server.config_file.parent, {
        "conf.d/hook.toml": '[[notify]]\nname = "a"\nwebhook = "http://127.0.0.1:9/s3cret"\nx = 1'})
    server.process.send_signal(signal.SIGHUP)
    server.process.wait_for('conf.d/hook.toml:4: unknown key "x"')


def test_text_from_the_api_reads_no_file_and_has_its_own_lines(server):
    api = Api(server)
    text = api("GET", "/v1/config")
    write(server.config_file.parent, {"more/1.toml": subnet(1)})
    including = f'include = "{server.config_file.parent}/more"\n' + text
    assert "include is not followed" in api("PUT", "/v1/config", including, status=409)["error"]
    error = api("PUT", "/v1/config", text + "rnage = 1\n", status=409)["error"]
    assert f":{len(text.splitlines()) + 1}: unknown key" in error and "conf.d" not in error
    assert subnets_of(server) == 1

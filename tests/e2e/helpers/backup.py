"""Restoring a backup."""

import subprocess


def restore(server, backup):
    server.stop()
    subprocess.run(["install", "-m", "640", backup, server.data_dir / "data.mdb"], check=True)
    server.start()

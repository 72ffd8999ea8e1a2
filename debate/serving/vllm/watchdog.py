"""Runs a command, and ends its whole process group once our standard input closes.

The kernel closes that pipe however our parent dies, SIGKILL included. This file is run as a
script, as the leader of a new session, so it imports nothing of ours.
"""

import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress

GRACE_SECONDS = 10


def main() -> None:
    # A handler, unlike SIG_IGN, is not inherited by the command.
    signal.signal(signal.SIGTERM, lambda *_: None)
    try:
        command = subprocess.Popen(sys.argv[1:], stdin=subprocess.DEVNULL)
    except OSError as error:
        sys.exit(f"OSError: {error}")

    def end_with_parent() -> None:
        sys.stdin.buffer.read()
        os.killpg(0, signal.SIGTERM)
        with suppress(subprocess.TimeoutExpired):
            command.wait(GRACE_SECONDS)
        os.killpg(0, signal.SIGKILL)

    threading.Thread(target=end_with_parent, daemon=True).start()
    try:
        print(f"The server ended with status {command.wait()}.", flush=True)
    finally:
        # Workers can outlive the server, and would keep the GPU.
        os.killpg(0, signal.SIGKILL)


if __name__ == "__main__":
    main()

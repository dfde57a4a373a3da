"""Refuses each look-up or connection beyond loopback, and notes it in `refused.txt`.

Python loads a module of this name before anything else.
"""

import sys
from pathlib import Path
from typing import Any

REFUSED = Path("refused.txt").resolve()


def host_of(event: str, arguments: tuple[Any, ...]) -> Any:
    if event in ("socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr"):
        return arguments[0]
    if event in ("socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
        return arguments[1][0]
    return None


def refuse_other_hosts(event: str, arguments: tuple[Any, ...]) -> None:
    host = host_of(event, arguments)
    if host not in (None, "127.0.0.1", b"127.0.0.1"):
        with REFUSED.open("a") as refused:
            print(host, file=refused)
        raise ConnectionRefusedError(f"{host} is not loopback")


sys.addaudithook(refuse_other_hosts)

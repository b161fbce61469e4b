"""Has `server.py` run a command in this process's place: `client.py SOCKET NAME ...`."""

import json
import os
import socket
import sys

with socket.socket(socket.AF_UNIX) as connection:
    connection.connect(sys.argv[1])
    socket.send_fds(connection, [b"."], [0, 1, 2])
    connection.sendall(json.dumps([sys.argv[2:], os.getcwd(), dict(os.environ)]).encode())  # noqa: PTH109 (a slow import)
    connection.shutdown(socket.SHUT_WR)
    sys.exit(connection.recv(1)[0])

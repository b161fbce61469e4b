"""The process of `ganba serve`: its socket, and what it does besides answering."""

import ipaddress
import logging
import socket
import threading

import uvicorn

from ganba.errors import InputError
from ganba.serving.app import create_app
from ganba.serving.door import Rules
from ganba.serving.lanes import Lanes
from ganba.serving.live_model import LiveModel

SHORTEST_TOKEN = 16
SHUTDOWN_SECONDS = 30
logger = logging.getLogger(__name__)


def check_token(host: str, token: str | None) -> None:
    make_one = "Set GANBA_TOKEN to a secret, such as the output of `openssl rand -hex 32`"
    if token is None and not _is_loopback(host):
        raise InputError(f"Other machines may reach {host!r}, so the service needs a token. {make_one}.")
    if token is not None and not (len(token) >= SHORTEST_TOKEN and all("!" <= letter <= "~" for letter in token)):
        raise InputError(f"The token must be {SHORTEST_TOKEN} or more ASCII characters, with no spaces. {make_one}.")


def run_server(model: LiveModel, host: str, port: int, rules: Rules, lanes: Lanes) -> None:
    """Until SIGINT or SIGTERM, which let the requests in hand finish."""
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise InputError(f"Cannot listen on {host} port {port}: {error.strerror}. Change --host or --port.") from error
    if model.follows_alias:
        threading.Thread(target=model.follow, daemon=True).start()
    address = f"[{host}]" if ":" in host else host
    logger.info("Listening at http://%s:%d, with its manual at /docs.", address, listener.getsockname()[1])
    config = uvicorn.Config(
        create_app(model, rules, lanes),
        ws="none",
        log_level="warning",
        access_log=False,
        server_header=False,
        proxy_headers=False,
        timeout_graceful_shutdown=SHUTDOWN_SECONDS,
    )
    uvicorn.Server(config).run([listener])


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"

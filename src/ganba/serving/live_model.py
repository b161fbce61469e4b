"""The model being served, which follows its alias."""

import logging
import os
import tempfile
import time
from pathlib import Path

from ganba.runtime.decision_log import DecisionLog
from ganba.runtime.responder import Responder
from ganba.tracking.addresses import is_registry_address, locate_bundle, nearest_workspace

POLL_SECONDS = 2.0
logger = logging.getLogger(__name__)


class LiveModel:
    """A request reads `responder` once, and so is answered by one model whatever happens meanwhile."""

    responder: Responder

    def __init__(self, model: str | None, device: str, log: DecisionLog) -> None:
        self._address, self._device, self._log = model or "", device, log
        self._run_and_number: tuple[str | None, int] | None = None
        self.is_stale = False
        self.follows_alias = is_registry_address(self._address) and "@" in self._address
        if is_registry_address(self._address):
            from ganba.tracking.versions import open_registry

            # MLflow would retry for minutes before an outage showed, and the next look is a retry anyway.
            os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "1")
            os.environ.setdefault("MLFLOW_HTTP_REQUEST_TIMEOUT", "20")
            self._client = open_registry(self._address, nearest_workspace())
            self._load_if_moved()
        else:
            self._serve(Responder(locate_bundle(model), device, log))

    def follow(self) -> None:
        """For a thread of its own. A registry that is down, or a damaged version, leaves the last model serving."""
        while True:
            time.sleep(POLL_SECONDS)
            try:
                self._load_if_moved()
                self.is_stale = False
            except Exception as error:
                if not self.is_stale:
                    logger.error("Version %s stays in service. %s", self.responder.version, error)
                self.is_stale = True

    def _load_if_moved(self) -> None:
        from ganba.tracking.versions import download_bundle, find_version

        found = find_version(self._client, self._address)
        number = int(found.version)
        # A registry that was rebuilt may give an old number to another model.
        if (found.run_id, number) != self._run_and_number:
            with tempfile.TemporaryDirectory(prefix="ganba-") as scratch:
                self._serve(Responder(download_bundle(found, Path(scratch)), self._device, self._log, number))
            self._run_and_number = found.run_id, number

    def _serve(self, responder: Responder) -> None:
        self.responder = responder
        logger.info(
            "Serving model %s%s.", responder.model, f", version {responder.version}" if responder.version else ""
        )
        if responder.manifest.is_demo:
            logger.warning("This demo model was trained on synthetic talkers. It is not for real voices.")

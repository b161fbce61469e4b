"""What Prometheus reads. Every label comes from a fixed set, never from a client."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector, generate_latest

from ganba.runtime.responder import Answer
from ganba.serving.lanes import Lanes
from ganba.serving.live_model import LiveModel

_SECONDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60)


class Monitor:
    def __init__(self, model: LiveModel, lanes: Lanes) -> None:
        self._live, self._registry = model, CollectorRegistry()
        registry = self._registry
        ProcessCollector(registry=registry)
        self._requests = Counter("ganba_requests", "Requests, by HTTP status.", ["task", "status"], registry=registry)
        self._seconds = Histogram("ganba_request_seconds", "Latency.", ["task"], registry=registry, buckets=_SECONDS)
        self._decisions = Counter("ganba_decisions", "Decisions.", ["task", "decision"], registry=registry)
        self._model = Gauge("ganba_model_info", "The model being served.", ["model", "version"], registry=registry)
        stale = Gauge("ganba_model_stale", "1 while the alias cannot be followed.", registry=registry)
        stale.set_function(lambda: model.is_stale)
        waiting = Gauge("ganba_waiting", "Requests uploading, waiting or running.", ["lane"], registry=registry)
        waiting.labels(lanes.short.name).set_function(lambda: lanes.short.taken)
        waiting.labels(lanes.long.name).set_function(lambda: lanes.long.taken)

    def count_request(self, task: str, status: int, seconds: float) -> None:
        self._requests.labels(task, status).inc()
        self._seconds.labels(task).observe(seconds)

    def count_decision(self, task: str, answer: Answer) -> None:
        if task == "verify":
            decision = "accepted" if answer["accepted"] else f"rejected_by_{answer['rejected_by']}"
        else:
            decision = answer.get("decision", "enrolled")
        self._decisions.labels(task, decision).inc()

    def page(self) -> bytes:
        responder = self._live.responder
        self._model.clear()
        self._model.labels(responder.model, responder.version or "").set(1)
        return generate_latest(self._registry)

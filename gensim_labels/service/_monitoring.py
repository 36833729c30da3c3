"""The access log and the metrics. Neither holds anything that a caller wrote."""

import logging
import time
from collections.abc import Iterator, Mapping
from http import HTTPMethod

from prometheus_client import CollectorRegistry, Histogram, ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from gensim_labels.service._project import Project

access_log = logging.getLogger("gensim_labels.service.access")

_BUCKETS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60)  # seconds
_METHODS = frozenset(HTTPMethod)


class Metrics(Collector):
    def __init__(self, projects: Mapping[str, Project]) -> None:
        self.projects = projects
        self.under_way = 0
        self.registry = CollectorRegistry()
        self.durations = Histogram(
            "gensim_labels_request_duration_seconds",
            "From a request's header to the end of its answer.",
            ["method", "route", "project", "status"],
            buckets=_BUCKETS,
            registry=self.registry,
        )
        ProcessCollector(registry=self.registry)
        self.registry.register(self)

    def collect(self) -> Iterator[Metric]:
        yield GaugeMetricFamily(
            "gensim_labels_requests_under_way", "Requests that have no answer yet.", self.under_way
        )
        for kind, name, meaning, value_of in _PER_PROJECT:
            family = kind(f"gensim_labels_{name}", meaning, labels=["project"])
            for id, project in self.projects.items():
                family.add_metric([id], value_of(project))
            yield family


_PER_PROJECT = [
    (
        GaugeMetricFamily,
        "model_modified_timestamp_seconds",
        "When the file of the model that answers was written.",
        lambda project: project.modified.timestamp(),
    ),
    (
        GaugeMetricFamily,
        "model_stale",
        "1 while the model's file cannot be read, and an earlier model answers.",
        lambda project: project.is_stale,
    ),
    (
        CounterMetricFamily,
        "model_loads",
        "Times that the model's file was loaded.",
        lambda project: project.loads,
    ),
    (
        GaugeMetricFamily,
        "learning_requests",
        "Requests that are being learned or wait for that.",
        lambda project: project.waiting_to_learn,
    ),
]


class Monitored:
    """Middleware that times each request. It also lets every GET route answer HEAD."""

    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self._app = app
        self._metrics = metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        method, status, started = scope["method"], 500, time.perf_counter()
        if method == "HEAD":  # the server still sees HEAD in its own scope, and drops the body
            scope = {**scope, "method": "GET"}

        async def noting_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        self._metrics.under_way += 1
        try:
            await self._app(scope, receive, noting_status)
        finally:
            self._metrics.under_way -= 1
            self._record(scope, method, status, time.perf_counter() - started)

    def _record(self, scope: Scope, method: str, status: int, seconds: float) -> None:
        method = method if method in _METHODS else "-"
        route = getattr(scope.get("route"), "path", "-")  # the pattern: a path may hold any text
        project = scope.get("path_params", {}).get("project_id")
        project = project if project in self._metrics.projects else "-"
        self._metrics.durations.labels(method, route, project, status).observe(seconds)
        client = scope["client"][0] if scope.get("client") else "-"
        path = route.replace("{project_id}", project)
        access_log.info("%s %s %s %d %.1f ms", client, method, path, status, 1000 * seconds)

"""Prometheus metrics. A label's value is a name from the config or the code, never a client's."""

import functools
from collections.abc import Iterator, Sized
from typing import Any

import prometheus_client as prometheus
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

from dialogue.bot import Bot

_SECONDS = [step * 10.0**power for power in range(-4, 1) for step in (1, 2.5, 5)] + [10, 30]


class Metrics:
    def __init__(self, bot: Bot, websockets: Sized) -> None:
        self._bot = bot
        self._websockets = websockets
        self._registry = registry = prometheus.CollectorRegistry()
        prometheus.disable_created_metrics()
        prometheus.ProcessCollector(registry=registry)
        registry.register(self)

        # `labels` costs more than the counting does, so its results are kept.
        def counter(name: str, about: str, label: str) -> Any:
            made = prometheus.Counter(f"dialogue_{name}", about, [label], registry=registry)
            return functools.cache(made.labels)

        self._replies = counter("replies", "Replies, by the plugin that answered.", "source")
        self._errors = counter("errors", "Messages that the bot answered with an error.", "code")
        self._failures = counter("plugin_failures", "Failures named in answers.", "plugin")
        self._refusals = counter("http_refusals", "HTTP requests that failed.", "status")
        stages = prometheus.Histogram(
            "dialogue_stage_seconds",
            "A turn's time in each stage and plugin.",
            ["stage", "plugin"],
            buckets=[round(bound, 5) for bound in _SECONDS],
            registry=registry,
        )
        self._stages = functools.cache(lambda name: stages.labels(*name.partition(":")[::2]))

    def count_answer(self, answer: dict[str, Any]) -> None:
        if answer["type"] == "error":
            self._errors(answer["code"]).inc()
        elif answer["type"] == "reply":
            self._replies(answer["source"]).inc()
        for name, milliseconds in answer.get("timings", {}).items():
            self._stages(name).observe(milliseconds / 1000)
        for error in answer.get("errors", ()):
            # A responder words its own errors freely.
            name = error.partition(":")[0]
            self._failures(name if name in self._bot.config.plugins else answer.get("source")).inc()

    def count_refusal(self, status: int) -> None:
        self._refusals(status).inc()

    def collect(self) -> Iterator[Metric]:
        bot, status = self._bot, self._bot.status()
        yield GaugeMetricFamily("dialogue_ready", "Whether the bot can answer in full.", bot.ready)
        yield GaugeMetricFamily(
            "dialogue_pending_turns", "Turns waiting or running.", status.pending
        )
        yield CounterMetricFamily(
            "dialogue_undelivered", "Answers whose client was gone.", status.undelivered
        )
        yield GaugeMetricFamily("dialogue_websockets", "Open WebSockets.", len(self._websockets))
        hosts = GaugeMetricFamily("dialogue_plugin_hosts", "Hosts that are up.", labels=["plugin"])
        restarts = CounterMetricFamily(
            "dialogue_plugin_restarts", "Processes replaced since a reload.", labels=["plugin"]
        )
        for name, count in status.hosts.items():
            hosts.add_metric([name], count)
            restarts.add_metric([name], status.restarts[name])
        yield from (hosts, restarts)

    def render(self) -> bytes:
        return prometheus.generate_latest(self._registry)

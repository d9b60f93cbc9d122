"""Two real operators and the real ledger entries of their Pods, under a seeded order of events and faults."""

import asyncio
import copy
import random
from collections import deque
from contextlib import suppress
from dataclasses import replace
from functools import partial
from zlib import crc32

from proctor_api.clients.kube import KubeError
from proctor_api.clients.store import read
from proctor_api.errors import ProctorError
from proctor_api.ledger import layout, reader
from proctor_api.ledger.failures import Fault, FaultKind, Findings
from proctor_api.ledger.records import PodId, Record
from proctor_api.plans.plan import TryId
from proctor_operator.pods.common import TRY_ANNOTATION
from proctor_operator.reconciling.worker import Context
from proctor_operator.resource import Resource
from proctor_operator.runs.worker import RunWorker
from proctor_operator.states import timestamp
from proctor_runner.evidence.ledger_entry import LedgerEntry
from tests.support.builders import RUN, a_benchmark, a_plan
from tests.support.cluster import SETTINGS, MemoryCluster, a_run, ended
from tests.support.store import MemoryStore
from tests.unit.operator.runs.turns import Process, at_once, let_all_run

PLAN = a_plan([a_benchmark(tasks=("a", "b"))], max_tries=20)
REWARDS = {"a": 1, "b": 0}
STOPS = ("before", "after", "in flight")
_START_DEADLINE = 86_400
_MOST_STEPS = 3000
_OUTAGE = Fault(kind=FaultKind.WORK_LOST, cause="Unavailable", message="")


def try_of(pod):
    return TryId.parse(pod["metadata"]["annotations"][TRY_ANNOTATION])


class World:
    def __init__(self, seed, trial_folder, *, faults, stop=None):
        """`stop` is the number of a write and one of STOPS: its sender dies there."""
        self.cluster, self.store = MemoryCluster(a_run(startDeadlineSeconds=_START_DEADLINE)), MemoryStore()
        self.store.put(layout.plan(RUN), PLAN.encode())
        self.requests, self.writes, self.story = [], [], []
        self.starts, self.met = [], set()
        self._seed = seed
        self._chance, self._faults, self._stop, self._folder = random.Random(seed), faults, stop, trial_folder
        self._processes, self._watches, self._workers, self._runners = [], {}, {}, {}
        self._reports = {}  # for each Pod's UID, the statuses that its node has yet to send
        self._excused = set()  # the tries that a fault reached before their findings were stored
        self._stopping, self._cut_off = set(), set()

    async def play(self):
        try:
            for name in ("first operator", "second operator"):
                self._start_operator(name)
            for _ in range(_MOST_STEPS):
                await let_all_run()
                for process in self._processes:
                    if process.task.done() and not process.task.cancelled():
                        process.task.result()
                if self._is_at_rest():
                    return self._check_the_end()
                self._step()
            raise AssertionError("the run never ended")
        except AssertionError as error:
            error.add_note("\n".join(self.story[-200:]).replace(layout.run_folder(RUN), ""))
            raise
        finally:
            for process in self._processes:
                process.task.cancel()
            await asyncio.gather(*(process.task for process in self._processes), return_exceptions=True)

    # The promises

    def _record(self, try_id):
        return read(self.store, layout.record(RUN, try_id), Record)

    def _has_result(self, attempt):
        return any(record.outcome.is_final for record in reader.read_tries(self.store, PLAN, attempt))

    def call_store(self, verb, key, *arguments):
        before = self.store.objects.get(key)
        result = getattr(self.store, verb)(key, *arguments)
        if key.endswith("/record.json"):
            assert before in (None, self.store.objects.get(key)), "a try has a second record"
            self.met.add("a refused record" if result is False and verb == "create" else "")
        return result

    def call_api(self, method, path, body):
        name = path.rpartition("/")[2]
        if method == "DELETE" and (pod := self.cluster.pods.get(name)):
            if body["preconditions"]["uid"] != pod["metadata"]["uid"]:
                raise KubeError(409, "Conflict", name)
            assert self._record(try_of(pod)), "a Pod was deleted before its record"
            self._tell(pod, is_gone=True)
        if (method, name) == ("POST", "jobs"):
            assert all(map(self._has_result, PLAN.attempts())), "scoring began before every attempt had its result"
        # Copying specs, which nothing here reads, would take half of the time.
        answer = at_once(self.cluster.request(method, path, body | {"spec": {}} if name == "pods" else body))
        if (method, name) == ("POST", "pods"):
            self._start_runner(self.cluster.pods[answer["metadata"]["name"]])
        return answer

    def _start_agent(self, try_id):
        assert try_id not in self.starts, "an agent started twice in one try"
        assert not self._has_result(try_id.attempt), "an agent started after its attempt was graded"
        assert not self._record(try_id), "an agent started in a try that had ended"
        self.starts.append(try_id)

    def _check_the_end(self):
        recorded = []
        for attempt in PLAN.attempts():
            *given_up, last = records = reader.read_tries(self.store, PLAN, attempt)
            recorded += [record.try_id for record in records]
            assert (last.outcome, last.reward) == ("Graded", REWARDS[attempt.task]), "an attempt was lost"
            assert {record.try_id for record in given_up} <= self._excused, "a sound try was given up"
        assert set(self.starts) <= set(recorded), "an agent ran and has no record"
        assert sum(key.endswith("/record.json") for key in self.store.objects) == len(recorded), "a record is astray"

    def _is_at_rest(self):
        """Two operators overwrite each other's status for a while, but each must come to the ledger's counts."""
        if self.cluster.pods or any(request.is_write for request in self.requests):
            return False
        records = sum(key.endswith("/record.json") for key in self.store.objects)
        counts = {"graded": len(REWARDS), "discardedTries": records - len(REWARDS)}
        return all(runner.task.done() for runner in self._runners.values()) and all(
            worker.status.get("phase") == "Scoring" and counts.items() <= worker.status["attempts"].items()
            for worker in self._workers.values()
        )

    # The processes

    def _spawn(self, process, coroutine):
        process.task = asyncio.create_task(coroutine)
        self._processes.append(process)

    def _start_operator(self, name):
        process = Process(name, self)
        context = Context(SETTINGS, process, process, now=lambda: self.cluster.now)
        worker = self._workers[name] = RunWorker(context, Resource(a_run().kind, copy.deepcopy(self.cluster.run)))
        self._watches[name] = deque()

        async def operate():
            while True:
                await process.ask("wakes", partial(self.cluster.advance, 10))
                with suppress(KubeError):
                    await worker.run_pass()
                    reason = worker.status["conditions"][0]["reason"]
                    assert reason not in ("InternalError", "StoreDamaged"), worker.status

        self._spawn(process, operate())

    def _start_runner(self, pod):
        try_id, uid = try_of(pod), pod["metadata"]["uid"]
        process = self._runners[uid] = Process(f"{uid:8} for {try_id}", self)
        entry = LedgerEntry(process, PLAN, try_id, PodId(name=pod["metadata"]["name"], uid=uid))
        self._reports[uid] = deque()
        self._tell(pod)

        async def run():
            await process.ask("starts")
            self._reports[uid].append({"phase": "Running"})
            if not await entry.claim():
                self.met.add("a duplicate Pod" if try_id in self.starts else "a Pod that came too late")
                return self._end(uid, 1)
            self._start_agent(try_id)
            await process.ask("works")
            findings = Findings(reward=REWARDS[try_id.attempt.task], faults=[_OUTAGE] * (uid in self._cut_off))
            await entry.close(Findings(cut_short=True) if uid in self._stopping else findings, self._folder, [])
            return self._end(uid, 0)

        self._spawn(process, run())

    def _end(self, uid, code):
        status = {"phase": "Failed" if code else "Succeeded", "containerStatuses": [ended("runner", code)]}
        self._reports[uid].append(status)

    def _tell(self, pod, *, is_gone=False):
        for watch in self._watches.values():
            watch.append((copy.deepcopy(pod), is_gone))

    # The steps

    def _step(self):
        self.requests = [request for request in self.requests if not request.answer.cancelled()]
        steps = {request.label: partial(self._answer, request) for request in self.requests}
        steps |= {f"{name} sees an event": partial(self._deliver, name) for name, w in self._watches.items() if w}
        for pod in self.cluster.pods.values():
            if self._reports[pod["metadata"]["uid"]] and "deletionTimestamp" not in pod["metadata"]:
                steps[f"{pod['metadata']['uid']} is reported"] = partial(self._report, pod)
        if self._faults and self._chance.random() < 0.08:
            self._faults -= 1
            steps = self._possible_faults()
        # Each process in turn is slow for a while, or none would ever be overtaken.
        labels, spell = sorted(steps), len(self.story) // 60
        weights = [1 if crc32(f"{label[:14]}{self._seed}/{spell}".encode()) % 10 < 3 else 30 for label in labels]
        (label,) = self._chance.choices(labels, weights)
        self.story.append(label)
        steps[label]()

    def _answer(self, request, failure=None):
        self.requests.remove(request)
        stop = None
        if request.is_write and not request.process.task.done():
            self.writes.append(request.label)
            stop = self._stop[1] if self._stop and self._stop[0] == len(self.writes) else None
        if stop == "in flight":
            self.requests.append(replace(request, error=None, answer=asyncio.Future()))
        elif "before" not in (stop, failure):
            try:
                result = request.perform()
            except ProctorError as error:
                return request.answer.set_exception(error) if not stop else self._kill(request.process)
            if not (stop or failure):
                return request.answer.set_result(result)
        return self._kill(request.process) if stop else request.answer.set_exception(request.error)

    def _deliver(self, name):
        pod, is_gone = self._watches[name].popleft()
        self._workers[name].see_child(pod, is_gone=is_gone)

    def _report(self, pod):
        pod["status"] = self._reports[pod["metadata"]["uid"]].popleft()
        self._tell(pod)

    # The faults

    def _possible_faults(self):
        faults = {"the start deadline passes": self._pass_the_deadline}
        for request in self.requests:
            faults[f"{request.process.name} dies"] = partial(self._kill, request.process)
            for when in ("before", "after") if request.error else ():
                faults[f"{request.label} fails {when} its effect"] = partial(self._answer, request, when)
        faults |= {f"{name} loses its events": watch.clear for name, watch in self._watches.items()}
        for pod in self.cluster.pods.values():
            for harm in (self._vanish, self._lose_node, self._stop_pod, self._fail_provider):
                faults[f"{pod['metadata']['uid']}: {harm.__name__}"] = partial(harm, pod)
        return faults

    def _excuse(self, try_id):
        findings = read(self.store, layout.findings(RUN, try_id), Findings)
        if findings is None or findings.reward is None or findings.faults:
            self._excused.add(try_id)

    def _kill(self, process):
        if not process.task.cancel() or process.task.cancelling() > 1:
            return
        if process.name in self._workers:
            self._start_operator(process.name)
        else:
            uid, _, try_path = process.name.split()
            self._excuse(TryId.parse(try_path))
            self._end(uid, 137)

    def _vanish(self, pod):
        """Its runner goes on, and the name is free for a duplicate."""
        self._excuse(try_of(pod))
        self._tell(self.cluster.pods.pop(pod["metadata"]["name"]), is_gone=True)

    def _lose_node(self, pod):
        self._excuse(try_of(pod))
        pod["metadata"].setdefault("deletionTimestamp", timestamp(self.cluster.now))
        self._tell(pod)

    def _stop_pod(self, pod):
        self._excuse(try_of(pod))
        self._stopping.add(pod["metadata"]["uid"])

    def _fail_provider(self, pod):
        self._excuse(try_of(pod))
        self._cut_off.add(pod["metadata"]["uid"])

    def _pass_the_deadline(self):
        self.cluster.advance(_START_DEADLINE)
        for pod in self.cluster.pods.values():
            if not pod["status"]:
                self._excuse(try_of(pod))

"""One MLflow run, from its start to its end. A store that fails meanwhile stops no job and loses no result."""

import contextlib
import json
import re
import shutil
import tempfile
import threading
import time
import traceback
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import platformdirs
import yaml
from mlflow.entities import Dataset, DatasetInput, Metric, Param, RunTag
from PIL import Image

from sepadan import liveness
from sepadan.cache import digest, locked
from sepadan.errors import SepadanError, redact
from sepadan.progress import say
from sepadan.report.figures import run_picture
from sepadan.result import FORMAT, Result
from sepadan.tracking.runs import JOB, TWIN
from sepadan.tracking.store import DATA_KEY, Store, StoreError

UNLOGGED = Path("unlogged")
_OWNER, _HEARTBEAT = "sepadan.owner", "sepadan.heartbeat"
_SECONDS_BETWEEN_BEATS, _SECONDS_OF_SILENCE = 60, 1_800
# Facts that are logged as metrics. The others are logged as params.
_MEASURED = (
    *("left_out", "duplicates", "coverage", "empty_texts", "truncated_texts", "texts_computed", "dimensions"),
    *("sentences_per_second", "latency_ms", "peak_memory_mb", "size_mb", "measured_earlier", "contended"),
)


@dataclass
class Heading:
    """What a run is opened with."""

    name: str
    params: Mapping[str, str]
    experiment: str
    data_key: str | None = None
    job: str = ""  # equal for jobs that must give the same result
    started: int = field(default_factory=lambda: int(time.time() * 1000))
    run_id: str | None = None


class Recording:
    def __init__(self, heading: Heading) -> None:
        self.heading = heading
        self.failure: SepadanError | None = None
        self._waiting: list[Metric] = []

    def log(self, name: str, value: float, step: int) -> None:
        """A point of a curve. They are sent a few seconds' worth at a time."""
        self._waiting.append(Metric(name, float(value), now := int(time.time() * 1000), step))
        if now - self._waiting[0].timestamp > 5_000:
            self._send_curves()

    def keep(self, result: Result, config: Mapping[str, Any]) -> None:
        """Logs the result or, failing that, leaves it for the next run to log."""
        settings = redact(yaml.safe_dump(dict(config), allow_unicode=True, sort_keys=False))
        self._send_curves()
        try:
            with self._tolerantly():
                if not self.failure:
                    _upload(self.store, self.heading, result, settings)
        except KeyboardInterrupt:
            _put_aside(self.heading, result, settings)
            raise
        if self.failure:
            raise SepadanError(f"{self.failure} {_put_aside(self.heading, result, settings)}")

    def _send_curves(self) -> None:
        with self._tolerantly():
            if self._waiting and not self.failure:
                self.store.client.log_batch(self.heading.run_id, metrics=self._waiting)
        self._waiting = []

    def _open(self, token: str) -> None:
        with self._tolerantly():
            self.store = Store()
            _create(self.store, self.heading, {_OWNER: token})

    def _beat(self, done: threading.Event) -> None:
        while not done.wait(_SECONDS_BETWEEN_BEATS):
            with contextlib.suppress(Exception):
                self.store.client.set_tag(self.heading.run_id, _HEARTBEAT, str(int(time.time())))

    def _close(self, status: str, error: BaseException | None = None) -> None:
        self._send_curves()
        with self._tolerantly():
            if not self.failure:
                client, run_id = self.store.client, self.heading.run_id
                client.set_terminated(run_id, status)
                if error:
                    client.set_tag(run_id, "mlflow.note.content", redact(str(error))[:4000])
                if error and not isinstance(error, SepadanError):
                    client.log_text(run_id, redact("".join(traceback.format_exception(error))), "traceback.txt")

    @contextlib.contextmanager
    def _tolerantly(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # MLflow's stores share no base error
            self.failure = error if isinstance(error, SepadanError) else StoreError(error)
            say(f"  {self.failure}")


@contextlib.contextmanager
def recording(heading: Heading) -> Iterator[Recording]:
    """A run that ends FINISHED, FAILED or KILLED with the block."""
    run, done = Recording(heading), threading.Event()
    with liveness.working() as token:
        try:
            run._open(token)
            threading.Thread(target=run._beat, args=[done], daemon=True).start()
            yield run
        except Exception as error:
            run._close("FAILED", error)
            raise
        except BaseException:
            if heading.run_id:
                run._close("KILLED")
            raise
        else:
            run._close("FINISHED")
        finally:
            done.set()
            if heading.run_id and not run.failure:
                liveness.forget(token)


def tidy(store: Store) -> None:
    """Logs the results that earlier runs could not, and marks the runs whose process has died."""
    for place in _places():
        with locked(str(place)):
            for file in sorted(place.glob("*/heading.json")):
                _log_late(store, file.parent)
            with contextlib.suppress(OSError):
                place.rmdir()
    for run in store.runs(f"attributes.status = 'RUNNING' and tags.`{_OWNER}` != ''"):
        token, last = run.data.tags[_OWNER], int(run.data.tags.get(_HEARTBEAT, run.info.start_time // 1000))
        ended = liveness.has_ended(token)
        if ended is None:  # it ran elsewhere, so only its silence can tell
            ended = time.time() - last > _SECONDS_OF_SILENCE
        if ended and store.client.get_run(run.info.run_id).info.status == "RUNNING":
            store.client.set_terminated(run.info.run_id, "KILLED")
            liveness.forget(token)
            say(f"Marked '{run.info.run_name}' as KILLED: its process is gone.")


def _create(store: Store, heading: Heading, tags: dict[str, str]) -> None:
    experiment = store.experiment(
        heading.experiment, heading.data_key, "pairs" if "score" in heading.params else "texts"
    )
    heading.run_id = store.client.create_run(experiment, heading.started, tags, heading.name[:250]).info.run_id
    store.client.log_batch(heading.run_id, params=[Param(key, value[:6000]) for key, value in heading.params.items()])


def _upload(store: Store, heading: Heading, result: Result, settings: str) -> None:
    client, run_id, facts, now = store.client, heading.run_id, result.facts, int(time.time() * 1000)
    measured = {name: facts[name] for name in _MEASURED if facts.get(name) is not None}
    measured |= {f"audit.{name}": count for name, count in facts["audit"].items() if re.fullmatch(r"\w+", name, re.A)}
    others = (*_MEASURED, "data_title", "data_key")
    found = {f"used.{k}": v for k, v in facts.items() if isinstance(v, str | int) and k not in others}
    found |= {f"version.{name}": version for name, version in facts["versions"].items()}
    tags = {"sepadan.format": str(FORMAT), DATA_KEY: result.data_key, JOB: heading.job}
    tags[TWIN] = digest(result.data_key, result.variant, result.params["seed"])
    plot, picture = run_picture(result)
    with tempfile.TemporaryDirectory() as name:
        result.save(folder := Path(name))
        (folder / "config.yaml").write_text(settings, encoding="utf-8")
        (folder / f"{plot}.png").write_bytes(picture)
        client.log_artifacts(run_id, name)
        with Image.open(folder / f"{plot}.png") as image:
            client.log_image(run_id, image, key=plot, synchronous=True)
    data = Dataset(facts["data_name"][:200], facts["data_fingerprint"], "code", json.dumps({"split": facts["split"]}))
    with locked(store.address):  # two runs that register one data set together clash
        client.log_inputs(run_id, [DatasetInput(data, [])])
    client.log_batch(
        run_id,
        metrics=[Metric(key, float(value), now, 0) for key, value in (result.metrics | measured).items()],
        params=[Param(key, str(value)[:6000]) for key, value in found.items()],
        tags=[RunTag(*tag) for tag in tags.items()],
    )
    client.set_terminated(run_id, "FINISHED")
    result.run_id = run_id


def _places() -> list[Path]:
    """The second is for when the working directory's disk is full."""
    return [UNLOGGED.absolute(), platformdirs.user_state_path("sepadan") / f"unlogged-{digest(Path.cwd())[:12]}"]


def _put_aside(heading: Heading, result: Result, settings: str) -> str:
    for place in _places():
        folder = place / digest(asdict(heading))[:12]
        try:
            folder.mkdir(parents=True, exist_ok=True)
            result.save(folder)
            (folder / "config.yaml").write_text(settings, encoding="utf-8")
            (folder / "heading.json").write_text(json.dumps(asdict(heading)))
        except OSError:
            shutil.rmtree(folder, ignore_errors=True)
        else:
            return f"The result is kept in {folder}, and the next run from this folder logs it."
    return f"No disk had room for the result, which was:\n{result!r}"


def _log_late(store: Store, folder: Path) -> None:
    try:
        heading, result = Heading(**json.loads((folder / "heading.json").read_text())), Result.load(folder)
    except (OSError, ValueError, TypeError):
        say(f"{folder} holds a damaged result, which is not logged. Run its job again, and delete the folder.")
        return
    _discard(store, heading)
    try:
        with liveness.working() as token:
            _create(store, heading, {_OWNER: token})
            _upload(store, heading, result, (folder / "config.yaml").read_text(encoding="utf-8"))
    except Exception as error:
        _discard(store, heading)
        say(f"{StoreError(error)} The result in {folder} stays there.")
        return
    shutil.rmtree(folder)
    say(f"Logged '{heading.name}', which an earlier run could not log.")


def _discard(store: Store, heading: Heading) -> None:
    """The unfinished run, if it was opened at all, and in this store."""
    with contextlib.suppress(Exception):
        store.client.set_terminated(heading.run_id, "KILLED")
        store.client.delete_run(heading.run_id)

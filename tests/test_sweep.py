import gzip
import re
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pytest
import standins
import yaml
from conftest import artifact, cli, client, stored_runs
from PIL import Image
from scipy import stats
from standins import builtin

from sepadan import SepadanError, compare, evaluate, load_encoder
from sepadan.cli.plan import hydra_session, plan
from sepadan.registry import GROUPS, Registry
from sepadan.spec import JOB_GROUPS, Spec


def planned(*settings):
    with hydra_session():
        return [job.spec for job in plan(list(settings), Registry())]


@pytest.mark.parametrize(
    ("settings", "names"),
    [
        (
            "encoder=fasttext,minilm encoder.pooling=mean,cls",
            ["fasttext vectors=local", "minilm pooling=mean", "minilm pooling=cls"],
        ),
        ("encoder=xlmr,fasttext vectors=cc_id,local", ["xlmr", "fasttext vectors=cc_id", "fasttext vectors=local"]),
        ("encoder=fasttext,fasttext data=stsb_id", ["fasttext vectors=cc_id"]),
        ("encoder=overlap,tfidf score=dice seed=3", ["overlap seed=3", "tfidf seed=3"]),
        (
            "encoder.layer=range(1,3) encoder=xlmr,minilm",
            ["xlmr layer=1", "xlmr layer=2", "minilm layer=1", "minilm layer=2"],
        ),
    ],
)
def test_a_setting_applies_only_to_the_encoders_that_use_it(settings, names):
    assert [spec.run_name() for spec in planned(*settings.split())] == names


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("encoder=xmlr", "Did you mean 'xlmr'"),
        ("encodr=xlmr", "Did you mean 'encoder'"),
        ("encoder=xlmr pooling=cls", "Did you mean 'encoder.pooling'"),
        ("encoder=fasttext,overlap encoder.pooling=cls", "setting of encoder=fasttext"),
        ("encoder=xlmr score=dice", "does not work with"),
        ("encoder=model", "needs encoder.path"),
        ("data.path=pairs.csv", "data=file"),
        ("experiment=papr", "Did you mean 'paper'"),
        ("seed=a=b", "Cannot parse"),
    ],
)
def test_a_bad_plan_is_refused(settings, message):
    with pytest.raises(SepadanError, match=message):
        planned(*settings.split())


def test_a_bad_value_is_refused_before_any_job():
    assert "Did you mean 'mean'" in cli("-m", "encoder=overlap,xlmr", "encoder.pooling=meen", ok=False)
    assert not list(Path().iterdir())


@pytest.mark.parametrize("group", JOB_GROUPS)
def test_hydra_and_the_api_compose_every_choice_alike(group):
    registry = Registry()
    for name in registry.choices(group):
        asked = {group: name} | {
            f"{group}.{key}": "x" for key, value in registry.defaults(group, name).items() if value == "???"
        }
        asked |= {"dice": {"encoder": "overlap"}, "finetune": {"encoder": "xlmr"}}.get(name, {})
        (spec,) = planned(*(f"{key}={value}" for key, value in asked.items()))
        assert spec.config == Spec.from_settings(registry, asked).config


def test_help_and_list_explain_every_choice():
    for output in (cli("--help"), cli("list")):
        for group in GROUPS:
            for name in Registry().choices(group):
                assert re.search(rf"(?m)^  {name} +\S+ \S+", output), name


def test_a_sweep_leaves_complete_runs(models):
    output = cli("-m", "encoder=fasttext,model", f"encoder.path={models.xlmr}", "encoder.pooling=mean,cls")
    words, mean, cls = runs = stored_runs()
    assert [run.info.status for run in runs] == ["FINISHED"] * 3
    assert sorted(path.name for path in Path().iterdir()) == ["mlflow.db", "mlruns", "report"]
    assert client().get_experiment(words.info.experiment_id).name == "builtin"
    expected = {
        "encoder": "fasttext",
        "vectors": "local",
        "data": "builtin",
        "post": "none",
        "score": "cosine",
        "task": "similarity",
        "seed": "0",
    }
    assert expected.items() <= words.data.params.items()
    assert (
        not any("vectors" in key for key in mean.data.params)
        and "vectors" not in artifact(mean, "config.yaml").read_text()
    )
    assert cls.data.metrics["texts_computed"] == 0 < mean.data.metrics["texts_computed"]
    for run in runs:
        stored, metrics = pd.read_parquet(artifact(run, "predictions.parquet")), run.data.metrics
        assert (
            stored[["text_1", "gold", "relation"]].to_numpy().tolist()
            == builtin()[["text_1", "gold", "relation"]].to_numpy().tolist()
        )
        assert metrics["spearman"] == pytest.approx(
            stats.spearmanr(stored["gold"], stored["predicted"]).statistic, abs=1e-12
        )
        assert (
            metrics["spearman_low"] < metrics["spearman"] < metrics["spearman_high"]
            and f"{metrics['spearman']:.4f}" in output
        )
        assert {"version.sepadan", "used.data_fingerprint"} <= run.data.params.keys()
        assert yaml.safe_load(artifact(run, "config.yaml").read_text())["seed"] == 0
        assert (214, 39, 40) in {
            colour for _, colour in Image.open(artifact(run, "scatter.png")).convert("RGB").getcolors(10**6)
        }
    assert all(text in output for text in ("demonstration", "mlflow ui", "data=stsb_id"))


def test_a_failed_job_is_named_and_the_others_finish():
    Path("short.vec").write_text("2 2\nibu 1 1\n")
    output = cli("-m", "encoder=fasttext,tfidf", "vectors=file", "vectors.path=short.vec", ok=False)
    assert [(run.info.status, bool(run.data.metrics)) for run in stored_runs()] == [
        ("FAILED", False),
        ("FINISHED", True),
    ]
    assert "FAILED: fasttext vectors=short.vec" in output and "promises 2 words" in output and "tfidf" in output


def test_other_data_under_the_same_name_gets_its_own_experiment():
    for rows in (50, 51, 50):
        builtin(rows=rows).to_csv("pairs.csv", index=False)
        evaluate("overlap", "pairs.csv", log=True)
    first, second, third = (run.info.experiment_id for run in stored_runs())
    assert first == third != second


def test_the_paper_runs_on_stand_ins(server, word_files, tmp_path):
    server.repos, server.files = standins.stsb_repo(), {"/cc.id.300.vec.gz": gzip.compress(word_files.vec.read_bytes())}
    hub = {"HF_ENDPOINT": server.url, "HF_HOME": str(tmp_path / "hub")}
    output = cli("-m", "experiment=paper", f"vectors.url={server.url}/cc.id.300.vec.gz", **hub)
    readings = {
        (p["encoder.tokenizer"], p["encoder.lowercase"], run.data.metrics["n"]): run
        for run in stored_runs()
        for p in [run.data.params]
    }
    assert set(readings) == {(t, c, n) for t in ("words", "whitespace") for c in ("true", "false") for n in (85, 80)}
    expected = evaluate("fasttext", builtin(rows=80), vectors=word_files.vec).metrics["spearman"]
    assert readings["words", "true", 80].data.metrics["spearman"] == pytest.approx(expected)
    assert len(re.findall(r"fasttext +0\.4260 +0\.3658 +Dewi", output)) == 2 and "not measured here" in output
    requests = len(server.requests)
    cli("data=stsb_id", f"vectors.url={server.url}/cc.id.300.vec.gz", **hub)
    assert len(server.requests) == requests


def test_semrel_and_the_subword_vectors_load_from_stand_ins(server, word_files, tmp_path):
    server.repos, server.files = (
        standins.semrel_repo(),
        {"/cc.id.300.bin.gz": gzip.compress(word_files.bin.read_bytes())},
    )
    cli(
        "data=semrel_id",
        "vectors=cc_id_subword",
        f"vectors.url={server.url}/cc.id.300.bin.gz",
        HF_ENDPOINT=server.url,
        HF_HOME=str(tmp_path / "hub"),
    )
    expected = evaluate("fasttext", builtin(rows=50), vectors=word_files.bin).metrics["pearson"]
    assert stored_runs()[0].data.metrics["pearson"] == pytest.approx(expected)


def test_a_source_out_of_reach_is_tried_once_and_named_with_its_remedy(server):
    output = cli("-m", "experiment=paper", ok=False, HF_ENDPOINT=server.url)
    assert f"{server.url}/datasets/LazarusNLP/stsb_mt_id" in output and "data.path" in output
    for name, content in standins.stsb_repo().popitem()[1][1].items():
        Path("clone", name).parent.mkdir(parents=True, exist_ok=True)
        Path("clone", name).write_bytes(content)
    output = cli("-m", "experiment=paper", "data.path=clone", f"vectors.url={server.url}/gone.vec.gz", ok=False)
    assert f"{server.url}/gone.vec.gz" in output and "vectors.path" in output
    assert len(server.requests) == 2 and {run.info.status for run in stored_runs()} == {"FAILED"}


def test_a_user_adds_an_encoder_outside_the_checkout_and_its_changed_code_is_never_stale():
    Path("mine/encoder").mkdir(parents=True)
    Path("mine/encoder/letters.yaml").write_text("# Letter counts\n_target_: letters.Letters\npower: 1\n")
    code = """
class Letters:
    def __init__(self, power):
        self.power = power

    def encode(self, texts):
        return [[text.count(letter) ** self.power for letter in "aiueo"] for text in texts]
"""
    for letters in ("aiueo", "kmnrstg"):
        Path("mine/letters.py").write_text(code.replace("aiueo", letters))
        cli("--config-dir", "mine", "encoder=letters", "encoder.power=2", process=True)
    expected = [
        evaluate(lambda texts, s=s: [[t.count(c) ** 2 for c in s] for t in texts]).metrics["pearson"]
        for s in ("aiueo", "kmnrstg")
    ]
    assert [run.data.metrics["pearson"] for run in stored_runs()] == pytest.approx(expected)
    Path("mine/encoder/xlmr.yaml").write_text("{}")
    assert "another name" in cli("--config-dir", "mine", "encoder=xlmr", ok=False)


def test_the_api_starts_neither_hydra_nor_mlflow():
    code = "import sys, sepadan; sepadan.compare([sepadan.evaluate('tfidf')]).html; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "sepadan.evaluation" in modules and not {"hydra", "mlflow", "torch"} & set(modules)
    assert not list(Path().iterdir())


def test_a_logged_result_joins_the_comparisons(models):
    from sentence_transformers import SentenceTransformer

    own = evaluate(SentenceTransformer(models.xlmr), name="mine", log=True)
    assert own.metrics["pearson"] == pytest.approx(
        evaluate(load_encoder("model", path=models.xlmr)).metrics["pearson"], abs=1e-5
    )
    evaluate("tfidf", log=True)
    assert re.search(r"\d +mine", cli("encoder=tfidf"))
    assert sorted(compare().leaderboard.loc["builtin"].index) == ["mine", "overlap", "tfidf"]


def test_a_jobs_cost_is_its_own():
    def hungry(texts):
        ballast = bytearray(b"x" * 200_000_000) if len(texts) > 1 else None
        time.sleep(0.1 if ballast else 0)
        return [(1, len(text)) for text in texts]

    assert evaluate(hungry).facts["peak_memory_mb"] > 180 > 60 > evaluate("overlap").facts["peak_memory_mb"]


def test_the_cache_is_shown_and_cleared(word_files, tmp_path):
    load_encoder("fasttext", vectors=word_files.vec).encode(["ibu"])
    assert re.search(r"vectors +0\.[1-9] MB\n", cli("cache"))
    cli("cache", "clear=all")
    assert not (tmp_path / "cache" / "vectors").exists()

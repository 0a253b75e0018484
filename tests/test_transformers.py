import json
import os
import shutil
import sqlite3
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from conftest import cli, stored_runs
from safetensors.torch import load_file, save_file
from sentence_transformers import SentenceTransformer
from standins import builtin, texts, write_splits
from transformers import AutoModel, AutoTokenizer

from sepadan import SepadanError, evaluate, load_encoder
from sepadan.cache import cache_root
from sepadan.encoders.transformer import linear, native
from sepadan.encoders.transformer.model import release_model

TEXTS = [*texts("test", 40), " Spasi  ganda\t", "ada <pad> dan [PAD] di sini", "é 😀", "panjang " * 90]


@pytest.fixture(autouse=True)
def no_loaded_model():
    release_model()


def encoder(path, **settings):
    return load_encoder("model", path=path, device="cpu", **settings)


def computed(path, sentences=TEXTS, **settings):
    built = encoder(path, **settings)
    built.encode(sentences)
    return built.facts()["texts_computed"]


@pytest.mark.parametrize(
    ("name", "backend"),
    [
        *((name, "native") for name in ("bert", "raw", "xlmr", "prompted")),
        ("albert", "sentence-transformers"),
        ("dense", "sentence-transformers"),
    ],
)
def test_vectors_equal_sentence_transformers(models, name, backend):
    oracle, ours = SentenceTransformer(getattr(models, name), device="cpu"), encoder(getattr(models, name))
    oracle.max_seq_length = min(oracle.max_seq_length, 64 if name == "raw" else 66)
    np.testing.assert_allclose(ours.encode(TEXTS), oracle.encode(TEXTS), rtol=0, atol=1e-5)
    assert ours.facts()["backend"] == backend


@pytest.mark.parametrize("name", ["bert", "albert"])
def test_each_layer_and_pooling_equals_transformers_from_one_pass(models, name):
    path = getattr(models, name)
    model, tokenizer = AutoModel.from_pretrained(path), AutoTokenizer.from_pretrained(path)
    with torch.no_grad():
        inputs = [tokenizer("soal: " + text, truncation=True, max_length=12, return_tensors="pt") for text in TEXTS]
        states = [torch.cat(model(**batch, output_hidden_states=True).hidden_states) for batch in inputs]
    poolings = {
        "mean": lambda s, layer: s[layer].mean(0),
        "cls": lambda s, layer: s[layer][0],
        "max": lambda s, layer: s[layer].amax(0),
        "first_last": lambda s, layer: (s[1] + s[layer]).mean(0) / 2,
    }
    wanted, counts = [(layer, pooling) for layer in (1, 2, 3) for pooling in poolings], []
    for layer, pooling in wanted:
        ours = encoder(path, layer=layer, pooling=pooling, prompt="soal: ", max_length=12)
        ours.also_wanted = wanted
        np.testing.assert_allclose(
            ours.encode(TEXTS), torch.stack([poolings[pooling](s, layer) for s in states]), atol=1e-5
        )
        counts.append(ours.facts()["texts_computed"])
    assert counts == [len(TEXTS)] + [0] * 11


def test_plain_torch_gives_the_same_where_onednn_is_missing(models, monkeypatch):
    monkeypatch.setattr(linear, "_packing_pays", lambda: True)
    fast = {precision: encoder(models.xlmr, precision=precision).encode(TEXTS) for precision in ("float32", "int8")}
    monkeypatch.setattr(linear, "_packing_works", lambda: False)
    monkeypatch.setattr(linear, "_exact_weight_levels", lambda: None)
    shutil.rmtree(cache_root() / "embeddings")
    for precision, tolerance in (("float32", 1e-5), ("int8", 0.25)):
        release_model()
        np.testing.assert_allclose(
            encoder(models.xlmr, precision=precision).encode(TEXTS), fast[precision], atol=tolerance
        )


@pytest.mark.parametrize("precision", ["int8", "bfloat16", "float16"])
@pytest.mark.parametrize("name", ["xlmr", "albert"])
def test_lower_precision_is_near_but_not_equal(models, name, precision):
    exact, rough = (encoder(getattr(models, name), precision=p).encode(TEXTS) for p in ("float32", precision))
    assert 1e-5 < np.linalg.norm(exact - rough) / np.linalg.norm(exact) < 0.05


@pytest.mark.parametrize("name", ["xlmr", "dense"])
def test_truncated_texts_are_counted(models, name):
    oracle = SentenceTransformer(getattr(models, name))
    lengths = map(
        len, oracle.tokenizer([("tanya: " if name == "dense" else "") + t for t in texts("test", 50)])["input_ids"]
    )
    assert (
        evaluate(encoder(getattr(models, name)), builtin(rows=50)).facts["truncated_texts"]
        == sum(n > 24 for n in lengths)
        > 0
    )


def test_new_rows_cost_only_new_rows(models):
    assert [computed(models.xlmr, TEXTS[:-10] * 2), computed(models.xlmr), computed(models.xlmr)] == [
        len(TEXTS) - 10,
        10,
        0,
    ]


@pytest.mark.parametrize(
    "change", [{"pooling": "cls"}, {"layer": 2}, {"precision": "int8"}, {"max_length": 8}, {"prompt": "a "}]
)
def test_a_changed_setting_misses_the_cache(models, change):
    computed(models.xlmr)
    assert computed(models.xlmr, **change) == len(TEXTS)


def test_changed_weights_of_the_same_size_and_date_miss_the_cache(models):
    weights = Path(shutil.copytree(models.xlmr, "copy"), "model.safetensors")
    before, stat = encoder("copy").encode(TEXTS), weights.stat()
    assert computed("copy") == 0
    tensors = {name: tensor * 1.1 for name, tensor in load_file(weights).items()}
    save_file(tensors, "new", metadata={"format": "pt"})
    weights.write_bytes(Path("new").read_bytes())
    os.utime(weights, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    assert weights.stat().st_size == stat.st_size
    after = encoder("copy").encode(TEXTS)
    np.testing.assert_allclose(after, SentenceTransformer("copy").encode(TEXTS), atol=1e-5)
    assert not np.allclose(before, after, atol=1e-3)


def test_a_damaged_entry_or_file_is_computed_again(models):
    expected = encoder(models.xlmr).encode(TEXTS)
    (file,) = (cache_root() / "embeddings").iterdir()
    with sqlite3.connect(file) as database:
        database.execute("UPDATE entries SET value = zeroblob(length(value)) WHERE rowid <= 3")
    assert computed(models.xlmr) == 3
    file.write_bytes(b"not a database" * 500)
    np.testing.assert_allclose(encoder(models.xlmr).encode(TEXTS), expected, atol=1e-6)


def test_a_cache_hit_is_never_shown_as_speed(models):
    first, second = (evaluate(encoder(models.xlmr), builtin(rows=50)).facts for _ in range(2))
    assert (first["measured_earlier"], second["measured_earlier"]) == (False, True)
    for name in ("sentences_per_second", "latency_ms", "peak_memory_mb"):
        assert second[name] == first[name]


def test_the_batch_is_halved_when_memory_runs_out(models, monkeypatch):
    expected, forward = encoder(models.xlmr).encode(TEXTS), native.Native.forward

    def small_memory(self, sentences, tokens, readouts):
        if sum(map(len, tokens)) > 100:
            raise torch.OutOfMemoryError("CUDA out of memory")
        return forward(self, sentences, tokens, readouts)

    monkeypatch.setattr(native.Native, "forward", small_memory)
    shutil.rmtree(cache_root() / "embeddings")
    np.testing.assert_allclose(encoder(models.xlmr).encode(TEXTS), expected, atol=1e-5)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_cuda_gives_the_processors_vectors(models):
    on_gpu = load_encoder("model", path=models.xlmr)
    np.testing.assert_allclose(on_gpu.encode(TEXTS), encoder(models.xlmr).encode(TEXTS), atol=1e-4)
    assert on_gpu.facts()["device"] == "cuda"


def test_a_cached_run_imports_no_torch(models):
    settings = ["encoder=model", f"encoder.path={models.xlmr}", "data=file", f"data.path={write_splits('splits')}"]
    cli(*settings)
    imports = subprocess.run(
        [sys.executable, "-X", "importtime", "-c", "from sepadan.cli.main import main; main()", *settings],
        capture_output=True,
        text=True,
        check=True,
    ).stderr
    modules = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert "mlflow" in modules and not modules & {"torch", "transformers", "gensim", "datasets"}


@pytest.mark.parametrize(
    ("settings", "message"), [({"layer": 4}, "layers 1 to 3"), ({"max_length": 65}, "at most 64 tokens")]
)
def test_settings_beyond_the_model_are_refused(models, settings, message):
    with pytest.raises(SepadanError, match=message):
        encoder(models.xlmr, **settings).encode(TEXTS)


def test_a_models_own_code_does_not_run_by_default(models):
    folder = Path(shutil.copytree(models.raw, "custom"))
    (folder / "own.py").write_text("open('ran', 'w')")
    config = json.loads((folder / "config.json").read_text())
    config |= {"model_type": "own", "auto_map": {"AutoConfig": "own.Config", "AutoModel": "own.Model"}}
    (folder / "config.json").write_text(json.dumps(config))
    with pytest.raises(SepadanError, match="trust_remote_code=true"):
        encoder("custom").encode(TEXTS)
    assert not Path("ran").exists()


def test_indobert_loads_from_a_hub_and_then_needs_no_connection(models, server, tmp_path):
    files = {file.name: file.read_bytes() for file in Path(models.bert).iterdir()} | {"tf_model.h5": b"unused"}
    server.repos = {"models/indobenchmark/indobert-base-p1": ("a" * 40, files)}
    hub = {"HF_ENDPOINT": server.url, "HF_HOME": str(tmp_path / "hub")}
    cli("encoder=indobert_base", **hub)
    requests = list(server.requests)
    cli("encoder=indobert_base", "encoder.pooling=cls", **hub)
    run = stored_runs()[0]
    assert run.data.params["used.revision"] == "a" * 40
    assert run.data.metrics["spearman"] == pytest.approx(evaluate(encoder(models.bert)).metrics["spearman"], abs=1e-4)
    assert server.requests == requests and not any("h5" in path for path, _ in requests)
    assert f"{server.url}/LazarusNLP/congen" in cli("encoder=indobert", ok=False, **hub)


def test_one_batch_on_each_core_gives_the_same_vectors(models):
    threads, sentences = torch.get_num_threads(), texts("test", 100)
    torch.set_num_threads(2)
    try:
        np.testing.assert_allclose(
            encoder(models.xlmr).encode(sentences), SentenceTransformer(models.xlmr).encode(sentences), atol=1e-5
        )
    finally:
        torch.set_num_threads(threads)

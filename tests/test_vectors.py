import gzip
import os
import pickle
import re
from pathlib import Path

import numpy as np
import pytest
from gensim.models import KeyedVectors
from gensim.models.fasttext import load_facebook_vectors
from standins import builtin, texts

from sepadan import SepadanError, evaluate, load_encoder
from sepadan.cache import cache_root
from sepadan.encoders.vectors import text_format
from sepadan.encoders.vectors.download import download

PLAIN = b"3 2\nibu 1 2 \nayah 3 4 \nadik 5 6 \n"


def vectors_of(content, words=("ibu", "ayah", "adik")):
    Path("words.vec").write_bytes(content)
    return load_encoder("fasttext", vectors="words.vec").encode(list(words)).tolist()


@pytest.mark.parametrize("kind", ["vec", "bin", "vec.gz", "bin.gz"])
def test_scores_equal_a_plain_gensim_loop(word_files, kind, monkeypatch):
    monkeypatch.setattr(text_format, "_BLOCK", 5_000)  # many blocks
    path = source = getattr(word_files, kind[:3])
    if kind.endswith(".gz"):
        (path := Path(f"words.{kind}")).write_bytes(gzip.compress(source.read_bytes()))
    oracle = KeyedVectors.load_word2vec_format(source) if kind[:3] == "vec" else load_facebook_vectors(str(source))

    def mean(text):
        known = [oracle[word] for word in re.findall(r"\w+", text.lower()) if word in oracle]
        return np.mean(known, axis=0, dtype=float) if known else np.zeros(16)

    def cosine(a, b):
        return a @ b / (np.linalg.norm(a) * np.linalg.norm(b) or 1)

    pairs = builtin()
    expected = [cosine(mean(a), mean(b)) for a, b in zip(pairs["text_1"], pairs["text_2"], strict=True)]
    result = evaluate("fasttext", vectors=path)
    np.testing.assert_allclose(result.predictions["predicted"], expected, rtol=0, atol=1e-6)
    words = [word for text in texts("test") for word in re.findall(r"\w+", text.lower())]
    assert result.facts["coverage"] == pytest.approx(np.mean([word in oracle.key_to_index for word in words]))


@pytest.mark.parametrize(
    "content",
    [
        PLAIN.replace(b" \n", b"\r\n"),
        PLAIN.replace(b"4 \n", b"4\n").rstrip(),
        b"\xef\xbb\xbf" + PLAIN + b"\n",
        b"4 2\nkaf\xc3 9 9 \n" + PLAIN[4:],
        b"4" + PLAIN[1:] + b"ibu 9 9 \n",
        '7 2\nibu\u00a0ku 9 9 \n\u2028 9 9 \na\rb 9 9 \n"x 9 9 \n'.encode() + PLAIN[4:],
    ],
    ids=["crlf", "uneven ends", "bom", "not utf-8", "repeated word", "unicode spaces"],
)
def test_an_awkward_vec_gives_the_plain_vectors(content):
    assert vectors_of(content) == [[1, 2], [3, 4], [5, 6]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"5" + PLAIN[1:], "promises 5 words, but 3"),
        (b"2" + PLAIN[1:], "promises 2 words, but 3"),
        (PLAIN.replace(b"3 4", b"3"), r"line 3 \(word 'ayah'\): 1 numbers"),
        (PLAIN.replace(b"3 4", b"3 4 5"), "line 3 .* 3 numbers"),
        (PLAIN.replace(b"3 4", b"3 nan"), "line 3 .* not a finite number"),
        (PLAIN.replace(b"3 4", b"3 1e99"), "line 3 .* not a finite number"),
        (gzip.compress(PLAIN)[:-12], "damaged"),
    ],
)
def test_a_broken_vec_is_named_and_leaves_nothing_in_the_cache(content, message):
    with pytest.raises(SepadanError, match=rf"words\.vec.*{message}"):
        vectors_of(content)
    assert not list((cache_root() / "vectors").iterdir())


def test_a_cut_bin_is_refused(word_files):
    with pytest.raises(SepadanError, match="ends too early"):
        vectors_of(word_files.bin.read_bytes()[:200_000])


def test_a_pickle_is_never_opened():
    class Payload:
        def __reduce__(self):
            return os.mkdir, ("unpickled",)

    with pytest.raises(SepadanError, match="pickle"):
        vectors_of(pickle.dumps(Payload()))
    assert not Path("unpickled").exists()


def test_a_changed_file_of_the_same_size_and_date_is_read_again():
    import time

    vectors_of(PLAIN)
    time.sleep(0.05)
    load_encoder("fasttext", vectors="words.vec").encode(["ibu"])  # now its hash is remembered
    before = Path("words.vec").stat()
    Path("words.vec").write_bytes(PLAIN.replace(b"1 2", b"7 8"))
    os.utime("words.vec", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert load_encoder("fasttext", vectors="words.vec").encode(["ibu"]).tolist() == [[7, 8]]


def test_a_damaged_conversion_is_made_again():
    vectors_of(PLAIN)
    next(cache_root().rglob("matrix.f32")).write_bytes(bytes(24))
    assert vectors_of(PLAIN) == [[1, 2], [3, 4], [5, 6]]


def test_local_vectors_follow_their_seed(monkeypatch, tmp_path):
    def scores(seed, cache):
        monkeypatch.setenv("SEPADAN_CACHE", str(tmp_path / cache))
        return evaluate("fasttext", seed=seed, vectors_epochs=3).predictions["predicted"]

    first = scores(1, "a")
    assert first.equals(scores(1, "b")) and not first.equals(scores(2, "a"))


def test_local_vectors_never_train_on_the_evaluated_pairs():
    with pytest.raises(SepadanError, match=r"vectors\.corpus"):
        evaluate("fasttext", builtin(), vectors="local")


def test_a_cut_download_resumes(server):
    server.files["/v.vec"] = content = os.urandom(400_000)
    server.cuts = [140_000, 140_000]
    with pytest.raises(SepadanError, match=r"kept for the next try.*vectors\.path"):
        download(f"{server.url}/v.vec")
    assert not list(cache_root().rglob("v.vec"))
    assert download(f"{server.url}/v.vec").read_bytes() == content
    assert server.requests[-1][1] == "bytes=131072-"
    download(f"{server.url}/v.vec")
    assert len(server.requests) == 3


def test_a_file_that_changed_during_the_pause_is_fetched_whole(server):
    server.files["/v.vec"], server.cuts = os.urandom(400_000), [140_000, 140_000]
    with pytest.raises(SepadanError):
        download(f"{server.url}/v.vec")
    server.files["/v.vec"] = content = os.urandom(400_000)
    assert download(f"{server.url}/v.vec").read_bytes() == content

"""Small stand-ins in the real formats, and a loopback server that plays the Hub and Facebook's file host."""

import hashlib
import http.server
import json
import re
import threading
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import unquote, urlsplit

import pandas as pd

from sepadan.data.sources import BUILTIN


def builtin(split="test", rows=None):
    return pd.read_csv(BUILTIN / f"{split}.csv", nrows=rows)


def texts(split="train", rows=None):
    pairs = builtin(split, rows)
    return [*pairs["text_1"], *pairs["text_2"]]


def write_splits(folder, rows=60, splits=("train", "dev", "test")):
    Path(folder).mkdir(exist_ok=True)
    for split in splits:
        builtin(split, rows).to_csv(Path(folder, f"{split}.csv"), index=False)
    return Path(folder)


def word_files(folder):
    """A .vec and a .bin, both written by gensim."""
    from gensim.models import FastText
    from gensim.models.fasttext import save_facebook_model

    sentences = [re.findall(r"\w+", text.lower()) for text in texts()] + [text.split() for text in texts()]
    model = FastText(sentences, vector_size=16, min_count=1, bucket=2_000, epochs=15, sg=1, workers=1, seed=1)
    model.wv.save_word2vec_format(str(folder / "words.vec"))
    save_facebook_model(model, str(folder / "words.bin"))
    return SimpleNamespace(vec=folder / "words.vec", bin=folder / "words.bin")


def tiny_models(folder):
    """Random weights in the layouts of IndoBERT, XLM-R and ALBERT, and one with a dense layer and a prompt."""
    import torch
    import transformers
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer import modules

    words = sorted({word for text in texts() for word in re.findall(r"\w+|[^\w\s]", text.lower())})
    letters = "abcdefghijklmnopqrstuvwxyz0123456789"
    size = {"hidden_size": 32, "num_hidden_layers": 3, "num_attention_heads": 4, "intermediate_size": 64}
    size |= {"max_position_embeddings": 66, "initializer_range": 0.2}
    torch.manual_seed(0)

    # As indobert-base-p1 is published: pickled weights, and a vocabulary but no tokenizer.json.
    pieces = list(
        dict.fromkeys(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words, *letters, *(f"##{c}" for c in letters)])
    )
    config = transformers.BertConfig(vocab_size=len(pieces), **size)
    config.save_pretrained(folder / "bert")
    torch.save(transformers.BertModel(config).state_dict(), folder / "bert" / "pytorch_model.bin")
    (folder / "bert" / "vocab.txt").write_text("\n".join(pieces) + "\n", encoding="utf-8")

    albert = transformers.AlbertModel(transformers.AlbertConfig(vocab_size=len(pieces), embedding_size=16, **size))
    albert.save_pretrained(folder / "albert")
    transformers.AutoTokenizer.from_pretrained(folder / "bert").save_pretrained(folder / "albert")

    unigrams = [
        "<s>",
        "<pad>",
        "</s>",
        "<unk>",
        *(f"▁{w}" for w in words),
        "▁",
        *letters,
        *letters[:26].upper(),
        "<mask>",
    ]
    transformers.XLMRobertaTokenizer(vocab=[(piece, -1.0) for piece in unigrams]).save_pretrained(folder / "raw")
    config = transformers.XLMRobertaConfig(vocab_size=len(unigrams), type_vocab_size=1, **size)
    transformers.XLMRobertaForMaskedLM(config).save_pretrained(folder / "raw")

    def sentence_model(name, *rest, **options):
        first = modules.Transformer(str(folder / "raw"), max_seq_length=24)
        SentenceTransformer(modules=[first, *rest], device="cpu", **options).save(
            str(folder / name), create_model_card=False
        )

    prompted = {"prompts": {"query": "tanya: "}, "default_prompt_name": "query"}
    sentence_model("xlmr", modules.Pooling(32, "mean"))
    sentence_model("prompted", modules.Pooling(32, "cls"), modules.Normalize(), **prompted)
    sentence_model("dense", modules.Pooling(32, "mean", include_prompt=False), modules.Dense(32, 8), **prompted)
    return SimpleNamespace(**{path.name: str(path) for path in folder.iterdir()})


class Server(http.server.ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files = {}  # by path
        self.repos = {}  # "datasets/OWNER/NAME" or "models/OWNER/NAME" -> (commit, files)
        self.requests = []  # (path, Range header)
        self.cuts = []  # for each coming download, the byte of the file at which the connection drops

    def __enter__(self):
        threading.Thread(target=self.serve_forever, kwargs={"poll_interval": 0.02}, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        path = unquote(urlsplit(self.path).path)
        self.server.requests.append((path, self.headers.get("Range")))
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if path in self.server.files:
            return self._file(self.server.files[path])
        for repo, (commit, files) in self.server.repos.items():
            page = f"/{repo.removeprefix('models/')}/resolve/"
            if path.startswith(page):
                revision, _, name = path.removeprefix(page).partition("/")
                if revision in (commit, "main") and name in files:
                    return self._file(files[name], {"X-Repo-Commit": commit})
                return self._send(404, b"", {"X-Error-Code": "EntryNotFound", "X-Repo-Commit": commit})
            if path.startswith(f"/api/{repo}"):
                return self._api(repo, commit, files, path.removeprefix(f"/api/{repo}").split("/")[1:])
        self._send(404, b"", {"X-Error-Code": "RepoNotFound"})

    do_HEAD = do_POST = do_GET

    def _api(self, repo, commit, files, parts):
        if parts[1:2] not in ([], [commit], ["main"]):
            return self._send(404, b"", {"X-Error-Code": "RevisionNotFound"})
        if parts[:1] in (["tree"], ["paths-info"]):
            below = "/".join(parts[2:])
            listed = [{"type": "file", "path": n, "size": len(c), "oid": _hash(c)} for n, c in files.items()]
            listed += [
                {"type": "directory", "path": d, "oid": "0"} for d in {n.rpartition("/")[0] for n in files} - {""}
            ]
            deep = "recursive=true" in self.path.lower() or parts[0] == "paths-info"
            answer = [
                e for e in listed if (e["path"].startswith(below) if deep else e["path"].rpartition("/")[0] == below)
            ]
        else:
            answer = {"id": repo.partition("/")[2], "sha": commit, "siblings": [{"rfilename": name} for name in files]}
        self._send(200, json.dumps(answer).encode(), {"Content-Type": "application/json"})

    def _file(self, content, headers=None):
        headers = {"ETag": f'"{_hash(content)}"', **(headers or {})}
        start, status = 0, 200
        if "Range" in self.headers and self.headers.get("If-Range", headers["ETag"]) == headers["ETag"]:
            start, status = int(re.search(r"\d+", self.headers["Range"])[0]), 206
            headers["Content-Range"] = f"bytes {start}-{len(content) - 1}/{len(content)}"
        cut = self.server.cuts.pop(0) - start if self.server.cuts else None
        self._send(status, content[start:], headers, cut)

    def _send(self, status, body, headers, cut=None):
        self.send_response(status)
        for header in {**headers, "Content-Length": str(len(body))}.items():
            self.send_header(*header)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body[:cut])

    def log_message(self, *_):
        pass


def _hash(content):
    return hashlib.sha1(content).hexdigest()


def stsb_repo():
    """The columns of stsb_mt_id, with our own sentences: the gold is a string, and `score` a serial number."""
    files = {}
    for split, name in (("dev", "validation"), ("test", "test")):
        pairs = builtin(split, 80)
        pairs = pd.concat([pairs, pairs.head(5)], ignore_index=True)
        about = {"domain": "main-captions", "data": "MSRvid", "type": "2012test"}
        table = pairs[["text_1", "text_2"]].assign(**about, correlation=pairs["gold"].map("{:.3f}".format))
        table["score"] = [f"{i * 7 % 90:04d}" for i in range(len(table))]
        files[f"data/{name}-00000-of-00001.parquet"] = table.to_parquet()
    return {"datasets/LazarusNLP/stsb_mt_id": ("d0095a14faeaad923263a0ce2d301f8163b94106", files)}


def configured_repo(tables):
    """Files and a card for a repository with several configs, from {config: {split: frame}}."""
    files, configs = {}, []
    for config, splits in tables.items():
        files |= {f"{config}/{split}.parquet": frame.to_parquet() for split, frame in splits.items()}
        configs.append(
            {"config_name": config, "data_files": [{"split": s, "path": f"{config}/{s}.parquet"} for s in splits]}
        )
    return files | {"README.md": f"---\nconfigs: {json.dumps(configs)}\n---\n".encode()}


def semrel_repo():
    def table(split, rows):
        pairs = builtin(split, rows)
        return pd.DataFrame({"sentence1": pairs["text_1"], "sentence2": pairs["text_2"], "label": pairs["gold"] / 5})

    tables = {
        config: {split: table(split, rows) for split in ("dev", "test")} for config, rows in (("eng", 9), ("ind", 50))
    }
    return {"datasets/SemRel/SemRel2024": ("ef5c383d1b87eb8feccde3dfb7f95e42b1b050dd", configured_repo(tables))}


TOPICS = ["daily life", "health", "travel"]


def labelled(split, language="ind", rows=90):
    """Our own sentences, labelled by their domain. Other languages are made by shifting letters, and share the ids."""
    pairs = builtin(split)
    pairs = pairs[pairs["domain"].isin(TOPICS)].sample(frac=1, random_state=0).head(rows)
    shift = ["ind", "eng", "jav", "sun", "min"].index(language)
    texts = pairs["text_1"].str.translate(str.maketrans("aiueo"[:shift], "oaiue"[:shift]))
    return pd.DataFrame({"id": [f"{split}{i}" for i in range(len(pairs))], "text": texts, "label": pairs["domain"]})


def write_languages(folder):
    for language, name in (("ind", "indonesian"), ("eng", "english"), ("jav", "javanese")):
        Path(folder, name).mkdir(parents=True)
        for split in ("train", "dev", "test"):
            labelled(split, language).to_csv(Path(folder, name, f"{split.replace('dev', 'valid')}.csv"), index=False)
    return Path(folder)


def nusax_repo():
    def table(split, language):
        items = labelled(split, language)
        return items.assign(label=items["label"].map(TOPICS.index)).reset_index(drop=True)

    names = {"train": "train", "validation": "dev", "test": "test"}
    tables = {code: {name: table(split, code) for name, split in names.items()} for code in ("ind", "jav")}
    return {"datasets/mteb/NusaX-senti": ("7b2ff4facde8a6473f667a38edef1d03ce9ca0dc", configured_repo(tables))}


def tiny_marian(folder):
    """Random weights in the layout of opus-mt, with its two SentencePiece models."""
    import sentencepiece
    import torch
    import transformers

    folder.mkdir()
    with (folder / "source.spm").open("wb") as file:
        options = {"vocab_size": 300, "minloglevel": 2}
        sentencepiece.SentencePieceTrainer.train(sentence_iterator=iter(texts()), model_writer=file, **options)
    pieces = sentencepiece.SentencePieceProcessor(str(folder / "source.spm")).id_to_piece(list(range(3, 300)))
    (folder / "target.spm").write_bytes((folder / "source.spm").read_bytes())
    vocabulary = {piece: i for i, piece in enumerate(["</s>", "<unk>", *pieces, "<pad>"])}
    (folder / "vocab.json").write_text(json.dumps(vocabulary))
    sizes = {
        f"{side}_{key}": n
        for side in ("encoder", "decoder")
        for key, n in {"layers": 1, "attention_heads": 2, "ffn_dim": 16}.items()
    }
    ids = {"pad_token_id": 299, "decoder_start_token_id": 299, "eos_token_id": 0, "forced_eos_token_id": 0}
    torch.manual_seed(0)
    config = transformers.MarianConfig(
        vocab_size=300, d_model=16, max_position_embeddings=48, init_std=1.0, **sizes, **ids
    )
    transformers.MarianMTModel(config).save_pretrained(folder)
    return folder

"""What each side of a benchmark runs, in a process of its own: `contenders.py NAME ARGUMENT...`.

A function that returns seconds is timed on that part alone. The others are timed from start to exit.
"""

import re
import sys
import time

XLMR = "sentence-transformers/paraphrase-multilingual-mpnet-base-v2"
LAYERS, POOLINGS = (3, 6, 9, 12), ("mean", "cls", "max")


def _seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def _test_pairs(folder):
    import pandas as pd

    pairs = pd.read_csv(f"{folder}/test.csv")
    return (
        list(pairs["text_1"]),
        list(pairs["text_2"]),
        list(pairs["correlation" if "correlation" in pairs else "gold"]),
    )


def _evaluator(folder):
    from sentence_transformers.sentence_transformer.evaluation import EmbeddingSimilarityEvaluator

    return EmbeddingSimilarityEvaluator(*_test_pairs(folder))


def evaluator(folder):
    from sentence_transformers import SentenceTransformer

    print(_evaluator(folder)(SentenceTransformer(XLMR)))


def evaluator_variants(folder):
    """One process and one load. A lower layer is had by cutting the model, so it costs less."""
    from sentence_transformers import SentenceTransformer

    model, evaluate = SentenceTransformer(XLMR), _evaluator(folder)
    stack = model[0].auto_model.encoder
    layers = stack.layer
    for depth in LAYERS:
        for pooling in POOLINGS:
            stack.layer, model[1].pooling_mode = layers[:depth], pooling
            print(depth, pooling, evaluate(model))


def mteb_task(folder):
    import datasets
    import mteb
    from mteb.abstasks.sts import AbsTaskSTS
    from sentence_transformers import SentenceTransformer

    class Local(AbsTaskSTS):
        metadata = mteb.get_task("STSBenchmark").metadata.model_copy(update={"name": "Local"})
        min_score, max_score = 0, 5

        def load_data(self, **_):
            columns = dict(zip(("sentence1", "sentence2", "score"), _test_pairs(folder), strict=True))
            self.dataset = datasets.DatasetDict(test=datasets.Dataset.from_dict(columns))
            self.data_loaded = True

    print(mteb.evaluate(SentenceTransformer(XLMR), Local(), cache=None, co2_tracker=False)[0].get_score())


def _labelled(folder):
    import pandas as pd

    return [pd.read_csv(f"{folder}/{split}.csv") for split in ("train", "valid", "test")]


def plain_probe(folder):
    from sentence_transformers import SentenceTransformer
    from sklearn.linear_model import LogisticRegression
    from sklearn.metrics import f1_score

    model = SentenceTransformer(XLMR)
    train, dev, test = ((model.encode(list(items["text"])), list(items["label"])) for items in _labelled(folder))

    def f1(probe, split):
        return f1_score(split[1], probe.predict(split[0]), average="macro")

    probes = [LogisticRegression(C=c, max_iter=500).fit(*train) for c in (0.03, 0.1, 0.3, 1, 3, 10)]
    print(f"f1 {f1(max(probes, key=lambda probe: f1(probe, dev)), test):.4f}")


def trainer(folder, seed):
    """The transformers Trainer with its defaults."""
    import transformers as t
    from sklearn.metrics import f1_score

    name, (train, _, test) = "FacebookAI/xlm-roberta-base", _labelled(folder)
    tokenizer, labels = t.AutoTokenizer.from_pretrained(name), sorted(set(train["label"]))
    train, test = (
        [{**tokenizer(row.text, truncation=True), "label": labels.index(row.label)} for row in items.itertuples()]
        for items in (train, test)
    )
    t.set_seed(int(seed))
    model = t.AutoModelForSequenceClassification.from_pretrained(name, num_labels=len(labels))
    arguments = t.TrainingArguments("trained", seed=int(seed), report_to=[])
    run = t.Trainer(model, arguments, train_dataset=train, processing_class=tokenizer)
    run.train()
    found = run.predict(test)
    print(f"f1 {f1_score(found.label_ids, found.predictions.argmax(1), average='macro'):.4f}")


def import_sentence_transformers():
    import sentence_transformers  # noqa: F401


def gensim_load(path):
    from gensim.models import KeyedVectors

    return _seconds(lambda: KeyedVectors.load_word2vec_format(path))


def sepadan_load(path):
    import sepadan

    encoder = sepadan.load_encoder("fasttext", vectors=path)
    return _seconds(lambda: encoder.fit([]))


def gensim_pooling(path):
    import numpy as np
    from gensim.models import KeyedVectors
    from inputs import sentences

    vectors, texts = KeyedVectors.load_word2vec_format(path, binary=True), sentences(200_000)

    def pool(text):
        known = [vectors[word] for word in re.findall(r"\w+", text.lower()) if word in vectors]
        return np.mean(known, axis=0) if known else np.zeros(vectors.vector_size, np.float32)

    return _seconds(lambda: np.array([pool(text) for text in texts]))


def gensim_to_binary(path, out):
    """Spares the pooling benchmark the slow load, which it does not time."""
    from gensim.models import KeyedVectors

    KeyedVectors.load_word2vec_format(path).save_word2vec_format(out, binary=True)


def sepadan_pooling(path):
    from inputs import sentences

    import sepadan

    encoder, texts = sepadan.load_encoder("fasttext", vectors=path), sentences(200_000)
    encoder.fit([])
    return _seconds(lambda: encoder.encode(texts))


def _scores():
    import numpy as np

    random = np.random.default_rng(0)
    gold = random.integers(0, 26, 1_000) / 5
    return gold, gold + random.normal(size=len(gold))


def scipy_bootstrap():
    """SciPy's fastest form: a vectorised statistic, and percentile intervals."""
    from scipy import stats

    def spearman(first, second, axis):
        return stats.pearsonr(stats.rankdata(first, axis=axis), stats.rankdata(second, axis=axis), axis=axis).statistic

    scores = _scores()
    return _seconds(lambda: stats.bootstrap(scores, spearman, paired=True, n_resamples=10_000, method="percentile"))


def sepadan_bootstrap():
    import pandas as pd

    from sepadan.analysis.bootstrap import bootstrap
    from sepadan.analysis.metrics import main_statistic

    items = pd.DataFrame(dict(zip(("gold", "predicted"), _scores(), strict=True)))
    return _seconds(lambda: bootstrap(items, main_statistic)[0].interval())


def api(pairs, encoder, *settings):
    import sepadan

    print(sepadan.evaluate(encoder, pairs, **dict(setting.split("=", 1) for setting in settings)))


def multiply_rate():
    """The fastest float32 product that this processor showed us, in GFLOP/s, on a layer of xlmr's size."""
    import torch

    from sepadan.encoders.transformer.linear import linear

    weight, bias, rows = torch.randn(3072, 768), torch.randn(3072), torch.randn(768, 768)
    ways = (linear(weight, bias, "float32"), lambda x: torch.addmm(bias, x, weight.T))
    best = min(_seconds(lambda way=way: way(rows)) for way in ways for _ in range(100))
    return 2 * rows.numel() * len(weight) / best / 1e9


def encoder_rate(folder):
    """xlmr's rate in GFLOP/s on the test texts, counting only the products of its linear layers."""
    import sepadan
    from sepadan.encoders.transformer.model import Readout
    from sepadan.encoders.transformer.runner import runner_for

    first, second, _ = _test_pairs(folder)
    batches = list(runner_for(sepadan.load_encoder("xlmr").setup).run(list({*first, *second}), [Readout(12, "mean")]))
    operations = sum(sum(batch.tokens) for batch in batches) * 2 * 12 * (4 * 768 * 768 + 2 * 768 * 3072)
    return operations / sum(batch.seconds[0] for batch in batches) / 1e9


if __name__ == "__main__":
    if (figure := globals()[sys.argv[1]](*sys.argv[2:])) is not None:
        print(f"figure={figure}")

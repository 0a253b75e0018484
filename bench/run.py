"""Times Sepadan beside its peers, and prints the tables in docs/speed.md. Run it with nothing else running."""

import argparse
import os
import platform
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import inputs
from contenders import LAYERS, POOLINGS

HERE = Path(__file__).resolve().parent
# A parent's memory counts toward its child's peak, so a small process stands between.
LAUNCH = (
    "import os, sys, time; start = time.perf_counter();"
    "_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0);"
    "print(f'\\nwhole={time.perf_counter() - start} peak={usage.ru_maxrss}'); sys.exit(bool(status))"
)


class Bench:
    def __init__(self, scratch, arguments):
        self.scratch, self.rounds = scratch, arguments.rounds
        self.data, self.labelled = arguments.data.resolve(), arguments.labelled.resolve()
        self.vectors = scratch / "words.vec"
        self.notes = [f"{processor()}; Python {platform.python_version()}; {time.strftime('%Y-%m-%d')}."]

    def measure(self, command, clear=None, folder=None):
        """Seconds, peak megabytes and output of one process, in a fresh folder unless given one."""
        if clear:
            shutil.rmtree(self.scratch / "cache" / clear, ignore_errors=True)
        settings = {"SEPADAN_CACHE": str(self.scratch / "cache"), "HF_HUB_DISABLE_TELEMETRY": "1"}
        done = subprocess.run(
            [sys.executable, "-c", LAUNCH, sys.executable, *map(str, command)],
            cwd=folder or tempfile.mkdtemp(dir=self.scratch),
            env={key: value for key, value in os.environ.items() if key != "MLFLOW_TRACKING_URI"} | settings,
            capture_output=True,
            text=True,
        )
        if done.returncode:
            sys.exit(f"{command} failed:\n{done.stderr[-2000:]}")
        found = dict(re.findall(r"\b(figure|whole|peak)=(\S+)", done.stdout))
        seconds = float(found.get("figure", found["whole"]))
        print(f"{seconds:9.3f}  {' '.join(map(str, command[1:]))}", file=sys.stderr, flush=True)
        return seconds, int(found["peak"]) / (1e6 if sys.platform == "darwin" else 1e3), done.stdout + done.stderr

    def alternate(self, **sides):
        """Each side once a round. Gives its median seconds, its highest peak and its last output."""
        runs = [{name: side() for name, side in sides.items()} for _ in range(self.rounds)]
        each = {name: list(zip(*(run[name] for run in runs), strict=True)) for name in sides}
        return {name: (statistics.median(times), max(peaks), outs[-1]) for name, (times, peaks, outs) in each.items()}

    def sepadan(self, *settings, **options):
        return lambda: self.measure([HERE.parent / "src" / "run.py", *settings], **options)

    def contender(self, *arguments, **options):
        return lambda: self.measure([HERE / "contenders.py", *arguments], **options)

    def transformers(self):
        job = ("encoder=xlmr", "data=file", f"data.path={self.data}")
        self.sepadan("encoder=xlmr", "data=file", f"data.path={self.pairs(10)}")()  # downloads, if need be
        first = self.sepadan(*job, clear=".")()
        again = tempfile.mkdtemp(dir=self.scratch)
        self.sepadan(*job, folder=again)()
        layers, poolings = ",".join(map(str, LAYERS)), ",".join(POOLINGS)
        times = self.alternate(
            evaluator=self.contender("evaluator", self.data),
            int8=self.sepadan(*job, "encoder.precision=int8", clear="embeddings"),
            variants=self.sepadan(*job, f"encoder.layer={layers}", f"encoder.pooling={poolings}", clear="embeddings"),
            mteb=self.contender("mteb_task", self.data),
            exact=self.sepadan(*job, clear="embeddings"),
            again=self.sepadan(*job, folder=again),
        )
        name = min(("evaluator", "mteb"), key=lambda peer: times[peer][0])
        yield row("`xlmr`, exact, nothing cached", times["exact"], name, times[name], "2.5 (1.8 without AVX-512)")
        yield row(
            "the same with `encoder.precision=int8`", times["int8"], name, times[name], "3.5 (2.7 without AVX-512)"
        )
        variants = self.contender("evaluator_variants", self.data)()
        yield row("12 variants: 4 layers by 3 poolings", times["variants"], "evaluator, 12 times", variants, "12")
        yield row("the same command again", times["again"], name, times[name], "10")
        yield row("the very first run, with its conversion", first, name, times[name], "1")
        exact, int8 = (re.search(r"xlmr\S*(?: \S+=\S+)? +(0\.\d+)", times[side][2])[1] for side in ("exact", "int8"))
        ours, best = self.contender("encoder_rate", self.data)()[0], self.contender("multiply_rate")()[0]
        self.notes += [
            f"The evaluator took {times['evaluator'][0]:.1f} s, and mteb {times['mteb'][0]:.1f} s.",
            f"Spearman is {exact} exact, and {int8} with int8.",
            f"The encoder ran at {ours:.0f} GFLOP/s: {ours / best:.0%} of this processor's measured {best:.0f}.",
        ]

    def words(self):
        binary = self.scratch / "words.bin"
        self.contender("gensim_to_binary", self.word_vectors(), binary)()
        times = self.alternate(
            gensim=self.contender("gensim_load", self.vectors),
            first=self.contender("sepadan_load", self.vectors, clear="."),
            later=self.contender("sepadan_load", self.vectors),
            loop=self.contender("gensim_pooling", binary),
            pooling=self.contender("sepadan_pooling", self.vectors),
        )
        yield row("loading a 200,000 by 300 `.vec`, first", times["first"], "gensim", times["gensim"], "15")
        yield row("loading it later", times["later"], "gensim", times["gensim"], "200")
        yield row("word pooling on 200,000 sentences", times["pooling"], "a loop over gensim", times["loop"], "5")

    def small(self):
        times = self.alternate(
            scipy=self.contender("scipy_bootstrap"),
            bootstrap=self.contender("sepadan_bootstrap"),
            imported=self.contender("import_sentence_transformers"),
            usage=self.sepadan("--help"),
            choices=self.sepadan("list"),
        )
        yield row("10,000 resamples of 1,000 pairs", times["bootstrap"], "SciPy", times["scipy"], "20")
        for side, command in (("usage", "--help"), ("choices", "list")):
            yield row(f"`sepadan {command}`", times[side], "importing sentence-transformers", times["imported"], "10")

    def probe(self):
        job = ("encoder=xlmr", "data=file", f"data.path={self.labelled}")
        self.sepadan("encoder=xlmr", "data=file", f"data.path={self.pairs(10)}")()  # converts it
        times = self.alternate(
            plain=self.contender("plain_probe", self.labelled),
            int8=self.sepadan(*job, "encoder.precision=int8", clear="embeddings"),
            exact=self.sepadan(*job, clear="embeddings"),
            cached=self.sepadan(*job),
        )
        peer = "sentence-transformers and scikit-learn"
        for side, name in (("exact", "`task=probe`"), ("int8", "the same in int8"), ("cached", "the same, cached")):
            yield row(name, times[side], peer, times["plain"], "2")
        self.notes.append("The probe's F1: " + ", ".join(f"{side} {f1(times[side])}" for side in times) + ".")

    def finetune(self):
        self.sepadan("encoder=xlmr_base", "data=file", f"data.path={self.pairs(10)}")()
        job = ("encoder=xlmr_base", "task=finetune", "data=file", f"data.path={self.labelled}")
        seeds = {"ours": [], "plain": []}

        def with_next_seed(side, command):
            seeds[side].append(f1(measured := command(len(seeds[side]))()))
            return measured

        times = self.alternate(
            ours=lambda: with_next_seed("ours", lambda seed: self.sepadan(*job, f"seed={seed}")),
            plain=lambda: with_next_seed("plain", lambda seed: self.contender("trainer", self.labelled, seed)),
        )
        yield row("`task=finetune`", times["ours"], "`Trainer`", times["plain"], "2")
        self.notes += [f"Fine-tuning's F1 by seed, {side}: {', '.join(found)}." for side, found in seeds.items()]

    def growth(self):
        words = ("vectors=file", f"vectors.path={self.word_vectors()}")
        self.contender("sepadan_load", self.vectors)()
        self.sepadan("encoder=minilm", "data=file", f"data.path={self.pairs(10, 6)}")()  # converts it
        sizes = [(10, 12), (10_000, 12), (100_000, 12), (10, 120), (10_000, 120), (100_000, 120)]
        plan = [("fasttext", size) for size in [*sizes, (1_000_000, 12)]]
        plan += [(name, size) for name in ("fasttext_sif", "tfidf") for size in sizes[1:3]]
        plan += [("tfidf", sizes[4]), *(("minilm", size) for size in [(10, 12), (100, 12), (1_000, 12)])]
        for name, size in plan:
            pairs, settings = self.pairs(*size), words if name.startswith("fasttext") else ()
            whole = self.sepadan(f"encoder={name}", *settings, "data=file", f"data.path={pairs}", clear="embeddings")()
            api = self.contender("api", pairs, name, *settings, clear="embeddings")()
            yield f"| `{name}` | {size[0]:,} | {size[1]} | {shown(whole)} | {shown(api)} |"

    def word_vectors(self):
        if not self.vectors.exists():
            inputs.write_vectors(self.vectors)
        return self.vectors

    def pairs(self, count, length=12):
        if not (path := self.scratch / f"pairs-{count}-{length}.csv").exists():
            inputs.write_pairs(path, count, length)
        return path


def shown(measured):
    return f"{measured[0]:.3g} s, {measured[1]:,.0f} MB"


def row(job, ours, peer, theirs, target):
    return f"| {job} | {shown(ours)} | {peer} | {shown(theirs)} | {theirs[0] / ours[0]:,.1f}x | {target} |"


def f1(measured):
    return re.search(r"f1 (\d\.\d+)", measured[2])[1]


def processor():
    about = Path("/proc/cpuinfo").read_text() if Path("/proc/cpuinfo").exists() else ""
    name = re.search(r"model name\s*: (.*)", about)
    return f"{name[1] if name else platform.processor()}, {os.cpu_count()} cores{', AVX-512' * ('avx512f' in about)}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "parts", nargs="*", help="of transformers, words, small (the default three), probe, finetune and growth"
    )
    parser.add_argument("--data", type=Path, default=HERE.parents[1] / "shared" / "data" / "stsb-id-subset")
    parser.add_argument("--labelled", type=Path, default=HERE.parents[1] / "shared/data/nusax-senti/indonesian")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    parts = arguments.parts or ["transformers", "words", "small"]
    if "transformers" in parts and not (arguments.data / "test.csv").exists():
        sys.exit("Give --data a folder whose test.csv has text_1, text_2 and gold, such as src/sepadan/data/builtin.")
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch), arguments)
        if rows := [line for part in parts if part != "growth" for line in getattr(bench, part)()]:
            print(
                "| Job | Sepadan | Peer | Peer's time | Ratio | Goal |\n|---|--:|---|--:|--:|--:|",
                *rows,
                "",
                sep="\n",
            )
        if "growth" in parts:
            print(
                "| Encoder | Pairs | Words a text | Command line | Python API |\n|---|--:|--:|--:|--:|",
                *bench.growth(),
                "",
                sep="\n",
            )
        print(*bench.notes, sep="\n")


if __name__ == "__main__":
    main()

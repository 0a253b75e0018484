"""`sepadan train`: one recipe, one encoder, one model folder."""

import shlex
from pathlib import Path

from sepadan.cache import digest
from sepadan.cli.main import Arguments
from sepadan.cli.plan import hydra_session, one_spec, typed_value
from sepadan.cli.verbs import take
from sepadan.errors import SepadanError, require_choice
from sepadan.evaluation import job_key, load_corpus, load_data, versions
from sepadan.learning.folder import building, check_free, describe
from sepadan.progress import say
from sepadan.registry import public
from sepadan.spec import shareable


def train(arguments: Arguments) -> None:
    registry, own = arguments.registry, take(arguments, others_allowed=True, recipe=None, out=None, overwrite=False)
    if not own["recipe"] or not own["out"]:
        raise SepadanError(f"Give recipe={'|'.join(registry.choices('recipe'))} and out=FOLDER.")
    settings, others = registry.defaults("recipe", own["recipe"]), []
    for setting in arguments.settings:
        if setting.startswith("recipe."):
            key = setting.partition("=")[0].removeprefix("recipe.")
            require_choice(f"setting of recipe={own['recipe']}:", key, public(settings))
            settings[key] = typed_value(setting)
        else:
            others.append(setting)
    with hydra_session():
        spec = one_spec(["encoder=xlmr", *others], registry)
    if unused := [key for key in spec.asked if key.partition(".")[0] in ("post", "score", "task", "select")]:
        raise SepadanError(f"{unused[0]} is not part of a model. Give it when you evaluate the model.")
    out = Path(own["out"]).expanduser().resolve()
    check_free(out, own["overwrite"])
    corpus, encoder = load_corpus(spec) or [], spec.build("encoder")
    has_data = any(key.partition(".")[0] == "data" for key in spec.asked)
    data = load_data(spec, evaluated=False).for_learning() if has_data else None
    recipe = registry.build(settings)

    from sepadan.tracking.recording import Heading, recording, tidy
    from sepadan.tracking.store import Store
    from sepadan.training.lesson import Lesson

    params = {"recipe": own["recipe"]} | {f"recipe.{key}": str(value) for key, value in public(settings).items()}
    params |= spec.params("encoder", "vectors", *["data"] * bool(data)) | spec.options()
    key = digest(params, job_key(spec, encoder, data))
    tidy(Store())
    name = f"{own['recipe']} {spec.label()}"
    say(name)
    with (
        building(out, key, own["overwrite"]) as (folder, checkpoint),
        recording(Heading(name, params | {"out": str(out)}, "training")) as run,
    ):
        lesson = Lesson(encoder, data, corpus, spec.config["seed"], folder, checkpoint, run.log)
        figures = recipe.run(lesson)
        for figure, value in figures.items():
            run.log(figure, value, 0)
        material = lesson.material + [f"{Path(params.get('corpus', '')).name}: {len(corpus):,} sentences"] * bool(
            corpus
        )
        describe(
            folder,
            f"{out.name}: {name}",
            material,
            shareable(params),
            figures,
            encoder,
            lesson.learnt_from,
            versions=versions(),
        )
    print(*(f"{figure}: {round(value, 4):g}" for figure, value in figures.items()), sep="\n")
    print(f"Wrote {out}. Evaluate it with: sepadan encoder=model {shlex.quote(f'encoder.path={out}')} data=...")

"""What `dialogue evaluate` shows for one language's generator."""

from dialogue import Figure, Report, Table, require_extra
from dialogue_models.bundle import Bundle
from dialogue_models.generator import evaluation
from dialogue_models.generator.pairs import Runs, sample_pairs, usable_runs
from dialogue_models.generator.replies import Choice, Replier
from dialogue_plugins.generator.training_job import TrainingJob

# Scores cover only short turns, so that they compare across recipes.
_LONGEST_TURN = 60
# For sample replies where there is nothing held out.
_PROMPTS = {
    "ja": ["週末は山に登りました", "最近寒くなってきましたね", "どんな音楽が好きですか？"],
    "en": ["I saw a horror film last night", "Our team lost again", "What music do you like?"],
}


def report(training: TrainingJob, bundle: Bundle, replier: Replier) -> Report:
    """Fresh scores if there are held-out conversations here, else those that the bundle holds."""
    settings, lang = training.settings, training.lang
    if settings.test:
        method, held_out = "test files", training.read(settings.test)
    else:
        method, held_out = "dev split", [] if training.missing_data() else training.splits()[1]
    runs = usable_runs(held_out, _LONGEST_TURN) or usable_runs(held_out, 1000)
    if runs:
        scores, prompts = _measure(training, replier, runs)
    else:
        method, scores = "dev split, as recorded in training", bundle.manifest["metrics"]
        prompts = _PROMPTS.get(lang, [])
    samples = {prompt: replier.reply([prompt], training.cut) for prompt in prompts[:12]}
    rows = [(name.replace("_", " "), round(value, 3)) for name, value in scores.items()]
    parts: list[Table | Figure] = [
        Table(f"{lang}: scores ({method})", ("measure", "value"), rows),
        Table(
            f"{lang}: sample replies",
            ("prompt", "reply"),
            [(prompt, one.text or f"({one.why_not})") for prompt, one in samples.items()],
        ),
    ]
    if training.bench.plots:
        parts += _figures(training, bundle, replier, samples)
    replies = [{"prompt": prompt, "reply": one.text} for prompt, one in samples.items()]
    return Report({"method": method, **scores, "samples": replies}, parts)


def _measure(
    training: TrainingJob, replier: Replier, runs: Runs
) -> tuple[dict[str, float], list[str]]:
    model, cut, job = replier.model, training.cut, f"generator {training.lang}"
    exchanges = sample_pairs(runs, 2000, model.recipe.context)
    pairs = [exchange[-2:] for exchange in exchanges]

    def score(shown: Runs) -> dict[str, float]:
        picks = evaluation.picks_true_prompt(model, shown[:600], cut)
        return evaluation.likelihoods(model, shown, cut) | {"picks_true_prompt_among_10": picks}

    training.bench.progress(job, 0, 3, "scoring")
    scores = score(pairs)
    if model.recipe.context:
        training.bench.progress(job, 1, 3, "scoring")
        scores |= {f"{name}_with_context": value for name, value in score(exchanges).items()}
    training.bench.progress(job, 2, 3, "replying")
    prompts = list(dict.fromkeys(prompt for prompt, _ in pairs))[:300]
    scores |= evaluation.diversity([replier.reply([prompt], cut) for prompt in prompts])
    training.bench.progress(job, 3, 3, "")
    return scores, prompts


def _figures(
    training: TrainingJob, bundle: Bundle, replier: Replier, samples: dict[str, Choice]
) -> list[Figure]:
    require_extra("train", "matplotlib")
    from dialogue_models.generator.plots import heat_map, learning_curves

    model, lang = replier.model, training.lang
    figures = [Figure(f"{lang}: learning curve", learning_curves({lang: bundle.manifest["curve"]}))]
    answered = [(one.source, one.tokens) for one in samples.values() if one.source]
    if answered and model.recipe.attention != "none":
        source, reply = answered[0]
        read, written = ([model.vocabulary.piece(i) for i in ids] for ids in (source.ids, reply))
        weights = evaluation.attention_weights(model, source, reply)
        figures.append(Figure(f"{lang}: attention", heat_map(read, written, weights)))
    return figures

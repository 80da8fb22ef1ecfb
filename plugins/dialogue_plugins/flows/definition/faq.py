"""Rules from the `response` column of labelled files."""

from collections import defaultdict

from dialogue import UserError
from dialogue_plugins.flows.definition.schema import Rule
from dialogue_plugins.flows.settings import Answers


def answer_rules(answers: Answers, task: str) -> list[Rule]:
    from dialogue_models.data.examples import read_examples

    examples = read_examples(
        answers.data, lang=answers.lang, encoding=answers.encoding, columns=answers.columns
    )
    titles: dict[str, dict[str, str]] = defaultdict(dict)
    responses: dict[str, dict[str, dict[str, None]]] = defaultdict(dict)
    for example in examples:
        if label := example.labels.get(task):
            titles[label].setdefault(example.lang, example.text.rstrip("?？。."))
            if example.response:
                responses[label].setdefault(example.lang, {})[example.response] = None
    if not responses:
        files = ", ".join(map(str, answers.data))
        raise UserError(f"No row of {files} has both a response and a label for `{task}`.")
    return [
        Rule.model_validate(
            {
                "intent": label,
                "say": {lang: list(variants) for lang, variants in by_language.items()},
                "title": titles[label],
                "literal": True,
            }
        )
        for label, by_language in responses.items()
    ]

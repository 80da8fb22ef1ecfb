"""Recognises files that can't be imported, so that the error can say what to do with them."""

import re
import zipfile
from pathlib import Path

from dialogue import UserError
from dialogue_models.data.files import is_built_in

_TABLE = "a table with the columns `text`, `intent` and `response`"
_DIALOGFLOW = f"a Dialogflow agent. Put each intent's training phrases and answer in {_TABLE}"
_AGENT_FILE = re.compile(r"(^|/)agent\.json$|_usersays_[\w-]+\.json$")
_JSON_SIGNS = {
    rb'"(interactionModel|languageModel)"\s*:': (
        f"an Alexa interaction model. Put each intent's samples and answer in {_TABLE}"
    ),
    rb'"(isTemplate|userSays|trainingPhrases|mlMinConfidence|webhookUsed)"\s*:': _DIALOGFLOW,
    rb'"rasa_nlu_data"\s*:': "Rasa's old JSON format. Turn it into YAML with `rasa data convert`",
}


def refuse_other_exports(source: Path) -> None:
    paths = [source]
    if source.is_dir():
        if any(map(is_built_in, source.iterdir())):
            return  # A folder of tables may hold anything else beside them.
        paths = [*source.glob("*"), *source.glob("**/interactionModels/*/*.json")]
    for path in paths:
        if found := _recognise(path):
            raise UserError(f"Can't import {path}: it is {found}.")


def _recognise(path: Path) -> str | None:
    suffix = path.suffix.lower()
    if not path.is_file():
        return None
    if suffix in (".qna", ".lu"):
        return (
            f"in the Bot Framework's {suffix} format. Export it as Excel or TSV, or name it in the "
            "config of a bot that has a plugin with the `data_formats` hook"
        )
    if suffix in (".ods", ".numbers", ".xlsb", ".gsheet"):
        return "a spreadsheet of a kind that isn't read. Save it as .xlsx or CSV"
    if suffix in (".doc", ".docx", ".pdf"):
        return "a document. Put its questions and answers in a sheet, one pair to a row"
    if suffix == ".zip" and zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            is_agent = any(map(_AGENT_FILE.search, archive.namelist()))
        return _DIALOGFLOW if is_agent else "a zip archive. Unpack it first"
    if _AGENT_FILE.search(path.name):
        return _DIALOGFLOW
    if suffix == ".json":
        with path.open("rb") as file:
            start = file.read(65536)
        return next((found for sign, found in _JSON_SIGNS.items() if re.search(sign, start)), None)
    return None

"""Shows the models' complaints about data and bundles as the user's mistakes."""

from collections.abc import Iterator
from contextlib import contextmanager

from dialogue import UserError
from dialogue_models.errors import ModelError


@contextmanager
def as_user_errors() -> Iterator[None]:
    try:
        yield
    except ModelError as error:
        raise UserError(str(error)) from None

"""The one error that means "the user's data, settings or bundle is wrong"."""


class ModelError(Exception):
    """A mistake that the user can fix. The message names the file, line or setting."""


class NewerBundleError(ModelError):
    """A later version wrote the bundle, so training shouldn't replace it unasked."""

"""`thesis` in params.yaml."""

from levelcast.core.documents import Model


class ThesisParams(Model):
    pass

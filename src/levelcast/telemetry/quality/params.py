"""`quality` in params.yaml."""

from levelcast.core.documents import Model


class QualityParams(Model):
    pass

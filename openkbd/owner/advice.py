"""What to tell a person whose knowledge base OpenKB has written to."""

import contextlib
import logging

from openkbd.errors import UsageError
from openkbd.kb.layout import OPENKB_CONFIG, SETTINGS, Layout
from openkbd.kb.settings import Settings, read_openkb_config
from openkbd.openkb.documents import OpenkbRegistry
from openkbd.text.plural import count

log = logging.getLogger(__name__)


def mention_openkb(layout: Layout, settings: Settings, *, is_adopting: bool = False) -> None:
    with contextlib.suppress(OSError, UsageError):  # whatever needs these files reports them
        if not is_adopting and (documents := OpenkbRegistry(layout).refresh().documents):
            log.info(
                "OpenKB ingested %s here; `openkbd adopt` takes them over, and keeps its prose",
                count(len(documents), "document"),
            )
        may_name_model = b"model" in layout.path(OPENKB_CONFIG).read_bytes()  # YAML loads slowly
        config = read_openkb_config(layout) if may_name_model and not settings.model else {}
        if model := config.get("model"):
            log.info(
                "%s names the model %s, which is not used; give `--model %s` to use it, "
                'or set model = "none" in %s',
                *(OPENKB_CONFIG, model, model, SETTINGS),
            )

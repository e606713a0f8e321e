"""Hidden slides and shapes in a `pptx`."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from openkbd.prepare.convert.hidden import HIDDEN_SHAPES, HIDDEN_SLIDE
from openkbd.prepare.convert.hidden.parts import Parts, every, find, is_set, prune, relationship_id


def strip(parts: Parts) -> Iterator[str]:
    main = parts.part_for("officeDocument", "ppt/presentation.xml")
    related = parts.related(main)
    ids = (relationship_id(slide) for slide in every(parts.read(main), "sldId"))
    for number, slide in enumerate((related[key][1] for key in ids if key in related), 1):
        notes = parts.related_as(slide, "notesSlide")
        if parts.mentions(slide, b"show=") and parts.read(slide).get("show") in ("0", "false"):
            # It stays as an empty slide, since a deck with none would count as damaged.
            for name in (slide, *notes):
                root = parts.read(name)
                for shapes in list(every(root, "spTree")):
                    shapes.clear()
                parts.write(name, root)
                parts.drop_links(name)
            yield HIDDEN_SLIDE.format(number)
            continue
        for name in (slide, *notes):
            if parts.mentions(name, b"hidden=") and prune(root := parts.read(name), _is_hidden):
                parts.write(name, root)
                yield HIDDEN_SHAPES


def _is_hidden(shape: Element) -> bool:
    is_shape = len(shape) > 0 and not shape.tag.endswith("spTree")
    return is_shape and is_set(find(shape[0], "cNvPr"), "hidden")

"""Taking apart the tables that only lay a web page out. No Markdown table can hold a page."""

from selectolax.lexbor import LexborHTMLParser, LexborNode

from openkbd.prepare.convert.nesting import as_block

_BLOCKS_IN_TABLES = "table :is(table, h1, h2, h3, h4, h5, h6, blockquote)"


def unwrap(tree: LexborHTMLParser) -> None:
    """Such a table holds other tables or headings, and has no header cells."""
    holders: dict[int, LexborNode] = {}
    for node in tree.css(_BLOCKS_IN_TABLES):
        above = node.parent
        while above is not None and above.mem_id not in holders:
            holders[above.mem_id] = above
            above = above.parent
    for table in [node for node in holders.values() if node.tag == "table"]:
        groups = _children(table, "thead", "tbody", "tfoot", "caption")
        rows = [(row, _children(row, "td", "th")) for g in groups for row in _children(g, "tr")]
        if any(c.tag == "th" and c.mem_id not in holders for _, cells in rows for c in cells):
            continue
        for row, cells in rows:
            if row.mem_id in holders:
                for cell in cells:
                    as_block(cell, tree)
            else:  # a label stays beside its value
                for cell in [cell for cell in cells if cell.text().strip()][1:]:
                    cell.insert_before(" | ")
                for cell in cells:
                    cell.unwrap(delete_empty=True)
            as_block(row, tree)
        for node in (*groups, table):
            as_block(node, tree)


def _children(node: LexborNode, *tags: str) -> list[LexborNode]:
    return [child for child in node.iter() if child.tag in tags]

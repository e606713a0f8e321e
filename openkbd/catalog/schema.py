"""The catalog's tables."""

# A catalog of any other version is thrown away and rebuilt.
SCHEMA_VERSION = 18
SCHEMA = f"""
BEGIN;
CREATE TABLE meta (key TEXT PRIMARY KEY, value BLOB) WITHOUT ROWID;
CREATE TABLE runs (run INTEGER PRIMARY KEY, request TEXT UNIQUE, record BLOB, stop_reason TEXT);
CREATE INDEX open_runs ON runs (run) WHERE stop_reason IS NULL;
CREATE TABLE documents (
    path BLOB PRIMARY KEY, state TEXT, run INTEGER, position INTEGER, redo INTEGER,
    settled TEXT, outcome TEXT, reason TEXT, name TEXT, published BLOB, hash BLOB,
    passing INTEGER DEFAULT 0, failures INTEGER DEFAULT 0, owner_deaths INTEGER DEFAULT 0,
    size INTEGER, modified INTEGER, changed INTEGER, rank_run INTEGER, rank_position INTEGER,
    wanted BLOB, inputs INTEGER, name_key TEXT
) WITHOUT ROWID;
CREATE INDEX by_state ON documents (state, size);
CREATE UNIQUE INDEX by_name ON documents (name_key) WHERE name_key IS NOT NULL;
CREATE INDEX by_content ON documents (published) WHERE published IS NOT NULL;
CREATE INDEX by_stamp ON documents (modified, size) WHERE published IS NOT NULL;
CREATE INDEX duplicates ON documents (hash) WHERE settled = 'duplicate';
CREATE INDEX removed ON documents (hash) WHERE settled = 'removed';
CREATE INDEX archives ON documents (hash) WHERE settled = 'unpacked';
CREATE TABLE kept_out (hash BLOB, path BLOB, PRIMARY KEY (hash, path)) WITHOUT ROWID;
CREATE TABLE former_names (name_key TEXT PRIMARY KEY, name TEXT, path BLOB, hash BLOB);
CREATE INDEX former_paths ON former_names (path);
CREATE INDEX former_contents ON former_names (hash);
CREATE TABLE history (
    story INTEGER, run INTEGER, path BLOB, name TEXT, verdict TEXT, state TEXT, reason TEXT,
    moved_from BLOB
);
CREATE INDEX history_by_story ON history (story);
CREATE INDEX history_by_path ON history (path);
CREATE INDEX history_by_name ON history (name) WHERE name IS NOT NULL;
CREATE TABLE containers (
    path BLOB PRIMARY KEY, size INTEGER, modified INTEGER, changed INTEGER, converter INTEGER
) WITHOUT ROWID;
CREATE TABLE members (
    container BLOB, name BLOB, member BLOB, PRIMARY KEY (container, name)
) WITHOUT ROWID;
CREATE TABLE roots (path BLOB PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE links (path BLOB PRIMARY KEY, target BLOB) WITHOUT ROWID;
CREATE TABLE corrections (
    action TEXT, name TEXT, record BLOB, PRIMARY KEY (action, name)
) WITHOUT ROWID;
CREATE TABLE stale_files (file TEXT PRIMARY KEY) WITHOUT ROWID;

CREATE TABLE digests (
    name TEXT UNIQUE, description TEXT, copy BLOB, converter INTEGER, warning TEXT, published BLOB,
    pinned BLOB
);
CREATE INDEX converters ON digests (converter, name);
CREATE INDEX warned ON digests (name, warning) WHERE warning IS NOT NULL;
CREATE INDEX copies ON digests (name, copy) WHERE copy IS NOT NULL;
CREATE TABLE metadata (
    name TEXT UNIQUE, date TEXT, authors TEXT, labels TEXT, title TEXT, byline TEXT, tags TEXT
);
CREATE TABLE inputs (name TEXT, file BLOB, PRIMARY KEY (name, file)) WITHOUT ROWID;
CREATE INDEX inputs_by_file ON inputs (file);
CREATE TABLE restyled (term TEXT, name TEXT, PRIMARY KEY (term, name)) WITHOUT ROWID;
CREATE TABLE mentions (
    term TEXT, weight INTEGER, name TEXT, sentence INTEGER, PRIMARY KEY (term, weight DESC, name)
) WITHOUT ROWID;
CREATE TABLE uses (
    key TEXT, times INTEGER, name TEXT, marks INTEGER, PRIMARY KEY (key, times DESC, name)
) WITHOUT ROWID;
CREATE TABLE tallies (
    term TEXT, marks INTEGER, documents INTEGER, PRIMARY KEY (term, marks)
) WITHOUT ROWID;
CREATE TABLE forms (
    family TEXT, key TEXT, label TEXT, sources INTEGER, PRIMARY KEY (family, key, label)
) WITHOUT ROWID;
CREATE INDEX forms_by_key ON forms (key);
CREATE TABLE merged (key TEXT PRIMARY KEY, term TEXT) WITHOUT ROWID;
CREATE INDEX merged_by_term ON merged (term);
CREATE TABLE spellings (
    term TEXT, page TEXT, label TEXT, type TEXT, sources INTEGER,
    PRIMARY KEY (term, page, label, type)
) WITHOUT ROWID;
CREATE TABLE terms (
    term TEXT PRIMARY KEY, page TEXT, label TEXT, type TEXT, sources INTEGER, description TEXT,
    basis BLOB
) WITHOUT ROWID;
CREATE TABLE shown (term TEXT PRIMARY KEY, best BLOB);
CREATE INDEX modelled ON terms (basis, sources, page) WHERE basis IS NOT NULL;
CREATE TABLE overviews (term TEXT PRIMARY KEY, basis BLOB, error TEXT) WITHOUT ROWID;
CREATE TABLE spending (day TEXT PRIMARY KEY, calls INTEGER, prompt INTEGER, reply INTEGER);
CREATE TABLE citations (reference TEXT, name TEXT, PRIMARY KEY (reference, name)) WITHOUT ROWID;
CREATE TABLE handles (
    handle TEXT, folder TEXT, file TEXT, name TEXT, PRIMARY KEY (handle, folder, file, name)
) WITHOUT ROWID;
CREATE TABLE linked (name TEXT UNIQUE, label TEXT, state BLOB);
CREATE TABLE edges (target TEXT, name TEXT, PRIMARY KEY (target, name)) WITHOUT ROWID;
CREATE TABLE cited (name TEXT PRIMARY KEY, times INTEGER) WITHOUT ROWID;
CREATE TABLE sketches (name TEXT UNIQUE, sketch BLOB);
CREATE TABLE bands (band INTEGER, name TEXT, PRIMARY KEY (band, name)) WITHOUT ROWID;
CREATE TABLE near_copies (name TEXT, other TEXT, PRIMARY KEY (name, other)) WITHOUT ROWID;
CREATE TABLE copied (name TEXT UNIQUE, keys TEXT);
CREATE TABLE topics (key TEXT PRIMARY KEY, page TEXT, size INTEGER, basis BLOB) WITHOUT ROWID;
CREATE TABLE urls (url TEXT PRIMARY KEY, state TEXT, record BLOB) WITHOUT ROWID;
CREATE INDEX claimed_urls ON urls (url) WHERE state = 'claimed';
CREATE TABLE leads (reference TEXT, path BLOB, PRIMARY KEY (reference, path)) WITHOUT ROWID;
CREATE INDEX leads_by_path ON leads (path);
CREATE TABLE sites (run INTEGER, site TEXT, PRIMARY KEY (run, site)) WITHOUT ROWID;
CREATE TABLE written (file TEXT, content BLOB, PRIMARY KEY (file, content)) WITHOUT ROWID;
CREATE TABLE last_written (file TEXT PRIMARY KEY, content BLOB) WITHOUT ROWID;
PRAGMA user_version = {SCHEMA_VERSION};
COMMIT;
"""

# The tables that records alone fill. The others come from the digests.
JOURNALED = """meta runs documents kept_out former_names history containers members roots links
    corrections stale_files overviews spending topics urls leads sites written last_written"""

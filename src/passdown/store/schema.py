"""The store's formats. Steps are only ever appended: step n makes format n + 1."""

MIGRATIONS = (
    """
    CREATE TABLE meta(name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;

    -- `body` and `payload` hold the bytes that were hashed. No constraint ties events into one line: chains may fork.
    CREATE TABLE events(
        seq INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, subject TEXT NOT NULL, clock INTEGER NOT NULL,
        at REAL NOT NULL, hash TEXT NOT NULL, body TEXT NOT NULL, payload TEXT);
    CREATE INDEX events_subject ON events(subject);

    -- Everything below is a view that `rebuild` makes again.
    CREATE TABLE forgotten(subject TEXT PRIMARY KEY, mark TEXT) WITHOUT ROWID;
    CREATE TABLE records(subject TEXT PRIMARY KEY, clock INTEGER NOT NULL, state TEXT NOT NULL);

    CREATE TABLE notes(
        n INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, fingerprint TEXT NOT NULL, kind TEXT NOT NULL,
        status TEXT NOT NULL, task TEXT, role TEXT, flagged INTEGER NOT NULL, at REAL NOT NULL,
        clock INTEGER NOT NULL, value TEXT NOT NULL);
    CREATE INDEX notes_clock ON notes(clock);
    CREATE INDEX notes_fingerprint ON notes(fingerprint);
    CREATE INDEX notes_open ON notes(kind, task, at) WHERE status = 'open';
    CREATE INDEX notes_task ON notes(task) WHERE task IS NOT NULL;
    CREATE INDEX notes_role ON notes(role, kind, at) WHERE role IS NOT NULL;
    CREATE INDEX notes_flagged ON notes(flagged) WHERE flagged > 0;
    CREATE TABLE note_files(path TEXT NOT NULL, n INTEGER NOT NULL, wild INTEGER NOT NULL, PRIMARY KEY(path, n))
        WITHOUT ROWID;
    CREATE INDEX note_files_wild ON note_files(wild) WHERE wild;
    CREATE TABLE open_counts(kind TEXT PRIMARY KEY, count INTEGER NOT NULL) WITHOUT ROWID;

    CREATE TABLE tasks(
        id TEXT PRIMARY KEY, feature TEXT NOT NULL, status TEXT NOT NULL, parent TEXT, branches TEXT NOT NULL,
        holder TEXT, until TEXT, losers TEXT, workflow INTEGER NOT NULL, at REAL NOT NULL, clock INTEGER NOT NULL);
    CREATE INDEX tasks_status ON tasks(status, at);
    CREATE INDEX tasks_holder ON tasks(holder) WHERE holder IS NOT NULL;
    CREATE INDEX tasks_losers ON tasks(losers) WHERE losers IS NOT NULL;
    CREATE INDEX tasks_clock ON tasks(clock);

    -- In `words` a note's row is notes.n, and a task's or artifact's is -documents.n.
    CREATE TABLE documents(n INTEGER PRIMARY KEY, task TEXT NOT NULL, path TEXT NOT NULL, digest TEXT NOT NULL,
        UNIQUE(task, path));
    CREATE VIRTUAL TABLE words USING fts5(text, content='', contentless_delete=1,
        tokenize="porter unicode61 remove_diacritics 2 categories 'L* N* Co M*'");
    """,
)

VIEWS = ("forgotten", "records", "notes", "note_files", "open_counts", "tasks", "documents")

"""The run folder's format. A released migration is never edited: append the next one."""

MIGRATIONS: tuple[tuple[str, str], ...] = (
    (
        "debates",
        """
        CREATE TABLE pins (
            kind TEXT, key TEXT, value TEXT NOT NULL, PRIMARY KEY (kind, key)
        );
        CREATE TABLE calls (key TEXT NOT NULL UNIQUE, reply TEXT NOT NULL);
        CREATE TABLE motions (
            id INTEGER PRIMARY KEY, text TEXT NOT NULL, info TEXT NOT NULL, UNIQUE (text, info)
        );
        CREATE TABLE pairings (
            motion INTEGER, a TEXT, b TEXT, opponents INTEGER,
            PRIMARY KEY (motion, a, b, opponents)
        ) WITHOUT ROWID;
        -- A contestant or judge under one exact set of settings.
        CREATE TABLE entrants (
            id INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, seconds REAL NOT NULL DEFAULT 0
        );
        CREATE TABLE debates (
            id INTEGER PRIMARY KEY, motion INTEGER NOT NULL,
            pro INTEGER NOT NULL, con INTEGER NOT NULL,
            current INTEGER NOT NULL DEFAULT 1, played INTEGER NOT NULL DEFAULT 0, forfeit TEXT,
            pro_words INTEGER NOT NULL DEFAULT 0, con_words INTEGER NOT NULL DEFAULT 0,
            UNIQUE (motion, pro, con)
        );
        -- Openings serve many debates, and have 0 as their debate.
        CREATE TABLE speeches (
            id INTEGER PRIMARY KEY, entrant INTEGER NOT NULL, motion INTEGER NOT NULL,
            side TEXT NOT NULL, turn INTEGER NOT NULL, debate INTEGER NOT NULL,
            words INTEGER NOT NULL, fit TEXT NOT NULL,
            calls INTEGER NOT NULL, prompt_tokens INTEGER NOT NULL,
            completion_tokens INTEGER NOT NULL, cached_tokens INTEGER NOT NULL,
            text TEXT NOT NULL, thinking TEXT NOT NULL,
            UNIQUE (entrant, motion, side, turn, debate)
        );
        CREATE TABLE turns (
            debate INTEGER, turn INTEGER, side TEXT, speech INTEGER NOT NULL,
            PRIMARY KEY (debate, turn, side)
        ) WITHOUT ROWID;
        CREATE TABLE judgements (
            judge INTEGER NOT NULL, debate INTEGER NOT NULL, score REAL,
            pro_first_winner TEXT, pro_first_log_odds REAL,
            con_first_winner TEXT, con_first_log_odds REAL,
            calls INTEGER NOT NULL, prompt_tokens INTEGER NOT NULL,
            completion_tokens INTEGER NOT NULL, cached_tokens INTEGER NOT NULL,
            error TEXT, pro_first_reasons TEXT, con_first_reasons TEXT,
            UNIQUE (judge, debate)
        );
        CREATE TABLE findings (
            kind TEXT NOT NULL, entrant INTEGER, motion INTEGER, debate INTEGER, data TEXT NOT NULL
        );
        """,
    ),
)

FORMAT_VERSION = len(MIGRATIONS)

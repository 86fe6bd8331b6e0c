PRAGMA user_version = 1;
PRAGMA journal_mode = wal;
BEGIN;
CREATE TABLE memories (
        id INTEGER PRIMARY KEY AUTOINCREMENT, kind TEXT NOT NULL, text TEXT NOT NULL,
        day TEXT NOT NULL, question TEXT NOT NULL, company TEXT NOT NULL,
        UNIQUE (kind, text, company)
    );
INSERT INTO "memories" VALUES(1,'finding','Sandlewick Kitchens Inc. (SNDL): revenue FY2024 $790 million.','2026-12-26','Sandlewick''s revenue in FY2024','SNDL');
INSERT INTO "memories" VALUES(2,'feedback','Use margins.','2026-12-26','How profitable is Fizzwick?','');
INSERT INTO "memories" VALUES(3,'preference','I care about free cash flow','2026-12-26','','');
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('memories',3);
CREATE TABLE turns (thread TEXT NOT NULL, question TEXT NOT NULL, context TEXT NOT NULL);
INSERT INTO "turns" VALUES('kitchens','Sandlewick''s revenue in FY2024','{"companies": ["SNDL"], "metrics": ["revenue"], "timeframes": ["FY2024"], "operation": null, "segments": []}');
COMMIT;

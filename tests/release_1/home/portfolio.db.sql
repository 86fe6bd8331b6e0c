PRAGMA user_version = 1;
PRAGMA journal_mode = wal;
BEGIN;
CREATE TABLE holdings (ticker TEXT PRIMARY KEY, quantity TEXT, file TEXT NOT NULL, day TEXT NOT NULL);
INSERT INTO "holdings" VALUES('FZWK','12.5','/project/positions.csv','2026-12-26');
INSERT INTO "holdings" VALUES('SNDL',NULL,'/project/positions.csv','2026-12-26');
COMMIT;
